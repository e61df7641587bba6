/* Quantities as people read them. Each result is a value: use `gs_time_text(ns).text` in place. */
#ifndef GS_UTIL_UNITS_H
#define GS_UTIL_UNITS_H

#include <stdint.h>

typedef struct {
    char text[32];
} gs_label;

gs_label gs_time_text(int64_t ns);      /* 464 us, 1.25 ms */
gs_label gs_bytes_text(int64_t bytes);  /* 24 bytes, 8 MiB */
gs_label gs_count_text(int64_t count);  /* 12,000 */
gs_label gs_rate_text(double count);    /* 152, 6.48, <0.01 */
gs_label gs_percent_text(double share); /* 51%, under 1% */

#endif
