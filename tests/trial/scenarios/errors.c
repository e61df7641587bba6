/* Calls that fail. */
#include "tests/trial/scenarios/scenario.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdio.h>

static CUresult attempt_launch(cell *sum, CUlaunchConfig shape)
{
    uint64_t value = 1;
    return ATTEMPT(cuLaunchKernel, mix, shape.gridDimX, shape.gridDimY, 1, shape.blockDimX, 1, 1,
                   shape.sharedMemBytes, sum->stream, (void *[]){&sum->at, &sum->at, &value}, NULL);
}

static const CUlaunchConfig good_shape = {1, 1, .blockDimX = BLOCK};

/* Each fails at its own call, and harms nothing. */
SCENARIO(bad_calls)
{
    static const CUlaunchConfig bad_shapes[] = {
        {1, 1, .blockDimX = 2048},
        {0, 1, .blockDimX = BLOCK},
        {1, 65536, .blockDimX = BLOCK},
        {1, 1, .blockDimX = BLOCK, .sharedMemBytes = 1 << 20},
    };
    start();
    cell sum = new_cell(new_stream(CU_STREAM_NON_BLOCKING));
    for (size_t round = 0; round < 2 * ROUNDS; round++) {
        run_round(&sum);
        size_t which = round % (COUNT(bad_shapes) + 3);
        CUresult result = which < COUNT(bad_shapes) ? attempt_launch(&sum, bad_shapes[which])
                          : which == COUNT(bad_shapes)
                              ? ATTEMPT(cuMemsetD32Async, sum.at + 1, 0, 1, sum.stream)
                          : which == COUNT(bad_shapes) + 1
                              ? ATTEMPT(cuMemsetD8Async, sum.at, 0, (size_t)1 << 30, sum.stream)
                              : ATTEMPT(cuMemcpyDtoDAsync, sum.at, 0, 1, sum.stream);
        EXPECT_EQUAL(result, CUDA_ERROR_INVALID_VALUE);
        CU(cuStreamSynchronize, sum.stream);
    }
    verify(&sum);
}

SCENARIO(double_free)
{
    start();
    for (int round = 0; round < 20; round++) {
        CUdeviceptr address;
        CU(cuMemAlloc, &address, 1 << 20);
        EXPECT_EQUAL(ATTEMPT(cuMemFree, address + 512), CUDA_ERROR_INVALID_VALUE);
        CU(cuMemFree, address);
        EXPECT_EQUAL(ATTEMPT(cuMemFree, address), CUDA_ERROR_INVALID_VALUE);
    }
}

SCENARIO(faulting_kernel)
{
    start();
    cell sum = new_cell(new_stream(CU_STREAM_NON_BLOCKING));
    for (int round = 0; round < ROUNDS; round++) {
        run_round(&sum);
        CU(cuStreamSynchronize, sum.stream);
    }
    EXPECT_EQUAL(attempt_launch(&(cell){.stream = sum.stream}, good_shape), CUDA_SUCCESS);
    uint64_t value;
    EXPECT_EQUAL(ATTEMPT(cuStreamSynchronize, sum.stream)
                     ?: ATTEMPT(cuMemcpyDtoH, &value, sum.at, sizeof value),
                 CUDA_ERROR_ILLEGAL_ADDRESS);
}

/* For a driver that is told to refuse a launch. */
SCENARIO(prints_errors)
{
    start();
    cell sum = new_cell(new_stream(CU_STREAM_NON_BLOCKING));
    for (int step = 0; step < 60; step++) {
        uint64_t value;
        CUresult result = step % 4 < 2    ? attempt_launch(&sum, good_shape)
                          : step % 4 == 2 ? ATTEMPT(cuStreamSynchronize, sum.stream)
                                          : ATTEMPT(cuMemcpyDtoH, &value, sum.at, sizeof value);
        if (result)
            printf("error %d\n", result);
    }
}

/* The library stands in for dlsym. */
SCENARIO(missing_symbols)
{
    start();
    void *driver = dlopen("libcuda.so.1", RTLD_NOW), *other = dlopen("libm.so.6", RTLD_NOW);
    EXPECT(!dlsym(driver, "cuNoSuchFunction") && dlerror());
    EXPECT(!dlsym(other, "cuLaunchKernel") && dlerror());
    errno = EDOM;
    EXPECT(dlsym(driver, "cuLaunchKernel") && !dlerror() && errno == EDOM);
    EXPECT(dlsym(other, "cos") && dlsym(RTLD_NEXT, "puts") && !dlerror());
}
