#include "util/radix.h"

#include <stdlib.h>
#include <string.h>

enum {
    DIGIT_BITS = 11,
    DIGITS = 1 << DIGIT_BITS,
};

/* Of the distance from the least value, so that only the digits in which values differ are read. */
static size_t digit_of(int64_t value, int64_t least, int shift)
{
    return ((uint64_t)value - (uint64_t)least) >> shift & (DIGITS - 1);
}

void gs_values_sort(gs_values *values)
{
    int64_t least = INT64_MAX;
    int64_t most = INT64_MIN;
    GS_EACH(value, *values) {
        least = gs_min(least, *value);
        most = gs_max(most, *value);
    }
    uint64_t range = values->count ? (uint64_t)most - (uint64_t)least : 0;
    int64_t *sorted = gs_alloc(values->count, sizeof *sorted);
    for (int shift = 0; shift < 64 && range >> shift; shift += DIGIT_BITS) {
        size_t starts[DIGITS + 1] = {0};
        GS_EACH(value, *values)
            starts[digit_of(*value, least, shift) + 1]++;
        for (size_t digit = 0; digit < DIGITS; digit++)
            starts[digit + 1] += starts[digit];
        GS_EACH(value, *values)
            sorted[starts[digit_of(*value, least, shift)]++] = *value;
        memcpy(values->at, sorted, values->count * sizeof *sorted);
    }
    free(sorted);
}
