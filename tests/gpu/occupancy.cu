/* Launches kernels of many shapes, and prints the runtime's blocks per SM for each, in order. */
#include <cstdio>
#include <initializer_list>

template <int LIVE, int SHARED> __global__ void load(float *out, int rounds)
{
    __shared__ float tile[SHARED];
    float values[LIVE];
    tile[threadIdx.x % SHARED] = *out;
    __syncthreads();
#pragma unroll
    for (int i = 0; i < LIVE; i++)
        values[i] = tile[(threadIdx.x + i) % SHARED] + i;
#pragma unroll 1
    for (int round = 0; round < rounds; round++)
#pragma unroll
        for (int i = 0; i < LIVE; i++)
            values[i] = values[i] * values[(i + 1) % LIVE] + 1;
#pragma unroll
    for (int i = 0; i < LIVE; i++)
        atomicAdd(out, values[i]);
}

static void sweep(void (*kernel)(float *, int), float *out)
{
    int most = 0;
    cudaFuncAttributes attributes = {};
    cudaDeviceGetAttribute(&most, cudaDevAttrMaxSharedMemoryPerBlockOptin, 0);
    cudaFuncGetAttributes(&attributes, kernel);
    most -= (int)attributes.sharedSizeBytes;
    cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, most);
    for (int carveout : {-1, 0, 25, 60, 100}) {
        cudaFuncSetAttribute(kernel, cudaFuncAttributePreferredSharedMemoryCarveout, carveout);
        for (int threads : {1, 32, 64, 96, 160, 256, 384, 640, 1024})
            for (int shared : {0, 1000, 10240, 38912, most / 3, most}) {
                int blocks = 0;
                cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, kernel, threads, shared);
                if (blocks == 0)
                    continue;
                kernel<<<1, threads, shared>>>(out, 1);
                printf("%d\n", blocks);
            }
    }
}

int main()
{
    float *out;
    cudaMalloc(&out, sizeof *out);
    for (auto kernel : {load<2, 1>, load<28, 700>, load<50, 2560>, load<90, 64>, load<150, 256>})
        sweep(kernel, out);
    return cudaDeviceSynchronize() != cudaSuccess || cudaGetLastError() != cudaSuccess;
}
