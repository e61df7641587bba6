/* Ways in which the host sees the GPU's progress without a call. */
#include "tests/trial/scenarios/scenario.h"

#include <sched.h>
#include <stdlib.h>
#include <sys/time.h>
#include <time.h>

static uint64_t seen(const cell *shared)
{
    return __atomic_load_n((uint64_t *)shared->at, __ATOMIC_ACQUIRE);
}

static void read_after_each_wait(CUdeviceptr address)
{
    cell shared = {address, *(uint64_t *)address = 0, new_stream(CU_STREAM_NON_BLOCKING)};
    for (int round = 0; round < ROUNDS; round++) {
        delay(shared.stream, LATE);
        run_round(&shared);
        if (round % 2)
            CU(cuStreamSynchronize, shared.stream);
        else
            CU(cuCtxSynchronize);
        EXPECT_EQUAL(seen(&shared), shared.expected);
    }
}

static CUdeviceptr new_pinned(void)
{
    void *address;
    CU(cuMemHostAlloc, &address, sizeof(uint64_t), CU_MEMHOSTALLOC_DEVICEMAP);
    *(uint64_t *)address = 0;
    return (CUdeviceptr)address;
}

SCENARIO(managed_variable)
{
    start();
    CUdeviceptr address;
    CU(cuModuleGetGlobal, &address, NULL, module, "managed_cell");
    read_after_each_wait(address);
}

SCENARIO(managed_variable_of_library)
{
    start();
    CUlibrary library;
    CUdeviceptr address;
    CU(cuLibraryLoadData, &library, kernels_ptx, NULL, NULL, 0, NULL, NULL, 0);
    CU(cuLibraryGetManaged, &address, NULL, library, "managed_cell");
    read_after_each_wait(address);
}

SCENARIO(managed_allocation)
{
    start();
    CUdeviceptr address;
    CU(cuMemAllocManaged, &address, sizeof(uint64_t), CU_MEM_ATTACH_GLOBAL);
    read_after_each_wait(address);
}

SCENARIO(pinned_allocation)
{
    start();
    read_after_each_wait(new_pinned());
}

SCENARIO(registered_memory)
{
    start();
    static _Alignas(4096) char page[4096];
    CU(cuMemHostRegister, page, sizeof page, CU_MEMHOSTREGISTER_DEVICEMAP);
    CUdeviceptr address;
    CU(cuMemHostGetDevicePointer, &address, page, 0);
    EXPECT_EQUAL(address, (CUdeviceptr)page);
    read_after_each_wait(address);
}

static void spin_on_each_round(CUstream stream)
{
    cell sum = new_cell(stream), flag = {new_pinned(), 0, stream};
    for (int round = 0; round < ROUNDS; round++) {
        run_round(&sum);
        mix_into(&flag, &sum, 1, 1);
        while (seen(&flag) != flag.expected)
            sched_yield();
    }
    verify(&sum);
}

SCENARIO(spin_on_mapped)
{
    start();
    spin_on_each_round(new_stream(CU_STREAM_NON_BLOCKING));
}

SCENARIO(spin_on_mapped_per_thread)
{
    start();
    spin_on_each_round(CU_STREAM_PER_THREAD);
}

SCENARIO(pinned_result_after_free)
{
    start();
    CUstream stream = new_stream(CU_STREAM_NON_BLOCKING);
    cell result = {new_pinned()};
    for (int round = 0; round < ROUNDS; round++) {
        cell temporary = new_cell(stream);
        delay(stream, LATE);
        run_round(&temporary);
        mix_into(&temporary, &temporary, round, 1);
        CU(cuMemcpyDtoHAsync, (void *)result.at, temporary.at, sizeof(uint64_t), stream);
        CU(cuMemFree, temporary.at);
        EXPECT_EQUAL(seen(&result), temporary.expected);
    }
}

static void count_up(void *count)
{
    __atomic_add_fetch((int *)count, 1, __ATOMIC_RELAXED);
}

SCENARIO(host_function)
{
    start();
    cell sum = new_cell(new_stream(CU_STREAM_NON_BLOCKING));
    int count = 0;
    for (int round = 0; round < ROUNDS; round++) {
        CU(cuLaunchHostFunc, sum.stream, count_up, &count);
        run_round(&sum);
        CU(cuStreamSynchronize, sum.stream);
        EXPECT_EQUAL(__atomic_load_n(&count, __ATOMIC_RELAXED), round + 1);
    }
    verify(&sum);
}

static int64_t microseconds(int clock)
{
    struct timespec fine;
    struct timeval coarse;
    if (clock == 0) {
        gettimeofday(&coarse, NULL);
        return coarse.tv_sec * 1000000 + coarse.tv_usec;
    }
    clock_gettime(clock == 1 ? CLOCK_MONOTONIC : CLOCK_REALTIME, &fine);
    return fine.tv_sec * 1000000 + fine.tv_nsec / 1000;
}

/* No load on the machine can make a timer read less than the kernel took. */
SCENARIO(timers)
{
    start();
    cell sum = new_cell(new_stream(CU_STREAM_NON_BLOCKING));
    for (int round = 0; round < 30; round++) {
        int64_t before = microseconds(round % 3);
        delay(sum.stream, 2000000);
        run_round(&sum);
        CU(cuStreamSynchronize, sum.stream);
        EXPECT(microseconds(round % 3) - before >= 1900);
    }
    verify(&sum);
}

SCENARIO(query_after_wait)
{
    start();
    cell sum = new_cell(new_stream(CU_STREAM_NON_BLOCKING));
    CUevent event;
    CU(cuEventCreate, &event, CU_EVENT_DISABLE_TIMING);
    for (int round = 0; round < ROUNDS; round++) {
        delay(sum.stream, LATE);
        run_round(&sum);
        if (round % 2)
            CU(cuEventRecord, event, sum.stream);
        CU(cuStreamSynchronize, sum.stream);
        if (round % 2)
            CU(cuEventQuery, event);
        CU(cuStreamQuery, sum.stream);
    }
    verify(&sum);
}
