/* An audio filter, woken every 10.7 ms to run 16 tiny kernels. The wait is intended, so the time
 * printed is the median latency of a buffer. The fixed form launches a graph. */
#include "sample.cuh"

constexpr int STAGES = 16;
constexpr int MAX_BUFFERS = 1000;

void run()
{
    int64_t period = option("period", 10700) * 1000L;
    int buffers = min(option("steps", 30), MAX_BUFFERS);
    Field audio(2);
    Stream stream;
    int64_t latencies[MAX_BUFFERS];

    Sequence filter(fixed, stream, [&] {
        for (int stage = 0; stage < STAGES; stage++)
            advance<<<audio.blocks, BLOCK, 0, stream>>>(audio.cells, 16); // expect: launch-bound
        issued.kernels += STAGES;
    });
    int64_t first = now_ns();
    for (int buffer = 0; buffer < buffers; buffer++) {
        sleep_until(first + (buffer + 1) * period);
        int64_t start = now_ns();
        filter.issue();
        CHECK(cudaStreamSynchronize(stream));
        latencies[buffer] = now_ns() - start;
    }
    report_time(median(latencies, buffers));
    audio.report();
}
