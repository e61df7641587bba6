#include "import/gradients.h"

#include "trace/autograd.h"
#include "util/tally.h"

#include <stdlib.h>

/* In place of an operator: more than one thread has had the number. */
#define SEVERAL (GS_NONE - 1)

void gs_gradients_add_operator(gs_gradients *gradients, gs_numbered_span span, const char *name)
{
    if (span.sequence < 0 || span.span.start > span.span.end)
        return;
    if (span.origin > 0 || *gs_autograd_step(GS_FRAME_OPERATOR, name).text)
        GS_PUSH(gradients->steps, span);
    else
        GS_PUSH(gradients->operators, span);
}

void gs_gradients_add_python(gs_gradients *gradients, int64_t thread, gs_span span,
                             const gs_frame_facts *function)
{
    if (span.start <= span.end &&
        gs_autograd_starts_pass(function->kind, function->function, function->file))
        GS_PUSH(gradients->passes,
                (gs_backward_span_row){span.start, span.end, thread, GS_BACKWARD_PASS});
}

static int outer_first(const void *a, const void *b)
{
    const gs_numbered_span *left = a;
    const gs_numbered_span *right = b;
    if (left->span.start != right->span.start)
        return GS_ORDER(left->span.start, right->span.start);
    return left->span.end != right->span.end ? GS_ORDER(right->span.end, left->span.end)
                                             : GS_ORDER(left->thread, right->thread);
}

static uint64_t key_of(int64_t number, int64_t thread)
{
    return gs_hash_mix(gs_hash_mix(0, (uint64_t)number), (uint64_t)thread);
}

/* An operator that needs no gradient shows the next number without using it up. So the number is
 * that of the last one to show it. */
typedef struct {
    gs_map on_thread; /* by number and thread */
    gs_map anywhere;  /* by number; or SEVERAL */
} owners;

static owners find_owners(const gs_gradients *gradients)
{
    owners found = {0};
    for (uint32_t i = 0; i < gradients->operators.count; i++) {
        const gs_numbered_span *span = &gradients->operators.at[i];
        uint32_t before = gs_map_get(&found.anywhere, (uint64_t)span->sequence);
        bool is_alone =
            before == GS_NONE ||
            (before != SEVERAL && gradients->operators.at[before].thread == span->thread);
        gs_map_set(&found.anywhere, (uint64_t)span->sequence, is_alone ? i : SEVERAL);
        gs_map_set(&found.on_thread, key_of(span->sequence, span->thread), i);
    }
    return found;
}

/* For each origin, an operator of its thread: the one that has most of the numbers that only one
 * has. */
static gs_map find_origins(const gs_gradients *gradients, const owners *known)
{
    gs_tally votes = {0};
    for (uint32_t i = 0; i < gradients->steps.count; i++) {
        const gs_numbered_span *step = &gradients->steps.at[i];
        uint32_t owner = gs_map_get(&known->anywhere, (uint64_t)step->sequence);
        if (step->origin > 0 && owner < SEVERAL)
            gs_tally_add(&votes, key_of(step->origin, gradients->operators.at[owner].thread), i, 1);
    }
    gs_tally_sort(&votes);
    gs_map origins = {0};
    for (size_t i = votes.entries.count; i-- > 0;) {
        const gs_numbered_span *step = &gradients->steps.at[votes.entries.at[i].first];
        gs_map_set(&origins, (uint64_t)step->origin,
                   gs_map_get(&known->anywhere, (uint64_t)step->sequence));
    }
    gs_tally_free(&votes);
    return origins;
}

/* NULL where the trace lacks it, or has two that it could be. */
static const gs_numbered_span *find_forward(const gs_gradients *gradients, const owners *known,
                                            const gs_map *origins, const gs_numbered_span *step)
{
    const gs_numbered_span *operators = gradients->operators.at;
    uint32_t owner = step->origin > 0 ? gs_map_get(origins, (uint64_t)step->origin)
                                      : gs_map_get(&known->anywhere, (uint64_t)step->sequence);
    if (owner < SEVERAL)
        owner = gs_map_get(&known->on_thread, key_of(step->sequence, operators[owner].thread));
    return owner < SEVERAL && operators[owner].span.start <= step->span.start ? &operators[owner]
                                                                              : NULL;
}

static int64_t stack_at(gs_scopes *scopes, gs_emitter *emitter, int64_t thread, int64_t time)
{
    return gs_scopes_stack(scopes, emitter, &(gs_call_row){time, time, thread});
}

void gs_gradients_emit(gs_gradients *gradients, gs_scopes *scopes, gs_emitter *emitter)
{
    GS_EACH(pass, gradients->passes) {
        pass->stack = stack_at(scopes, emitter, pass->thread, pass->start_ns);
        gs_emit(emitter, GS_TABLE_BACKWARD_SPANS, pass);
    }
    if (!gradients->steps.count)
        return;
    GS_SORT(gradients->operators, outer_first);
    GS_SORT(gradients->steps, outer_first);
    owners known = find_owners(gradients);
    gs_map origins = find_origins(gradients, &known);
    const gs_numbered_span *last = NULL;
    GS_EACH(step, gradients->steps) {
        /* The engine's span and the step's own have one number. */
        bool repeats = last && last->thread == step->thread && last->sequence == step->sequence &&
                       last->origin == step->origin && last->span.end >= step->span.end;
        const gs_numbered_span *forward = find_forward(gradients, &known, &origins, step);
        if (repeats || !forward)
            continue;
        last = step;
        gs_backward_span_row row = {
            step->span.start, step->span.end, step->thread, GS_BACKWARD_STEP,
            stack_at(scopes, emitter, forward->thread, forward->span.start)};
        gs_emit(emitter, GS_TABLE_BACKWARD_SPANS, &row);
    }
    gs_map_free(&origins);
    gs_map_free(&known.on_thread);
    gs_map_free(&known.anywhere);
}

void gs_gradients_free(gs_gradients *gradients)
{
    free(gradients->operators.at);
    free(gradients->steps.at);
    free(gradients->passes.at);
}
