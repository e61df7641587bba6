#include "util/numbers.h"

#include <math.h>
#include <stdlib.h>

static int by_value(const void *a, const void *b)
{
    return GS_ORDER(*(const int64_t *)a, *(const int64_t *)b);
}

int64_t gs_values_quantile(gs_values *values, double quantile, int64_t fallback)
{
    if (!values->count)
        return fallback;
    GS_SORT(*values, by_value);
    int64_t rank = (int64_t)ceil(quantile * (double)values->count - 1e-9);
    return values->at[gs_clamp(rank, 1, (int64_t)values->count) - 1];
}

static int by_start(const void *a, const void *b)
{
    return GS_ORDER(((const gs_span *)a)->start, ((const gs_span *)b)->start);
}

void gs_spans_merge(gs_spans *spans)
{
    GS_SORT(*spans, by_start);
    size_t kept = 0;
    GS_EACH(span, *spans) {
        if (kept && span->start <= spans->at[kept - 1].end)
            spans->at[kept - 1].end = gs_max(spans->at[kept - 1].end, span->end);
        else
            spans->at[kept++] = *span;
    }
    spans->count = kept;
}

size_t gs_spans_find(const gs_spans *spans, int64_t time)
{
    size_t low = 0;
    size_t high = spans->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (spans->at[middle].end <= time)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

int64_t gs_spans_overlap(const gs_spans *spans, gs_span span)
{
    int64_t sum = 0;
    for (size_t i = gs_spans_find(spans, span.start);
         i < spans->count && spans->at[i].start < span.end; i++)
        sum += gs_overlap(spans->at[i], span);
    return sum;
}

void gs_spans_free_all(gs_spans *lists, size_t count)
{
    for (size_t i = 0; lists && i < count; i++)
        free(lists[i].at);
    free(lists);
}

static int by_index(const void *a, const void *b)
{
    return GS_ORDER(*(const uint32_t *)a, *(const uint32_t *)b);
}

void gs_indexes_sort(gs_indexes *indexes)
{
    GS_SORT(*indexes, by_index);
}

bool gs_indexes_have(const gs_indexes *indexes, uint32_t index)
{
    return indexes->count && bsearch(&index, indexes->at, indexes->count, sizeof index, by_index);
}
