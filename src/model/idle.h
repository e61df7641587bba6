/* Why a device was idle, piece by piece, as it was traced. */
#ifndef GS_MODEL_IDLE_H
#define GS_MODEL_IDLE_H

#include "model/holds.h"

typedef struct {
    gs_span span;
    gs_idle_cause cause;
    uint32_t call;     /* the call that ran, or the one that the host code led up to; or GS_NONE */
    gs_hold_kind hold; /* of a dependency that is no other GPU */
} gs_idle_piece;

typedef void gs_idle_visitor(const gs_idle_piece *piece, void *context);

/* Whether the time before that call is a wait for the next frame or request. */
bool gs_idle_is_pacing(const gs_model *model, uint32_t index);

/* Visits, in order of time, pieces that exactly cover the device's idle time within `span`. */
void gs_idle_visit(const gs_model *model, uint32_t device, gs_span span, gs_idle_visitor *visit,
                   void *context);

#endif
