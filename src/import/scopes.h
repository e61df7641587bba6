/* Call stacks from spans: the operators and Python functions that were open around a call. */
#ifndef GS_IMPORT_SCOPES_H
#define GS_IMPORT_SCOPES_H

#include "import/emitter.h"
#include "util/arena.h"

/* Start it zeroed. Add every span before asking for a stack. */
typedef struct {
    GS_LIST(struct gs_scope) spans;
    GS_LIST(gs_frame_facts) labels;
    gs_map label_numbers, thread_numbers;
    gs_arena arena;
    bool nested;
} gs_scopes;

void gs_scopes_add_operator(gs_scopes *scopes, int64_t thread, gs_span span, const char *name);
/* Takes "file.py(12): function", and returns its facts, which last until the next span is added.
 * NULL for any other label, of which "nn.Module: Linear_0" names the class of a `forward` in it. */
const gs_frame_facts *gs_scopes_add_python(gs_scopes *scopes, int64_t thread, gs_span span,
                                           const char *label);
/* The innermost frame around the call, or 0. Only frames that are asked for are emitted. */
int64_t gs_scopes_stack(gs_scopes *scopes, gs_emitter *emitter, const gs_call_row *call);
void gs_scopes_free(gs_scopes *scopes);

#endif
