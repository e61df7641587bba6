/* Each step logs a norm from cuBLAS. With a host pointer for the result, cublasSdot waits for the
 * GPU. The fixed form leaves the results on the device and fetches them at the end. */
#include "sample.cuh"

#include <cublas_v2.h>

void run()
{
    int rounds = full_rounds(option("work", 80)), host_us = option("host", 50);
    int steps = option("steps", 600);
    Field field, device_log(steps / BLOCK + 1);
    HostBuffer host_log(device_log.bytes, false);
    cublasHandle_t blas;
    CHECK(cublasCreate(&blas));
    if (fixed)
        CHECK(cublasSetPointerMode(blas, CUBLAS_POINTER_MODE_DEVICE));
    float *x = field.cells, *log = fixed ? device_log.cells : host_log.values;
    int count = field.blocks * BLOCK;
    issued.unknown = true;

    for (Steps step(steps); step.next();) {
        host_work(host_us);
        advance<<<field.blocks, BLOCK>>>(x, rounds);
        // expect below: hidden-sync explicit-sync
        CHECK(cublasSdot(blas, count, x, 1, x, 1, log + step.index));
    }
    if (fixed)
        report_device_result(log, steps * sizeof(float));
    else
        report_result(log, steps * sizeof(float));
    CHECK(cublasDestroy(blas));
}
