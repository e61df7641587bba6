/* Each frame inverts 4,000 matrices of 3x3, one launch each. One batched launch is the fix
 * (fix=batch). Spreading the launches over streams does not rescue it (fix=streams). */
#include "sample.cuh"

constexpr int ENTRIES = 9;
constexpr int LANES = 4;

__global__ void invert(const float *matrices, float *inverses, int count)
{
    if (thread_index() >= count)
        return;
    const float *m = matrices + thread_index() * ENTRIES;
    auto at = [m](int row, int column) { return m[row % 3 * 3 + column % 3]; };
    auto cofactor = [at](int r, int c) {
        return at(r + 1, c + 1) * at(r + 2, c + 2) - at(r + 1, c + 2) * at(r + 2, c + 1);
    };
    float determinant = m[0] * cofactor(0, 0) + m[1] * cofactor(0, 1) + m[2] * cofactor(0, 2);
    for (int i = 0; i < ENTRIES; i++)
        inverses[thread_index() * ENTRIES + i] = cofactor(i % 3, i / 3) / determinant;
}

void run()
{
    enum {
        BATCH,
        STREAMS
    };
    int fix = choice("fix", "batch|streams"), count = option("matrices", 4000);
    int lanes = fixed && fix == STREAMS ? LANES : 1;
    size_t bytes = sizeof(float) * ENTRIES * count;
    HostBuffer input(bytes), output(bytes);
    for (int i = 0; i < count * ENTRIES; i++)
        input.values[i] += i % ENTRIES % 4 ? 0 : 4;
    Stream streams[LANES];
    float *in, *out;
    CHECK(cudaMalloc(&in, bytes));
    CHECK(cudaMalloc(&out, bytes));

    for (Steps frame(option("steps", 6)); frame.next();) {
        CHECK(cudaMemcpyAsync(in, input.values, bytes, cudaMemcpyHostToDevice));
        if (fixed && fix == BATCH) {
            invert<<<(count + BLOCK - 1) / BLOCK, BLOCK, 0, streams[0]>>>(in, out, count);
            issued.kernels++;
        } else {
            for (int i = 0; i < count; i++) {
                int at = i * ENTRIES;
                // expect below: launch-bound no-overlap
                invert<<<1, 1, 0, streams[i % lanes]>>>(in + at, out + at, 1);
            }
            issued.kernels += count;
        }
        CHECK(cudaMemcpy(output.values, out, bytes, cudaMemcpyDeviceToHost));
        issued.copies += 2;
    }
    report_result(output.values, bytes);
    CHECK(cudaFree(in));
    CHECK(cudaFree(out));
}
