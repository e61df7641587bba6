/* PyTorch's backward passes, from a profiler's spans. A step bears the sequence number that its
 * forward operator had. */
#ifndef GS_IMPORT_GRADIENTS_H
#define GS_IMPORT_GRADIENTS_H

#include "import/scopes.h"

/* An operator or a backward step. */
typedef struct {
    gs_span span;
    int64_t thread;
    int64_t sequence; /* each thread counts by itself; negative for none */
    int64_t origin;   /* of a step: the profiler's own number for the forward thread, or 0 */
} gs_numbered_span;

/* Start it zeroed. */
typedef struct {
    GS_LIST(gs_numbered_span) operators, steps;
    GS_LIST(gs_backward_span_row) passes;
} gs_gradients;

void gs_gradients_add_operator(gs_gradients *gradients, gs_numbered_span span, const char *name);
/* Keeps it if the function is backward() or its like. */
void gs_gradients_add_python(gs_gradients *gradients, int64_t thread, gs_span span,
                             const gs_frame_facts *function);
/* Once `scopes` has every span. */
void gs_gradients_emit(gs_gradients *gradients, gs_scopes *scopes, gs_emitter *emitter);
void gs_gradients_free(gs_gradients *gradients);

#endif
