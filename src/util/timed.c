#include "util/timed.h"

size_t gs_rows_after(const void *rows, size_t count, size_t size, int64_t time)
{
    size_t low = 0;
    while (low < count) {
        size_t middle = low + (count - low) / 2;
        if (*(const int64_t *)((const char *)rows + middle * size) <= time)
            low = middle + 1;
        else
            count = middle;
    }
    return low;
}
