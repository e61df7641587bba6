/* What can limit a program. */
#ifndef GS_FINDINGS_VERDICT_KIND_H
#define GS_FINDINGS_VERDICT_KIND_H

typedef enum {
    GS_VERDICT_GPU_BOUND,
    GS_VERDICT_HOST_BOUND,
    GS_VERDICT_TRANSFER_BOUND,
    GS_VERDICT_STARTUP_BOUND,
    GS_VERDICT_PACED,
    GS_VERDICT_COMMUNICATION_BOUND,
    GS_VERDICT_EXTERNAL_BOUND, /* by a semaphore, another context or another process */
    GS_VERDICT_UNKNOWN,
    GS_VERDICT_KINDS,
} gs_verdict_kind;

static inline const char *gs_verdict_name(gs_verdict_kind kind)
{
    static const char *const names[GS_VERDICT_KINDS] = {
        "gpu-bound", "host-bound",          "transfer-bound", "startup-bound",
        "paced",     "communication-bound", "external-bound", "unknown"};
    return names[kind];
}

#endif
