/* Copies to and from pageable memory, which CUDA has finished with when the call returns. */
#include "tests/trial/scenarios/scenario.h"

#include <stdlib.h>
#include <sys/mman.h>

enum {
    BYTES = 256 << 10,
    MIDDLE = BYTES / sizeof(uint64_t) / 2,
    COPIES = 40
};

static CUdeviceptr on_device;
static CUstream stream;

static uint64_t *map_buffer(void *where)
{
    void *mapped = mmap(where, BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    EXPECT(mapped != MAP_FAILED);
    return mapped;
}

static uint64_t *start_with_buffers(void)
{
    start();
    stream = new_stream(CU_STREAM_DEFAULT);
    CU(cuMemAlloc, &on_device, BYTES);
    return map_buffer(NULL);
}

static cell middle(uint64_t value)
{
    return (cell){on_device + BYTES / 2, value, stream};
}

static void round_trips(uint64_t *buffer, size_t bytes, bool is_async)
{
    static uint64_t serial;
    for (int round = 0; round < COPIES; round++) {
        size_t index = bytes / sizeof *buffer / 2;
        cell sum = {on_device + index * sizeof *buffer, buffer[index] = ++serial, stream};
        delay(stream, LATE);
        if (is_async)
            CU(cuMemcpyHtoDAsync, on_device, buffer, bytes, stream);
        else
            CU(cuMemcpyHtoD, on_device, buffer, bytes);
        mix_into(&sum, &sum, 1, 1);
        if (is_async) {
            CU(cuMemcpyDtoHAsync, buffer, on_device, bytes, stream);
            CU(cuStreamSynchronize, stream);
        } else {
            CU(cuMemcpyDtoH, buffer, on_device, bytes);
        }
        EXPECT_EQUAL(buffer[index], sum.expected);
    }
}

SCENARIO(blocking_copies)
{
    round_trips(start_with_buffers(), BYTES, false);
}

SCENARIO(copies_and_waits)
{
    round_trips(start_with_buffers(), BYTES, true);
}

SCENARIO(small_copies)
{
    round_trips(start_with_buffers(), 4096, true);
}

SCENARIO(buffer_mapped_again)
{
    uint64_t *buffer = start_with_buffers();
    for (int repeat = 0; repeat < 3; repeat++) {
        round_trips(buffer, BYTES, false);
        munmap(buffer, BYTES);
        buffer = map_buffer(buffer);
    }
}

/* Large enough for the C library to give it back to the system. */
SCENARIO(buffer_allocated_again)
{
    start_with_buffers();
    for (int repeat = 0; repeat < 3; repeat++) {
        uint64_t *buffer = calloc(1, 40 << 20);
        round_trips(buffer, BYTES, false);
        free(buffer);
    }
}

SCENARIO(buffer_registered_later)
{
    uint64_t *buffer = start_with_buffers();
    round_trips(buffer, BYTES, true);
    CU(cuMemHostRegister, buffer, BYTES, 0);
    round_trips(buffer, BYTES, true);
    CU(cuMemHostUnregister, buffer);
}

/* These two lean on the buffer's being pageable. */
SCENARIO(overwrites_upload_early)
{
    uint64_t *buffer = start_with_buffers();
    for (uint64_t round = 1; round <= COPIES; round++) {
        cell sum = middle(buffer[MIDDLE] = round);
        delay(stream, 10 * LATE);
        CU(cuMemcpyHtoDAsync, on_device, buffer, BYTES, stream);
        buffer[MIDDLE] = 0;
        verify(&sum);
    }
}

SCENARIO(reads_download_early)
{
    uint64_t *buffer = start_with_buffers();
    cell sum = middle(0);
    CU(cuMemsetD8, on_device, 0, BYTES);
    for (int round = 0; round < COPIES; round++) {
        delay(stream, 10 * LATE);
        mix_into(&sum, &sum, round, 1);
        CU(cuMemcpyDtoHAsync, buffer, on_device, BYTES, stream);
        EXPECT_EQUAL(buffer[MIDDLE], sum.expected);
        CU(cuStreamSynchronize, stream);
    }
}
