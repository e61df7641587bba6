/* What a breakdown is asked for, and what it gives. */
#ifndef GS_BREAKDOWN_RESULT_H
#define GS_BREAKDOWN_RESULT_H

#include "breakdown/rows.h"
#include "util/numbers.h"

typedef enum {
    GS_BY_RANGE,
    GS_BY_FUNCTION,
    GS_BY_LINE,
    GS_BY_OPERATOR,
    GS_BY_KERNEL,
    GS_BY_SYNC,
    GS_BY_MEMORY,
    GS_VIEWS,
} gs_view;

/* A piece of a row's host, GPU or idle time; or, for GS_AMOUNT_ALLOCATED, a block's life. */
typedef struct {
    uint32_t row;
    gs_amount amount;
    gs_span span;
    int64_t size;  /* the span's length, or the block's bytes */
    uint32_t call; /* that it is, leads up to or was issued by; or GS_NONE */
} gs_row_piece;

typedef struct {
    gs_view by;
    bool libraries; /* go into frameworks and libraries */
    /* Optional. It sees every piece, in no fixed order. */
    void (*visit)(const gs_row_piece *piece, void *context);
    void *context;
} gs_breakdown_request;

/* Of GPU memory, managed memory included. */
typedef struct {
    int64_t peak_time;   /* of one process */
    int64_t pinned_peak; /* of page-locked host memory, which no row has */
    int64_t allocating;  /* steady iterations that allocate or free some */
    int64_t unsized;     /* calls that allocated an amount that the trace does not give */
    int64_t strangers;   /* frees of memory whose allocation is not in the trace */
    gs_dialect cache;    /* a framework that allocated some for its cache, or GS_DIALECT_CUDA */
    bool pools;          /* some came from CUDA's pools */
    bool several_gpus;
} gs_memory_facts;

/* Start it zeroed. */
typedef struct {
    gs_view by;
    gs_breakdown_rows rows;
    int64_t processes;
    int64_t iterations; /* the steady ones of all processes; 0 with no main loop */
    gs_place loop;      /* where the first process's iterations begin */
    gs_span window;     /* the first process's */
    bool one_range;     /* the window is a typical occurrence of the range that was asked for */

    /* What the trace has, or lacks. */
    int64_t in_graphs;     /* GPU time in graphs that were recorded whole */
    int64_t in_bare_nodes; /* in nodes of graphs with no stack */
    int64_t in_backward;   /* in backward passes */
    int64_t untied;        /* the part of that with no forward line */
    int64_t missing;       /* the time in holes */
    bool has_ranges, has_places, has_libraries;
    const char *stacks_note; /* the trace's own, or NULL */
    gs_memory_facts memory;
    GS_LIST(const char *) left_out; /* why each file of the job that is missing here is */
} gs_breakdown;

#endif
