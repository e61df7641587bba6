/* Sorts many times in linear time. */
#ifndef GS_UTIL_RADIX_H
#define GS_UTIL_RADIX_H

#include "util/numbers.h"

/* Ascending. gs_values_quantile then has nothing left to sort. */
void gs_values_sort(gs_values *values);

#endif
