/* The scenarios' kernels: kernels.cu has them for a GPU, and driver/modules.c for the simulation.
 *
 *   mix(to, from, value)                  *to = mixed(*from, value, grid, block)
 *   mix_odd(tiny, cell, small, numbers)   the same in place, with odd_value(tiny, small, numbers)
 *   dawdle(nanoseconds)
 */
#ifndef GS_TESTS_TRIAL_KERNELS_H
#define GS_TESTS_TRIAL_KERNELS_H

#include <stdint.h>

#ifdef __CUDACC__
#define ANYWHERE static inline __host__ __device__
#else
#define ANYWHERE static inline
#endif

enum {
    NUMBERS = 41
};

typedef struct {
    uint32_t each[NUMBERS];
} number_list;

/* No two steps commute, so one that is lost, repeated or out of order changes the result. */
ANYWHERE uint64_t mixed(uint64_t before, uint64_t value, unsigned grid, unsigned block)
{
    return (before ^ before >> 29) * 0x9e3779b97f4a7c15 + value + grid * 1000003ULL + block;
}

ANYWHERE uint64_t odd_value(uint8_t tiny, uint16_t small, const number_list *numbers)
{
    uint64_t value = tiny * 65536ULL + small;
    for (int i = 0; i < NUMBERS; i++)
        value = value * 31 + numbers->each[i];
    return value;
}

#endif
