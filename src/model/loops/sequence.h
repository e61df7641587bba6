/* Calls as a string of tokens, in which a loop is a repetition. */
#ifndef GS_MODEL_LOOPS_SEQUENCE_H
#define GS_MODEL_LOOPS_SEQUENCE_H

#include "model/model.h"

/* A token: what calls of one function, from one line, for one kernel have in common. */
typedef struct {
    uint32_t call; /* the first */
    bool work;     /* gives the GPU something to do */
    bool launch;   /* of a kernel or a graph */
    bool sync;     /* a wait by name */
    bool blocks;   /* a copy that returns only when the work before it has ended */
    bool record;   /* of an event */
} gs_call_kind;

/* Calls that say nothing about the program's course, such as inquiries and polls, are left out. */
typedef struct {
    uint32_t call, token;
} gs_entry;

/* Entries from `first` up to `end`. */
typedef struct {
    uint32_t first, end;
} gs_stretch;

typedef GS_LIST(gs_stretch) gs_stretches;

/* The calls of one thread, or of several that run the same code: one thread after another, in the
 * order in which they began. */
typedef struct {
    const gs_model *model;
    size_t threads;
    GS_LIST(gs_entry) entries;
    GS_LIST(gs_call_kind) tokens;
    bool framework; /* most of its launches are a machine-learning framework's */
} gs_sequence;

typedef struct {
    uint32_t sequence; /* GS_NONE for a thread with no entry */
    gs_stretch stretch;
} gs_thread_part;

typedef struct {
    const gs_window *window;
    GS_LIST(gs_sequence) list;
    gs_thread_part *of_thread;
} gs_sequences;

gs_sequences gs_sequences_build(const gs_model *model, const gs_window *window);
void gs_sequences_free(gs_sequences *sequences);

/* The first entry of a thread's stretch whose call starts at or after `time`, or its end. */
uint32_t gs_sequence_find(const gs_sequence *sequence, gs_stretch thread, int64_t time);

/* Whether the entry's call made the host wait for the GPU to finish something. */
bool gs_sequence_waits(const gs_sequence *sequence, uint32_t entry);

static inline uint32_t gs_sequence_least_iterations(const gs_sequence *sequence)
{
    return (uint32_t)gs_clamp(sequence->model->settings->min_iterations, 2, INT32_MAX);
}

static inline const gs_call_kind *gs_sequence_kind(const gs_sequence *sequence, uint32_t entry)
{
    return &sequence->tokens.at[sequence->entries.at[entry].token];
}

static inline const gs_call *gs_sequence_call(const gs_sequence *sequence, uint32_t entry)
{
    return &sequence->model->trace->calls.at[sequence->entries.at[entry].call];
}

#endif
