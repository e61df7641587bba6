#include "tests/trial/scenarios/scenario.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

extern scenario __start_scenarios[], __stop_scenarios[]; /* NOLINT: the linker's names */

char **command_line;
CUcontext context;
CUmodule module;
CUfunction mix, mix_odd, dawdle;

void expect_equal(uint64_t got, uint64_t wanted, const char *what, const char *file, int line)
{
    if (got == wanted)
        return;
    printf("failed: %s:%d: %s is %" PRIu64 ", not %" PRIu64 "\n", strrchr(file, '/') + 1, line,
           what, got, wanted);
    fflush(stdout);
    _exit(1);
}

void load_kernels(void)
{
    CU(cuModuleLoadData, &module, kernels_ptx);
    CU(cuModuleGetFunction, &mix, module, "mix");
    CU(cuModuleGetFunction, &mix_odd, module, "mix_odd");
    CU(cuModuleGetFunction, &dawdle, module, "dawdle");
}

void start(void)
{
    CU(cuInit, 0);
    CU(cuDevicePrimaryCtxRetain, &context, 0);
    CU(cuCtxSetCurrent, context);
    load_kernels();
}

CUstream new_stream(unsigned flags)
{
    CUstream stream;
    CU(cuStreamCreate, &stream, flags);
    return stream;
}

cell new_cell(CUstream stream)
{
    cell made = {.stream = stream};
    CU(cuMemAlloc, &made.at, sizeof(uint64_t));
    CU(cuMemsetD8Async, made.at, 0, sizeof(uint64_t), stream);
    return made;
}

void mix_into(cell *to, const cell *from, uint64_t value, unsigned grid)
{
    CUdeviceptr target = to->at, source = from->at;
    void *arguments[] = {&target, &source, &value};
    CU(cuLaunchKernel, mix, grid, 1, 1, BLOCK, 1, 1, 0, to->stream, arguments, NULL);
    to->expected = mixed(from->expected, value, grid, BLOCK);
}

void run_round(cell *target)
{
    for (int step = 0; step < STEPS; step++)
        mix_into(target, target, step, 1);
}

void run_odd_step(cell *target, unsigned seed)
{
    uint8_t tiny = (uint8_t)(seed / 7);
    uint16_t small = (uint16_t)(seed / 5);
    number_list numbers = {.each[NUMBERS - 1] = seed};
    void *arguments[] = {&tiny, &target->at, &small, &numbers};
    CU(cuLaunchKernel, mix_odd, 1, 1, 1, BLOCK, 1, 1, 0, target->stream, arguments, NULL);
    target->expected = mixed(target->expected, odd_value(tiny, small, &numbers), 1, BLOCK);
}

uint64_t download(CUdeviceptr address)
{
    uint64_t value;
    CU(cuMemcpyDtoH, &value, address, sizeof value);
    return value;
}

void verify(const cell *target)
{
    CU(cuStreamSynchronize, target->stream);
    EXPECT_EQUAL(download(target->at), target->expected);
}

void delay(CUstream stream, uint64_t nanoseconds)
{
    CU(cuLaunchKernel, dawdle, 1, 1, 1, 1, 1, 1, 0, stream, (void *[]){&nanoseconds}, NULL);
}

/* The last word names the scenario. */
int run_scenario(int count, char **words)
{
    command_line = words;
    for (const scenario *each = __start_scenarios; each < __stop_scenarios; each++) {
        if (strcmp(words[count - 1], "--list") == 0)
            puts(each->name);
        if (strcmp(words[count - 1], each->name) != 0)
            continue;
        each->run();
        puts("ok");
        return 0;
    }
    return strcmp(words[count - 1], "--list") == 0 ? 0 : 2;
}
