/* Which thread the autograd engine works for, and where that waits in backward(). */
#ifndef GS_MODEL_AUTOGRAD_PASSES_H
#define GS_MODEL_AUTOGRAD_PASSES_H

#include "model/autograd/engine.h"

/* Calls that the engine's threads make while another stands still; other threads' lie between. */
typedef struct {
    uint32_t first, end;
    uint32_t thread, stack; /* as in gs_backward */
} gs_pass;

typedef GS_LIST(gs_pass) gs_passes;

/* In order. Each call of the engine's threads is in one. The caller frees them. */
gs_passes gs_passes_find(const gs_autograd *engine);

#endif
