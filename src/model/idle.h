/* The account of a device's idle time, in which every nanosecond has one cause. */
#ifndef GS_MODEL_IDLE_H
#define GS_MODEL_IDLE_H

#include "util/numbers.h"

struct gs_model;

typedef enum {
    GS_IDLE_HOST_CODE,
    GS_IDLE_CUDA_CALL,
    GS_IDLE_LAUNCH_LATENCY,
    GS_IDLE_DEPENDENCY,
    GS_IDLE_PACING,
    GS_IDLE_STARTUP,
    GS_IDLE_OTHER_PROCESS,
    GS_IDLE_TRACER,
    GS_IDLE_MISSING,
    GS_IDLE_UNEXPLAINED,
    GS_IDLE_CAUSE_COUNT,
} gs_idle_cause;

/* The key in reports, such as host-code. */
const char *gs_idle_cause_name(gs_idle_cause cause);

typedef struct {
    gs_span span;
    gs_idle_cause cause;
    uint32_t call; /* the call that ran, or the one that the host code led up to; or GS_NONE */
} gs_idle_piece;

typedef void gs_idle_visitor(const gs_idle_piece *piece, void *context);

/* Visits, in order of time, pieces that exactly cover the device's idle time within `span`. */
void gs_idle_visit(const struct gs_model *model, uint32_t device, gs_span span,
                   gs_idle_visitor *visit, void *context);

typedef struct {
    gs_span active; /* from the first operation's start to the last one's end, in the window */
    int64_t busy, idle, lead, tail;
    int64_t by_cause[GS_IDLE_CAUSE_COUNT]; /* sums to `idle` */
    /* Where processes share the device: the time in which none of them kept it busy and which this
     * process's work ended. Summed over the processes, it is the device's own account. */
    int64_t shared[GS_IDLE_CAUSE_COUNT];
} gs_account;

void gs_account_build(gs_account *account, const struct gs_model *model, uint32_t device);

#endif
