/* Small arithmetic on times and samples. */
#ifndef GS_UTIL_NUMBERS_H
#define GS_UTIL_NUMBERS_H

#include "util/memory.h"

#include <stdbool.h>
#include <stdint.h>

#define GS_US INT64_C(1000)
#define GS_MS INT64_C(1000000)
#define GS_SECOND INT64_C(1000000000)

#define GS_COUNT(array) (sizeof(array) / sizeof *(array))
/* For comparison functions. */
#define GS_ORDER(a, b) (((a) > (b)) - ((a) < (b)))

/* From `start` up to, and without, `end`. */
typedef struct {
    int64_t start, end;
} gs_span;

typedef GS_LIST(gs_span) gs_spans;
typedef GS_LIST(int64_t) gs_values;
typedef GS_LIST(uint32_t) gs_indexes;

static inline int64_t gs_min(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static inline int64_t gs_max(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

static inline int64_t gs_clamp(int64_t value, int64_t low, int64_t high)
{
    return gs_max(low, gs_min(value, high));
}

/* A sum that stops at the limit, for totals of values that a file can make arbitrarily large. */
static inline int64_t gs_add(int64_t a, int64_t b)
{
    int64_t sum;
    return __builtin_add_overflow(a, b, &sum) ? INT64_MAX : sum;
}

/* 0 where `whole` is not positive. */
static inline double gs_share(int64_t part, int64_t whole)
{
    return whole > 0 ? (double)part / (double)whole : 0;
}

static inline int64_t gs_scale(int64_t value, double factor)
{
    return (int64_t)((double)value * factor);
}

/* The least span that holds both. */
static inline gs_span gs_span_hull(gs_span a, gs_span b)
{
    return (gs_span){gs_min(a.start, b.start), gs_max(a.end, b.end)};
}

static inline int64_t gs_overlap(gs_span a, gs_span b)
{
    return gs_max(0, gs_min(a.end, b.end) - gs_max(a.start, b.start));
}

/* The nearest-rank quantile, or `fallback` for no values. Reorders the values. */
int64_t gs_values_quantile(gs_values *values, double quantile, int64_t fallback);

void gs_indexes_sort(gs_indexes *indexes);
/* In sorted indexes. */
bool gs_indexes_have(const gs_indexes *indexes, uint32_t index);

/* Sorts the spans and joins those that touch. */
void gs_spans_merge(gs_spans *spans);
/* In merged spans: the first that ends after `time`, or their count. */
size_t gs_spans_find(const gs_spans *spans, int64_t time);
/* How much of `span` the merged spans cover. */
int64_t gs_spans_overlap(const gs_spans *spans, gs_span span);
/* Releases an array of `count` lists, or nothing for NULL. */
void gs_spans_free_all(gs_spans *lists, size_t count);

#endif
