/* A thread's calls as a string of symbols, in which a loop is a repetition. */
#ifndef GS_MODEL_LOOPS_SEQUENCE_H
#define GS_MODEL_LOOPS_SEQUENCE_H

#include "model/model.h"

/* What calls of one function, from one line, for one kernel have in common. */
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

typedef struct {
    const gs_model *model;
    uint32_t thread;
    GS_LIST(gs_entry) steps;
    GS_LIST(gs_call_kind) tokens;
    bool framework; /* most of its launches are a machine-learning framework's */
} gs_sequence;

/* One for each thread, over the model's window. */
gs_sequence *gs_sequences_build(const gs_model *model);
void gs_sequences_free(gs_sequence *sequences, size_t count);

/* The first step whose call starts at or after `time`, or their count. */
uint32_t gs_sequence_find(const gs_sequence *sequence, int64_t time);
/* Whether the step's call made the host wait for the GPU to finish something. */
bool gs_sequence_waits(const gs_sequence *sequence, uint32_t step);

static inline const gs_call_kind *gs_sequence_kind(const gs_sequence *sequence, uint32_t step)
{
    return &sequence->tokens.at[sequence->steps.at[step].token];
}

static inline const gs_call *gs_sequence_call(const gs_sequence *sequence, uint32_t step)
{
    return &sequence->model->trace->calls.at[sequence->steps.at[step].call];
}

#endif
