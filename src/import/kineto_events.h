/* From Kineto's events to rows. */
#ifndef GS_IMPORT_KINETO_EVENTS_H
#define GS_IMPORT_KINETO_EVENTS_H

#include "import/gradients.h"

#define GS_KINETO_ABSENT INT64_MIN

/* What is kept of an event, in nanoseconds. Text is never NULL; an absent number is 0. */
typedef struct {
    const char *phase, *category, *name;
    const char *given_name;          /* the argument of a metadata event */
    const char *group, *group_ranks; /* of a collective */
    int64_t pid, tid;
    int64_t start, duration, device, stream; /* these are GS_KINETO_ABSENT instead */
    int64_t channel, sequence;               /* and these are -1 */
    int64_t context, correlation, bytes, graph;
    int64_t registers, shared, grid[3], block[3];
    int64_t awaited_stream, awaited_record, forward_thread;
} gs_kineto_event;

/* Start it zeroed, with its emitter's sink. */
typedef struct {
    gs_emitter emitter;
    gs_scopes scopes;
    gs_gradients gradients;
    /* These wait for the end of the file, when all that was open around them is known. */
    GS_LIST(struct gs_kineto_call) calls;
    GS_LIST(gs_delay_row) delays;
    gs_span host, session; /* of operators and annotations, and of the profiler itself */
    int64_t pid, skipped;
    bool several_processes, has_python;
} gs_kineto;

void gs_kineto_add(gs_kineto *kineto, const gs_kineto_event *event);
/* Emits what was held back, and says what the trace lacks. */
void gs_kineto_finish(gs_kineto *kineto);
void gs_kineto_free(gs_kineto *kineto);

#endif
