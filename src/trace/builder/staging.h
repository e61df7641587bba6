/* The builder's state, shared by its steps. Calls and operations are staged in the trace's own
 * lists and rewritten in place, so that a large trace is never held twice. */
#ifndef GS_TRACE_BUILDER_STAGING_H
#define GS_TRACE_BUILDER_STAGING_H

#include "trace/builder.h"

/* Numbers a file's ids in the order in which they appear. */
typedef struct {
    gs_map numbers;
    gs_values ids;
} gs_id_set;

enum {
    GS_DEVICE_OF_LINK = -1, /* a link names none */
    GS_DEVICE_MISSING = -2, /* an operation should have */
};

/* `context` is 0 where it is not known. */
typedef struct {
    int64_t device, context, stream;
} gs_stream_name;

typedef struct {
    int64_t event;
    uint32_t correlation;
    uint32_t stream : 24;
    uint32_t kind : 8;
} gs_staged_link;

typedef struct {
    uint32_t correlation;
    gs_launch_arguments arguments;
} gs_staged_arguments;

typedef enum {
    GS_FLAW_TEXT,
    GS_FLAW_LONG_TEXT,
    GS_FLAW_KIND,
    GS_FLAW_CALL_TIME,
    GS_FLAW_CALL_ORDER,
    GS_FLAW_OP_TIME,
    GS_FLAW_OTHER_TIME,
    GS_FLAW_REFERENCE,
    GS_FLAW_STACK,
    GS_FLAW_AMBIGUOUS,
    GS_FLAW_COUNT,
} gs_flaw;

struct gs_builder {
    gs_sink sink;
    gs_trace *trace;
    gs_error error; /* its status is set once a row has been refused */
    int64_t flaws[GS_FLAW_COUNT];

    /* The rows of the smaller tables as they came, with text interned and kinds in range. */
    struct {
        char *at;
        size_t count, capacity;
    } rows[GS_TABLE_COUNT];
    gs_map text_numbers;
    GS_LIST(const char *) texts;

    /* Until they are joined, a call's `op` and an operation's or a transfer's `call` hold the
     * correlation id.
     * Until the catalogues are built, a call's `api`, `thread` and `stack`, an operation's `shape`
     * and `stream` and a link's `stream` are numbers in these sets. An operation's `next` is its
     * number among the nodes, and then until the join its node's stack. */
    gs_id_set names, threads, stacks, shapes, devices, nodes;
    gs_map stream_numbers;
    GS_LIST(gs_stream_name) streams;
    GS_LIST(gs_staged_link) links;
    GS_LIST(gs_staged_arguments) arguments;

    /* From the file's ids to the trace's indexes. */
    gs_map thread_indexes, frame_indexes, device_indexes;
    gs_span plausible; /* the file's times that can be true */
    /* A correlation id in the upper half and a call's index in the lower, sorted. */
    GS_LIST(uint64_t) correlations;
};

/* Loops with `item` pointing at each staged row of a table. */
#define GS_EACH_ROW(type, item, builder, table)                                                    \
    for (__typeof__(type) *(item) = (void *)(builder)->rows[table].at;                             \
         (item) && (item) < (__typeof__(item))(void *)(builder)->rows[table].at +                  \
                                (builder)->rows[table].count;                                      \
         (item)++)

/* CUPTI's ids have 32 bits. Wider ones are treated as ids that repeat. */
static inline uint32_t gs_correlation_key(int64_t id)
{
    return (uint32_t)id ^ (uint32_t)((uint64_t)id >> 32);
}

/* Of a device or a context. CUPTI gives the highest number, signed or not, where it has none. */
static inline bool gs_id_is_valid(int64_t id)
{
    return id >= 0 && id != INT32_MAX && id != UINT32_MAX;
}

static inline int64_t gs_bytes_in_range(int64_t bytes)
{
    return gs_clamp(bytes, 0, INT64_C(1) << 39);
}

/* rows.c */
uint32_t gs_id_set_number(gs_id_set *set, int64_t id);
void gs_id_set_free(gs_id_set *set);
/* Valid UTF-8 of bounded length in the trace's arena. Equal texts share a pointer. */
const char *gs_builder_intern(gs_builder *builder, const char *text);
void gs_builder_keep_row(gs_builder *builder, gs_table table, const void *row);
/* Orders two rows by their columns, from the `first` on. */
int gs_rows_compare(gs_table table, const void *a, const void *b, size_t first);
void gs_builder_sort_rows(gs_builder *builder, gs_table table);
/* In a sorted table: the last row whose key columns are `id` and, if it has two, `second`. */
const void *gs_builder_find_row(const gs_builder *builder, gs_table table, int64_t id,
                                int64_t second);
/* A string's text. An id that the file lacks counts as a flaw. */
const char *gs_builder_string(gs_builder *builder, int64_t id);

/* The steps, in their order. */
void gs_build_stacks(gs_builder *builder);
void gs_build_catalogues(gs_builder *builder);
void gs_build_nodes(gs_builder *builder);
void gs_build_placement(gs_builder *builder);
void gs_build_streams(gs_builder *builder);
void gs_build_times(gs_builder *builder);
void gs_build_joins(gs_builder *builder);
void gs_build_details(gs_builder *builder);
void gs_build_annotations(gs_builder *builder);
void gs_build_facts(gs_builder *builder);

/* facts.c: these rows can be as many as the calls, so they are staged in less room. */
void gs_builder_add_arguments(gs_builder *builder, const gs_argument_row *row);
void gs_builder_add_transfer(gs_builder *builder, const gs_transfer_row *row);

/* streams.c: a copy of `streams`, which the caller frees. */
gs_stream_name *gs_builder_sorted_streams(const gs_builder *builder);

/* times.c */
bool gs_builder_is_plausible(const gs_builder *builder, int64_t start, int64_t end);
/* A time of the file as the nearest one inside the trace. */
int64_t gs_builder_time(const gs_builder *builder, int64_t time);

/* joins.c: where in `correlations` the calls with an id lie. The search begins at `near`. */
gs_span gs_builder_find_calls(const gs_builder *builder, uint32_t correlation, int64_t near);
/* Of those calls, the one that issued work at `time`, or GS_NONE. */
uint32_t gs_builder_find_issuer(const gs_builder *builder, gs_span calls, int64_t time);

#endif
