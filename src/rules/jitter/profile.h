/* Where an iteration's time went, line by line, beside a typical iteration of its loop. */
#ifndef GS_RULES_JITTER_PROFILE_H
#define GS_RULES_JITTER_PROFILE_H

#include "model/model.h"

typedef enum {
    GS_LINE_HOST, /* the code that leads up to a call */
    GS_LINE_CALL, /* without its wait for the GPU */
    GS_LINE_WAIT,
    GS_LINE_QUEUE_FULL,
    GS_LINE_TRACER,
    GS_LINE_OP,
} gs_line_kind;

typedef struct {
    int64_t count, ns;
    gs_span longest;
    uint32_t call, op; /* of the longest; either may be GS_NONE */
} gs_spent;

typedef struct {
    gs_line_kind kind;
    gs_spent now, typical;
} gs_line;

/* What the GPU did while the iteration ran. */
typedef struct {
    int64_t late;               /* its operations were ready to start, and did not */
    int64_t displaced;          /* they were late or running while work from elsewhere ran */
    int64_t behind;             /* the host waited while another thread's or process's work ran */
    int64_t work;               /* its operations together */
    int64_t alone, alone_usual; /* those that met no work from elsewhere, and their typical time */
    uint32_t late_op;           /* the latest */
    uint32_t stranger; /* the longest operation from elsewhere; GS_NONE for another process's */
} gs_contention;

typedef struct {
    const gs_model *model;
    const gs_loop *loop;
    const gs_iteration *iteration; /* the one that it has taken */
    uint32_t thread, typical_thread;
    gs_indexes calls;
    gs_span span, typical_span;
    GS_LIST(gs_line) lines; /* the typical iteration's, then those that only this one has */
    gs_contention gpu, typical_gpu;

    size_t typical_lines;
    gs_map typical_index, index; /* of the lines */
    bool *usual_stream;          /* for each stream, whether the typical iteration uses it */
    gs_spans waits, strangers, outsiders;
} gs_profile;

/* With `typical` NULL, all of an iteration is extra. */
void gs_profile_start(gs_profile *profile, const gs_model *model, const gs_loop *loop,
                      const gs_iteration *typical);
void gs_profile_take(gs_profile *profile, const gs_iteration *iteration);
void gs_profile_free(gs_profile *profile);

#endif
