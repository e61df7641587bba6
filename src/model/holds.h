/* Waits for something outside the program's own GPU work. No fix of its calls removes one. */
#ifndef GS_MODEL_HOLDS_H
#define GS_MODEL_HOLDS_H

#include "model/model.h"

typedef enum {
    GS_HOLD_NONE,
    GS_HOLD_SEMAPHORE, /* an external one, or a value in memory */
    GS_HOLD_HOST_FUNCTION,
    GS_HOLD_OTHER_CONTEXT,
    GS_HOLD_OTHER_PROCESS,
    GS_HOLD_UNEXPLAINED,
    GS_HOLD_KINDS,
} gs_hold_kind;

typedef struct {
    gs_hold_kind kind;
    uint32_t call; /* the one that queued the wait, or GS_NONE */
} gs_hold_cause;

/* What a thread had queued by `call` that can hold up `stream`, which may be GS_NONE for any: a
 * wait for a semaphore, or a host function. Otherwise the hold is unexplained. */
gs_hold_cause gs_hold_queued(const gs_model *model, uint32_t call, uint32_t stream);

/* What held up an operation that was ready to start at `ready`, and started much later. */
gs_hold_cause gs_hold_of_op(const gs_model *model, uint32_t index, int64_t ready);

#endif
