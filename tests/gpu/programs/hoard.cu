/* Loses a buffer in each step, allocates and frees another, and needs a large one for a moment. */
#include <cuda_runtime.h>

constexpr size_t MIB = 1 << 20;

__global__ void fill(char *bytes)
{
    bytes[blockIdx.x * blockDim.x + threadIdx.x] = 1;
}

static void checkpoint()
{
    char *whole;
    cudaMalloc(&whole, 1024 * MIB); // top: peak
    fill<<<1024, 256>>>(whole);
    cudaFree(whole);
}

int main()
{
    char *model, *lost, *scratch, *pinned;
    cudaMalloc(&model, 64 * MIB); // top: model
    cudaMallocHost(&pinned, 256 * MIB);
    for (int step = 0; step < 40; step++) {
        cudaMalloc(&lost, 2 * MIB); // top: leak
        fill<<<1024, 256>>>(lost);
        if (step == 30)
            checkpoint();
        cudaMallocAsync(&scratch, 8 * MIB, 0); // top: churn
        fill<<<1024, 256>>>(scratch);
        cudaFreeAsync(scratch, 0);
        cudaDeviceSynchronize();
    }
    cudaFree(model);
    return cudaFreeHost(pinned);
}
