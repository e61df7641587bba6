#include "model/autograd/engine.h"

#include "model/operators.h"
#include "model/thresholds.h"
#include "trace/autograd.h"
#include "util/text.h"

#include <stdlib.h>

/* What a function is. */
enum {
    STARTS_PASS = 1,
    STEP = 2,
    DISPATCH = 4,
    RECORDS = 8,
    BINDING = 16,
    THREAD_START = 32,
};

static uint32_t classify(gs_frame_kind kind, const gs_symbol *symbol)
{
    const char *function = symbol->function;
    uint32_t roles = gs_autograd_starts_pass(kind, function, symbol->file) ? STARTS_PASS : 0;
    roles |= *gs_autograd_step(kind, function).text ? STEP : 0;
    if (kind != GS_FRAME_NATIVE)
        return roles;
    roles |= *gs_operator_dispatched(function).text ? DISPATCH : 0;
    roles |= *gs_operator_recorded(function).text ? RECORDS : 0;
    roles |= gs_text_matches("*torch::autograd::THPVariable* _Py* Py[A-Z]* main", function)
                 ? BINDING
                 : 0;
    roles |=
        gs_text_matches("torch::autograd::*Engine::*thread_init*", function) ? THREAD_START : 0;
    return roles;
}

/* Equal texts share a pointer, so each is read once. */
static uint32_t roles_of(gs_map *known, const gs_trace *trace, const gs_frame *frame)
{
    uint32_t all = 0;
    for (uint32_t i = 0; i < frame->symbol_count; i++) {
        const gs_symbol *symbol = &trace->symbols.at[frame->first_symbol + i];
        uint64_t key = gs_hash_mix(gs_hash_mix(frame->kind, (uintptr_t)symbol->function),
                                   (uintptr_t)symbol->file);
        uint32_t roles = gs_map_get(known, key);
        if (roles == GS_NONE)
            gs_map_set(known, key, roles = classify(frame->kind, symbol));
        all |= roles;
    }
    return all;
}

static gs_engine_stack extend(gs_engine_stack stack, const gs_frame *frame, uint32_t index,
                              uint32_t roles)
{
    if (roles & STARTS_PASS && stack.caller == GS_NONE)
        stack.caller = frame->parent == GS_NONE ? index : frame->parent;
    if (roles & STEP) {
        stack.step = index;
        stack.part = GS_NONE;
    }
    if (roles & DISPATCH && stack.step != GS_NONE && stack.part == GS_NONE)
        stack.part = index;
    if (roles & RECORDS && stack.operation == GS_NONE)
        stack.operation = index;
    if (frame->kind == GS_FRAME_PYTHON)
        stack.python = index;
    stack.is_whole |= (roles & BINDING) != 0;
    stack.is_worker |= (roles & THREAD_START) != 0;
    return stack;
}

/* Whether any frame is the engine's. */
static bool read_frames(gs_autograd *engine)
{
    const gs_trace *trace = engine->trace;
    gs_map known = {0};
    uint32_t all = 0;
    engine->stacks = gs_alloc(trace->frames.count, sizeof *engine->stacks);
    for (uint32_t i = 0; i < trace->frames.count; i++) {
        const gs_frame *frame = &trace->frames.at[i];
        uint32_t roles = roles_of(&known, trace, frame);
        engine->stacks[i] = extend(*gs_engine_stack_of(engine, frame->parent), frame, i, roles);
        all |= roles;
    }
    gs_map_free(&known);
    return all & (STEP | THREAD_START);
}

/* A profiler's operators do not show how a thread began. One that runs its passes itself makes the
 * calls of their forward halves too, which are a third of all. */
static void find_unnamed_threads(gs_autograd *engine)
{
    const gs_trace *trace = engine->trace;
    struct {
        int64_t in_steps, all;
        bool starts_passes;
    } *threads = gs_alloc(trace->threads.count, sizeof *threads);
    GS_EACH(call, trace->calls) {
        const gs_engine_stack *stack = gs_engine_stack_of(engine, call->stack);
        engine->owns_thread[call->thread] |= stack->is_worker;
        threads[call->thread].all += call->stack != GS_NONE;
        threads[call->thread].in_steps += stack->step != GS_NONE;
        threads[call->thread].starts_passes |= stack->caller != GS_NONE && stack->step == GS_NONE;
    }
    for (size_t i = 0; i < trace->threads.count; i++)
        engine->owns_thread[i] |= !threads[i].starts_passes &&
                                  gs_exceeds(threads[i].in_steps, GS_USUALLY, threads[i].all);
    free(threads);
}

bool gs_autograd_find(gs_autograd *engine, const gs_trace *trace)
{
    *engine = (gs_autograd){trace, .owns_thread = gs_alloc(trace->threads.count, sizeof(bool))};
    bool found = read_frames(engine) || trace->backward_spans.count;
    if (found)
        find_unnamed_threads(engine);
    for (size_t i = 0; i < trace->threads.count; i++) {
        engine->owns_thread[i] |= gs_text_starts_with(trace->threads.at[i].name, "pt_autograd_");
        found |= engine->owns_thread[i];
    }
    return found;
}

void gs_autograd_free(gs_autograd *engine)
{
    free(engine->stacks);
    free(engine->owns_thread);
}
