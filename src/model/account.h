/* The account of a device's time, in which every idle nanosecond has one cause. */
#ifndef GS_MODEL_ACCOUNT_H
#define GS_MODEL_ACCOUNT_H

#include "util/numbers.h"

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
static inline const char *gs_idle_cause_name(gs_idle_cause cause)
{
    static const char *const names[GS_IDLE_CAUSE_COUNT] = {
        "host-code", "cuda-call",     "launch-latency", "dependency", "pacing",
        "startup",   "other-process", "tracer",         "missing",    "unexplained"};
    return names[cause];
}

typedef struct {
    gs_span active; /* from the first operation's start to the last one's end, in the window */
    int64_t busy, idle, lead, tail;
    int64_t by_cause[GS_IDLE_CAUSE_COUNT]; /* sums to `idle` */
    /* Where processes share the device: the time in which none of them kept it busy and which this
     * process's work ended. Summed over the processes, it is the device's own account. */
    int64_t shared[GS_IDLE_CAUSE_COUNT];
} gs_account;

#endif
