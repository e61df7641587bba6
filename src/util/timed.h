/* Searches lists whose rows begin with a time and are sorted by it. */
#ifndef GS_UTIL_TIMED_H
#define GS_UTIL_TIMED_H

#include <stddef.h>
#include <stdint.h>

/* The first row whose time is after `time`, or their count. */
size_t gs_rows_after(const void *rows, size_t count, size_t size, int64_t time);

#define GS_ROW_AFTER(list, time) gs_rows_after((list).at, (list).count, sizeof *(list).at, time)

#endif
