/* Inference through a chain of layers, one kernel each, and a sync for the answer. The fixed form
 * launches a graph. That pays with the shortest kernels. At work=100 the host is far ahead of the
 * GPU already, and it gains next to nothing. */
#include "sample.cuh"

void run()
{
    int rounds = 8 + full_rounds(option("work", 0)), layers = option("layers", 50);
    Field activations(option("blocks", full_grid()));
    Stream stream;

    Sequence forward(fixed, stream, [&] {
        for (int layer = 0; layer < layers; layer++)
            // expect below: launch-bound
            advance<<<activations.blocks, BLOCK, 0, stream>>>(activations.cells, rounds);
        issued.kernels += layers;
    });
    for (Steps request(option("steps", 300)); request.next();) {
        forward.issue();
        CHECK(cudaStreamSynchronize(stream));
    }
    activations.report();
}
