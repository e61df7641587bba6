/* A real-time function of 8 memsets, 2 kernels and a loop of 4 more, timed on the host with no
 * sync. It looks fast until the launch queue is full. The fixed form keeps two frames in flight:
 * no frame finishes sooner, but the host's timer stops lying and results stop arriving late. */
#include "sample.cuh"

constexpr int PLANES = 8;
constexpr int LEVELS = 4;
constexpr int IN_FLIGHT = 2;

static void process(const Field &image, const Field &planes, int rounds)
{
    char *memory = (char *)planes.cells;
    size_t bytes = planes.bytes / PLANES;
    for (int plane = 0; plane < PLANES; plane++)
        CHECK(cudaMemsetAsync(memory + plane * bytes, 0, bytes)); // expect: queue-full
    advance<<<image.blocks, BLOCK>>>(image.cells, rounds);        // expect: queue-full
    advance<<<image.blocks, BLOCK>>>(planes.cells, rounds);       // expect: queue-full
    for (int level = 0; level < LEVELS; level++)
        advance<<<image.blocks, BLOCK>>>(image.cells, rounds); // expect: queue-full
    issued.memsets += PLANES;
    issued.kernels += 2 + LEVELS;
}

void run()
{
    int rounds = full_rounds(option("work", 80));
    Field image, planes(PLANES * full_grid());
    cudaEvent_t done[IN_FLIGHT];
    for (cudaEvent_t &event : done)
        CHECK(cudaEventCreateWithFlags(&event, cudaEventDisableTiming));

    int64_t shortest = INT64_MAX, longest = 0;
    for (Steps frame(option("steps", 300)); frame.next();) {
        int64_t start = now_ns();
        if (fixed)
            CHECK(cudaEventSynchronize(done[frame.index % IN_FLIGHT]));
        process(image, planes, rounds);
        if (fixed)
            CHECK(cudaEventRecord(done[frame.index % IN_FLIGHT]));
        int64_t took = now_ns() - start;
        shortest = min(shortest, took);
        longest = max(longest, took);
    }
    report_figure("host_shortest_ns", shortest);
    report_figure("host_longest_ns", longest);
    image.report();
    for (cudaEvent_t event : done)
        CHECK(cudaEventDestroy(event));
}
