/* Two threads with a stream each and room on the GPU for both. The tracker frees a temporary in
 * every step, and that cudaFree waits for the detector's kernel. The fixed form allocates once.
 * The time is the tracker's. */
#include "sample.cuh"

#include <pthread.h>

constexpr size_t SCRATCH_BYTES = 1 << 20;

struct Detector {
    Field field{sm_count() / 4 + 1};
    Stream stream{cudaStreamNonBlocking};
    int scans = 0, rounds = 0;
};

static void *detect(void *argument)
{
    auto &detector = *(Detector *)argument;
    const Field &field = detector.field;
    pthread_setname_np(pthread_self(), "detector");
    for (int scan = 0; scan < detector.scans; scan++) {
        advance<<<field.blocks, BLOCK, 0, detector.stream>>>(field.cells, detector.rounds);
        CHECK(cudaStreamSynchronize(detector.stream));
    }
    return nullptr;
}

void run()
{
    int steps = max(1, option("steps", 120)), rounds = small_rounds(option("work", 200));
    Field tracks(sm_count() / 4 + 1);
    Stream stream(cudaStreamNonBlocking);
    Detector detector;
    detector.scans = steps;
    detector.rounds = small_rounds(option("detector", 1000));
    float *scratch = nullptr;
    if (fixed)
        CHECK(cudaMalloc(&scratch, SCRATCH_BYTES));
    advance<<<tracks.blocks, BLOCK, 0, stream>>>(tracks.cells, rounds);

    pthread_t thread;
    CHECK(pthread_create(&thread, nullptr, detect, &detector));
    int64_t start = now_ns();
    for (int step = 0; step < steps; step++) {
        if (!fixed)
            CHECK(cudaMalloc(&scratch, SCRATCH_BYTES)); // expect: repeated-setup
        CHECK(cudaMemsetAsync(scratch, 0, SCRATCH_BYTES, stream));
        advance<<<tracks.blocks, BLOCK, 0, stream>>>(tracks.cells, rounds);
        CHECK(cudaStreamSynchronize(stream));
        if (!fixed)
            CHECK(cudaFree(scratch)); // expect: hidden-sync repeated-setup
    }
    report_time((now_ns() - start) / steps);
    CHECK(pthread_join(thread, nullptr));

    issued.kernels += 2 * steps + 1;
    issued.memsets += steps;
    tracks.report();
    if (fixed)
        CHECK(cudaFree(scratch));
}
