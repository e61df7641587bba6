#include "kernels.h"

#ifdef HAS_MANAGED
__managed__ uint64_t managed_cell;
#endif

static __device__ void store_mixed(uint64_t *to, const uint64_t *from, uint64_t value)
{
    if (blockIdx.x == 0 && threadIdx.x == 0)
        *to = mixed(*from, value, gridDim.x, blockDim.x);
}

extern "C" __global__ void mix(uint64_t *to, const uint64_t *from, uint64_t value)
{
    store_mixed(to, from, value);
}

extern "C" __global__ void mix_odd(uint8_t tiny, uint64_t *cell, uint16_t small,
                                   number_list numbers)
{
    store_mixed(cell, cell, odd_value(tiny, small, &numbers));
}

static __device__ uint64_t now()
{
    uint64_t time;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(time));
    return time;
}

extern "C" __global__ void dawdle(uint64_t nanoseconds)
{
    for (uint64_t start = now(); now() - start < nanoseconds;)
        ;
}
