/* Loops on one stream, which a graph has to reproduce exactly. */
#include "tests/trial/scenarios/scenario.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

static cell start_with_cell(void)
{
    start();
    return new_cell(new_stream(CU_STREAM_NON_BLOCKING));
}

SCENARIO(steady)
{
    cell sum = start_with_cell();
    for (int round = 0; round < ROUNDS; round++) {
        run_round(&sum);
        CU(cuStreamSynchronize, sum.stream);
    }
    verify(&sum);
}

/* Its batches are sent by the library's thread, while it holds the next or reads a result. */
SCENARIO(slow_host)
{
    cell sum = start_with_cell();
    for (int launch = 1; launch <= ROUNDS * STEPS; launch++) {
        for (volatile int turn = 0; turn < 5000; turn++)
            continue;
        mix_into(&sum, &sum, (uint64_t)launch, 1);
        if (launch % 331 == 0) {
            CU(cuStreamSynchronize, sum.stream);
            verify(&sum);
        }
    }
    CU(cuStreamSynchronize, sum.stream);
    verify(&sum);
}

SCENARIO(default_stream)
{
    start();
    cell sum = new_cell(NULL);
    for (int round = 0; round < ROUNDS; round++) {
        run_round(&sum);
#if CUDA_VERSION >= 13000
        if (round % 2)
            CU(cuCtxSynchronize_v2, context);
        else
#endif
            CU(cuCtxSynchronize);
    }
    EXPECT_EQUAL(download(sum.at), sum.expected);
}

SCENARIO(never_waits)
{
    cell sum = start_with_cell();
    for (int round = 0; round < 3 * ROUNDS; round++)
        run_round(&sum);
    mix_into(&sum, &sum, 1, 1);
    verify(&sum);
}

SCENARIO(reads_each_round)
{
    cell sum = start_with_cell();
    for (int round = 0; round < ROUNDS; round++) {
        run_round(&sum);
        verify(&sum);
    }
}

SCENARIO(changing_arguments)
{
    cell sum = start_with_cell();
    for (int round = 0; round < ROUNDS; round++) {
        for (int step = 0; step < STEPS; step++)
            mix_into(&sum, &sum, step % 4 ? step : round / (step + 1), 1);
        CU(cuStreamSynchronize, sum.stream);
    }
    verify(&sum);
}

SCENARIO(ping_pong)
{
    cell cells[2] = {start_with_cell()};
    cells[1] = new_cell(cells[0].stream);
    for (int round = 0, turn = 0; round < ROUNDS; round++) {
        for (int step = 0; step < STEPS + 1; step++, turn = !turn)
            mix_into(&cells[turn], &cells[!turn], step, 1);
        CU(cuStreamSynchronize, cells[0].stream);
    }
    verify(&cells[0]);
    verify(&cells[1]);
}

SCENARIO(changing_grids)
{
    cell sum = start_with_cell();
    for (unsigned round = 0; round < ROUNDS; round++) {
        for (unsigned step = 0; step < STEPS; step++)
            mix_into(&sum, &sum, 1, step % 6 ? 1 : ROUNDS - round);
        CU(cuStreamSynchronize, sum.stream);
    }
    verify(&sum);
}

SCENARIO(odd_arguments)
{
    cell sum = start_with_cell();
    for (unsigned round = 0; round < ROUNDS; round++) {
        run_round(&sum);
        run_odd_step(&sum, round);
        CU(cuStreamSynchronize, sum.stream);
    }
    verify(&sum);
}

SCENARIO(extra_buffer)
{
    cell sum = start_with_cell();
    uint64_t packed[3] = {sum.at, sum.at};
    size_t size = sizeof packed;
    void *extra[] = {CU_LAUNCH_PARAM_BUFFER_POINTER, packed, CU_LAUNCH_PARAM_BUFFER_SIZE, &size,
                     CU_LAUNCH_PARAM_END};
    for (int round = 0; round < ROUNDS; round++) {
        for (int step = 0; step < STEPS; step++) {
            packed[2] = step ? step : round;
            CU(cuLaunchKernel, mix, 1, 1, 1, BLOCK, 1, 1, 0, sum.stream, NULL, extra);
            sum.expected = mixed(sum.expected, packed[2], 1, BLOCK);
        }
        CU(cuStreamSynchronize, sum.stream);
    }
    verify(&sum);
}

static void launch_with(cell *sum, CUlaunchAttribute attribute)
{
    CUlaunchConfig how = {4, 1, 1, BLOCK, 1, 1, 0, sum->stream, &attribute, attribute.id != 0};
    uint64_t value = 5;
    CU(cuLaunchKernelEx, &how, mix, (void *[]){&sum->at, &sum->at, &value}, NULL);
    sum->expected = mixed(sum->expected, value, 4, BLOCK);
}

SCENARIO(attributes)
{
    cell sum = start_with_cell();
    int major;
    CU(cuDeviceGetAttribute, &major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, 0);
    for (int round = 0; round < 2 * ROUNDS; round++) {
        for (int step = 0; step < STEPS; step++)
            launch_with(&sum, (CUlaunchAttribute){0});
        if (major >= 9)
            launch_with(&sum, (CUlaunchAttribute){CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION,
                                                  .value.clusterDim = {round % 3 ? 2 : 4, 1, 1}});
        launch_with(&sum, (CUlaunchAttribute){CU_LAUNCH_ATTRIBUTE_PRIORITY,
                                              .value.priority = round % 3 ? -1 : -2});
        CU(cuStreamSynchronize, sum.stream);
    }
    verify(&sum);
}

static void set_and_copy(CUstream stream)
{
    cell sum = new_cell(stream), spare = new_cell(stream);
    for (unsigned round = 0; round < ROUNDS; round++) {
        uint8_t byte = (uint8_t)(round / 2);
        if (stream) {
            CU(cuMemsetD32Async, spare.at, round, 2, stream);
            CU(cuMemsetD16Async, spare.at + 4, 7, 1 + round % 2, stream);
            CU(cuMemsetD8Async, spare.at + 3, byte, 1, stream);
        } else {
            CU(cuMemsetD32, spare.at, round, 2);
            CU(cuMemsetD16, spare.at + 4, 7, 1 + round % 2);
            CU(cuMemsetD8, spare.at + 3, byte, 1);
        }
        spare.expected = round | (uint64_t)byte << 24 | (round % 2 ? 0x70007ULL : 7) << 32;
        for (int step = 0; step < STEPS / 2; step++)
            mix_into(&spare, &spare, step, 1);
        size_t bytes = round % 2 ? 4 : 2, offset = round % 3 + 4;
        if (stream) {
            CU(cuMemcpyDtoDAsync, sum.at, spare.at, bytes, stream);
            CU(cuMemcpyAsync, sum.at + 7, spare.at + offset, 1, stream);
        } else {
            CU(cuMemcpyDtoD, sum.at, spare.at, bytes);
            CU(cuMemcpy, sum.at + 7, spare.at + offset, 1);
        }
        memcpy(&sum.expected, &spare.expected, bytes);
        ((char *)&sum.expected)[7] = ((char *)&spare.expected)[offset];
        run_round(&sum);
        if (round % 50 == 49)
            verify(&sum);
        CU(cuStreamSynchronize, stream);
    }
}

SCENARIO(memsets_and_copies)
{
    start();
    set_and_copy(new_stream(CU_STREAM_NON_BLOCKING));
}

SCENARIO(default_stream_memsets_and_copies)
{
    start();
    set_and_copy(NULL);
}

/* Each sequence repeats often enough to be worth a graph. */
SCENARIO(many_sequences)
{
    cell sum = start_with_cell();
    CUevent event;
    CU(cuEventCreate, &event, CU_EVENT_DISABLE_TIMING);
    for (unsigned sequence = 0; sequence < 600; sequence++) {
        for (int repeat = 0; repeat < 24; repeat++) {
            for (int step = 0; step < 10; step++)
                if (sequence >> step & 1)
                    run_odd_step(&sum, 0);
                else
                    mix_into(&sum, &sum, 1, 1);
            CU(cuEventRecord, event, sum.stream);
        }
        run_round(&sum);
        verify(&sum);
    }
}

/* The runtime launches with handles of this kind. */
SCENARIO(library_kernels)
{
    cell sum = start_with_cell();
    CUlibrary library;
    CU(cuLibraryLoadData, &library, kernels_ptx, NULL, NULL, 0, NULL, NULL, 0);
    CU(cuLibraryGetKernel, (CUkernel *)&mix, library, "mix");
    for (int round = 0; round < ROUNDS; round++) {
        run_round(&sum);
        mix_into(&sum, &sum, round, 1);
        CU(cuStreamSynchronize, sum.stream);
    }
    verify(&sum);
}

/* One of them passes arguments on the stack. */
SCENARIO(other_entry_points)
{
    cell sum = start_with_cell(), spare = new_cell(sum.stream);
    for (uint64_t round = 0; round < ROUNDS; round++) {
        mix_into(&spare, &sum, 1, 1);
        CU(cuStreamWriteValue64, sum.stream, sum.at, round, 0);
        sum.expected = round;
        mix_into(&sum, &spare, 1, 1);
        run_round(&sum);
        CU(cuLaunchCooperativeKernel, mix, 3, 1, 1, BLOCK, 1, 1, 0, sum.stream,
           (void *[]){&sum.at, &sum.at, &round});
        sum.expected = mixed(sum.expected, round, 3, BLOCK);
        run_round(&sum);
        CU(cuStreamWriteValue64, sum.stream, spare.at, round, 0);
        spare.expected = round;
    }
    verify(&sum);
    verify(&spare);
}

SCENARIO(polls)
{
    cell sum = start_with_cell();
    for (int round = 0; round < ROUNDS / 2; round++) {
        run_round(&sum);
        while (ATTEMPT(cuStreamQuery, sum.stream) == CUDA_ERROR_NOT_READY)
            usleep(50);
        EXPECT_EQUAL(download(sum.at), sum.expected);
    }
}

SCENARIO(context_pushed_each_round)
{
    cell sum = start_with_cell();
    for (int round = 0; round < ROUNDS; round++) {
        CU(cuCtxSetCurrent, NULL);
        CU(cuCtxPushCurrent, context);
        run_round(&sum);
        CU(cuStreamSynchronize, sum.stream);
        run_round(&sum);
        CU(cuCtxPopCurrent, &context);
    }
    CU(cuCtxSetCurrent, context);
    verify(&sum);
}

/* Prints how many KiB the process grew by after the first tenth of LAUNCHES. */
SCENARIO(prints_growth)
{
    cell sum = start_with_cell();
    const char *launches = getenv("LAUNCHES");
    long rounds = launches ? strtol(launches, NULL, 10) / (STEPS + 1) : ROUNDS;
    struct rusage early = {0}, late;
    for (long round = 0; round < rounds; round++) {
        run_round(&sum);
        mix_into(&sum, &sum, round, 1);
        if (round % 8 == 0)
            verify(&sum);
        if (round == rounds / 10)
            getrusage(RUSAGE_SELF, &early);
    }
    getrusage(RUSAGE_SELF, &late);
    printf("%ld\n", late.ru_maxrss - early.ru_maxrss);
}
