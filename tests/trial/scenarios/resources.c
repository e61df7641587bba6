/* Memory, streams and events that are made and released in a loop, and the driver's settings. */
#include "tests/trial/scenarios/scenario.h"

#include <stdio.h>

SCENARIO(temporary_buffers)
{
    start();
    cell sum = new_cell(new_stream(CU_STREAM_NON_BLOCKING));
    for (int round = 0; round < ROUNDS; round++) {
        cell one = new_cell(sum.stream), other = new_cell(sum.stream);
        EXPECT(one.at != other.at);
        mix_into(&one, &sum, round, 1);
        run_round(&one);
        mix_into(&other, &one, 1, 1);
        mix_into(&sum, &other, 1, 1);
        CU(cuMemFree, round % 2 ? one.at : other.at);
        CU(cuMemFree, round % 2 ? other.at : one.at);
    }
    verify(&sum);
}

/* A buffer that one stream has not finished with must not go to another. */
SCENARIO(buffers_change_streams)
{
    start();
    cell sums[] = {new_cell(new_stream(CU_STREAM_NON_BLOCKING)),
                   new_cell(new_stream(CU_STREAM_NON_BLOCKING))};
    for (int round = 0; round < ROUNDS; round++) {
        cell *sum = &sums[round % 2], temporary = new_cell(sum->stream);
        mix_into(&temporary, sum, round, 1);
        delay(sum->stream, LATE);
        mix_into(sum, &temporary, 1, 1);
        CU(cuMemFree, temporary.at);
    }
    verify(&sums[0]);
    verify(&sums[1]);
}

SCENARIO(varying_sizes)
{
    start();
    for (size_t round = 0; round < ROUNDS; round++) {
        size_t size = 4096 * (1 + round * 7 % 13);
        cell last = {0};
        CUdeviceptr address;
        CU(cuMemAlloc, &address, size);
        CU(cuMemsetD8, address, 0, size);
        last.at = address + size - sizeof(uint64_t);
        mix_into(&last, &last, round, 1);
        verify(&last);
        CU(cuMemFree, address);
    }
}

/* The host writes to the next buffer at once, so the free's wait is needed. */
SCENARIO(temporary_pinned_buffers)
{
    start();
    cell sum = new_cell(new_stream(CU_STREAM_NON_BLOCKING));
    for (uint64_t round = 0; round < ROUNDS; round++) {
        void *address;
        if (round % 2)
            CU(cuMemAllocHost, &address, sizeof round);
        else
            CU(cuMemHostAlloc, &address, sizeof round, 0);
        cell input = {(CUdeviceptr)address, *(uint64_t *)address = sum.expected + round};
        delay(sum.stream, LATE);
        mix_into(&sum, &input, 1, 1);
        CU(cuMemFreeHost, address);
        if (round % 10 == 9)
            verify(&sum);
    }
}

SCENARIO(temporary_streams)
{
    start();
    cell sum = new_cell(NULL);
    verify(&sum);
    for (int round = 0; round < ROUNDS; round++) {
        unsigned flags = round % 2, got_flags;
        int priority = round % 3 ? 0 : -1, got_priority;
        if (priority)
            CU(cuStreamCreateWithPriority, &sum.stream, flags, priority);
        else
            sum.stream = new_stream(flags);
        CU(cuStreamGetFlags, sum.stream, &got_flags);
        CU(cuStreamGetPriority, sum.stream, &got_priority);
        EXPECT(got_flags == flags && got_priority == priority);
        CU(cuStreamQuery, sum.stream);
        delay(sum.stream, LATE);
        mix_into(&sum, &sum, round, 1);
        verify(&sum);
        if (round % 5 == 4)
            delay(sum.stream, LATE);
        CU(cuStreamDestroy, sum.stream);
    }
}

/* A new event is complete, whatever the last one waited for. */
SCENARIO(temporary_events)
{
    start();
    cell sum = new_cell(new_stream(CU_STREAM_NON_BLOCKING));
    for (int round = 0; round < ROUNDS; round++) {
        CUevent events[2];
        for (int i = 0; i < 2; i++) {
            CU(cuEventCreate, &events[i], round % 2 ? CU_EVENT_DISABLE_TIMING : CU_EVENT_DEFAULT);
            CU(cuEventQuery, events[i]);
            delay(sum.stream, LATE / 2);
            mix_into(&sum, &sum, round, 1);
            CU(cuEventRecord, events[i], sum.stream);
        }
        float time;
        if (round % 3) {
            CU(cuEventSynchronize, events[1]);
            EXPECT_EQUAL(ATTEMPT(cuEventElapsedTime, &time, events[0], events[1]),
                         round % 2 ? CUDA_ERROR_INVALID_HANDLE : CUDA_SUCCESS);
        }
        CU(cuEventDestroy, events[0]);
        CU(cuEventDestroy, events[1]);
    }
    verify(&sum);
}

/* Returns a size that is free unless the small buffer is kept. */
static size_t free_a_small_buffer(void)
{
    size_t available, total;
    CU(cuMemGetInfo, &available, &total);
    size_t small = total >> 29 << 21;
    for (int round = 0; round < 20; round++) {
        CUdeviceptr address;
        CU(cuMemAlloc, &address, small);
        CU(cuMemFree, address);
    }
    return available - small * 3 / 4;
}

/* These two need the GPU to themselves. */
SCENARIO(out_of_memory)
{
    start();
    CUdeviceptr address;
    for (int repeat = 0; repeat < 2; repeat++) {
        CU(cuMemAlloc, &address, free_a_small_buffer());
        CU(cuMemFree, address);
    }
    EXPECT_EQUAL(ATTEMPT(cuMemAlloc, &address, (size_t)1 << 44), CUDA_ERROR_OUT_OF_MEMORY);
}

SCENARIO(out_of_memory_in_pool)
{
    start();
    CUdeviceptr address;
    CU(cuMemAllocAsync, &address, free_a_small_buffer(), NULL);
    CU(cuMemFreeAsync, address, NULL);
    CU(cuCtxSynchronize);
}

SCENARIO(ever_larger_buffers)
{
    start();
    for (size_t round = 0; round < 2 * ROUNDS; round++) {
        CUdeviceptr address;
        CU(cuMemAlloc, &address, (2 + round / 4) << 20);
        CU(cuMemFree, address);
    }
}

SCENARIO(prints_settings)
{
    CU(cuInit, 0);
    CU(cuDevicePrimaryCtxSetFlags, 0, CU_CTX_SCHED_BLOCKING_SYNC);
    start();
    cell sum = new_cell(NULL);
    CUevent event;
    CU(cuEventCreate, &event, CU_EVENT_BLOCKING_SYNC | CU_EVENT_DISABLE_TIMING);
    for (int round = 0; round < 20; round++) {
        cell temporary = {0};
        CU(cuMemAllocAsync, &temporary.at, 1 << 20, NULL);
        mix_into(&temporary, &sum, round, 1);
        mix_into(&sum, &temporary, round, 1);
        CU(cuMemFreeAsync, temporary.at, NULL);
        CU(cuEventRecord, event, NULL);
        CU(cuEventSynchronize, event);
    }
    verify(&sum);
    CUmemoryPool pool;
    cuuint64_t threshold;
    unsigned flags;
    CU(cuDeviceGetDefaultMemPool, &pool, 0);
    CU(cuMemPoolGetAttribute, pool, CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, &threshold);
    CU(cuCtxGetFlags, &flags);
    printf("%s %s\n", threshold ? "keeps" : "releases",
           flags & CU_CTX_SCHED_BLOCKING_SYNC ? "sleeps" : "spins");
}
