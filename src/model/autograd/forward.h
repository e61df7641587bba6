/* The forward operation that each step of a backward pass is the gradient of. */
#ifndef GS_MODEL_AUTOGRAD_FORWARD_H
#define GS_MODEL_AUTOGRAD_FORWARD_H

#include "model/autograd/passes.h"

/* For each call that operation's stack, or GS_NONE. The caller frees them. */
uint32_t *gs_forward_find(const gs_autograd *engine, const gs_passes *passes);

#endif
