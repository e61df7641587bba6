/* A thread's calls as a string of symbols, in which a loop is a repetition. */
#ifndef GS_MODEL_LOOPS_SCRIPT_H
#define GS_MODEL_LOOPS_SCRIPT_H

#include "model/model.h"

/* What calls of one function, from one line, for one kernel have in common. */
typedef struct {
    uint32_t call; /* the first */
    bool work;     /* gives the GPU something to do */
    bool launch;   /* of a kernel or a graph */
    bool sync;     /* a wait by name */
    bool blocks;   /* a copy that returns only when the work before it has ended */
    bool record;   /* of an event */
} gs_token;

/* Calls that say nothing about the program's course, such as inquiries and polls, are left out. */
typedef struct {
    uint32_t call, token;
} gs_step;

typedef struct {
    const gs_model *model;
    uint32_t thread;
    GS_LIST(gs_step) steps;
    GS_LIST(gs_token) tokens;
    bool framework; /* most of its launches are a machine-learning framework's */
} gs_script;

/* One for each thread, over the model's window. */
gs_script *gs_scripts_build(const gs_model *model);
void gs_scripts_free(gs_script *scripts, size_t count);

/* The first step whose call starts at or after `time`, or their count. */
uint32_t gs_script_find(const gs_script *script, int64_t time);
/* Whether the step's call made the host wait for the GPU to finish something. */
bool gs_script_waits(const gs_script *script, uint32_t step);

static inline const gs_token *gs_script_token(const gs_script *script, uint32_t step)
{
    return &script->tokens.at[script->steps.at[step].token];
}

static inline const gs_call *gs_script_call(const gs_script *script, uint32_t step)
{
    return &script->model->trace->calls.at[script->steps.at[step].call];
}

#endif
