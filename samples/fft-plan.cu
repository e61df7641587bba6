/* A spectrum function that makes and destroys its cuFFT plan on every call. The fixed form keeps
 * the plan. */
#include "sample.cuh"

#include <cufft.h>

constexpr int POINTS = 4096;

static void spectrum(cufftHandle plan, const Field &signal, const Field &out, int batch)
{
    if (!fixed)
        CHECK(cufftPlan1d(&plan, POINTS, CUFFT_C2C, batch)); // expect: repeated-setup hidden-sync
    auto *from = (cufftComplex *)signal.cells, *to = (cufftComplex *)out.cells;
    CHECK(cufftExecC2C(plan, from, to, CUFFT_FORWARD));
    if (!fixed)
        CHECK(cufftDestroy(plan)); // expect: hidden-sync
}

void run()
{
    int rounds = full_rounds(option("work", 100));
    Field signal, out;
    int batch = (int)(signal.bytes / sizeof(cufftComplex) / POINTS);
    cufftHandle plan = 0;
    if (fixed)
        CHECK(cufftPlan1d(&plan, POINTS, CUFFT_C2C, batch));
    issued.unknown = true;

    for (Steps step(option("steps", 100)); step.next();) {
        advance<<<signal.blocks, BLOCK>>>(signal.cells, rounds);
        spectrum(plan, signal, out, batch);
    }
    out.report();
    if (fixed)
        CHECK(cufftDestroy(plan));
}
