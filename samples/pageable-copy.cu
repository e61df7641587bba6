/* Each frame is copied from or to memory that came from malloc, which the driver stages piece by
 * piece (direction=upload|download). The fixed form pins the buffer. */
#include "sample.cuh"

void run()
{
    bool upload = choice("direction", "upload|download") == 0;
    int rounds = full_rounds(option("work", 100));
    Field frame(max(option("mib", 16) * 1024, full_grid()));
    HostBuffer host(frame.bytes, fixed);
    Stream stream;
    int blocks = full_grid();
    void *to = upload ? frame.cells : host.values, *from = upload ? host.values : frame.cells;

    for (Steps step(option("steps", 60)); step.next();) {
        // expect below: pageable-copy
        CHECK(cudaMemcpyAsync(to, from, frame.bytes, cudaMemcpyDefault, stream));
        advance<<<blocks, BLOCK, 0, stream>>>(frame.cells, rounds);
        CHECK(cudaStreamSynchronize(stream));
        issued.copies++;
        issued.kernels++;
    }
    report_device_result(frame.cells, 4096);
}
