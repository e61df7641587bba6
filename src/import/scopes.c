#include "import/scopes.h"

#include "trace/limits.h"
#include "util/text.h"

#include <stdlib.h>
#include <string.h>

struct gs_scope {
    gs_span span;
    uint32_t thread, label;
    uint32_t parent;
    uint32_t frame; /* 0 until it has been emitted */
};

static void add_span(gs_scopes *scopes, int64_t thread, gs_span span, uint32_t label)
{
    uint32_t number = gs_map_number(&scopes->thread_numbers, (uint64_t)thread);
    if (span.start <= span.end)
        GS_PUSH(scopes->spans, (struct gs_scope){span, number, label, GS_NONE, 0});
}

void gs_scopes_add_operator(gs_scopes *scopes, int64_t thread, gs_span span, const char *name)
{
    uint32_t label = gs_map_number(&scopes->label_numbers, gs_hash_text(GS_FRAME_OPERATOR, name));
    if (label == scopes->labels.count)
        GS_PUSH(scopes->labels, (gs_frame_facts){.kind = GS_FRAME_OPERATOR,
                                                 .function = gs_arena_copy(&scopes->arena, name)});
    add_span(scopes, thread, span, label);
}

/* A module's span is no frame: its label has a scope, and no function. The number after the class
 * tells its instances apart. */
static void add_module(gs_scopes *scopes, int64_t thread, gs_span span, const char *instance)
{
    const char *end = strrchr(instance, '_');
    size_t length = end ? (size_t)(end - instance) : strlen(instance);
    uint32_t label =
        gs_map_number(&scopes->label_numbers, gs_hash_bytes(GS_FRAME_NATIVE, instance, length));
    if (label == scopes->labels.count)
        GS_PUSH(scopes->labels, (gs_frame_facts){.scope = gs_arena_print(&scopes->arena, "%.*s",
                                                                         (int)length, instance)});
    add_span(scopes, thread, span, label);
}

const gs_frame_facts *gs_scopes_add_python(gs_scopes *scopes, int64_t thread, gs_span span,
                                           const char *label)
{
    static const char module[] = "nn.Module: ";
    const char *close = strstr(label, "): ");
    const char *open = close ? memrchr(label, '(', (size_t)(close - label)) : NULL;
    if (!open) {
        if (gs_text_starts_with(label, module))
            add_module(scopes, thread, span, label + sizeof module - 1);
        return NULL;
    }
    uint32_t number = gs_map_number(&scopes->label_numbers, gs_hash_text(GS_FRAME_PYTHON, label));
    if (number == scopes->labels.count) {
        gs_frame_facts facts = {
            .kind = GS_FRAME_PYTHON,
            .function = gs_arena_copy(&scopes->arena, close + strlen("): ")),
            .file = gs_arena_print(&scopes->arena, "%.*s", (int)(open - label), label),
            .line = strtoll(open + 1, NULL, 10),
        };
        GS_PUSH(scopes->labels, facts);
    }
    add_span(scopes, thread, span, number);
    return &scopes->labels.at[number];
}

static int outer_first(const void *a, const void *b, void *context)
{
    const struct gs_scope *left = a;
    const struct gs_scope *right = b;
    if (left->thread != right->thread)
        return GS_ORDER(left->thread, right->thread);
    if (left->span.start != right->span.start)
        return GS_ORDER(left->span.start, right->span.start);
    if (left->span.end != right->span.end)
        return GS_ORDER(right->span.end, left->span.end);
    const gs_frame_facts *labels = context;
    if (labels[left->label].kind != labels[right->label].kind)
        return GS_ORDER(labels[left->label].kind, labels[right->label].kind);
    return GS_ORDER(left->label, right->label);
}

static void nest(gs_scopes *scopes)
{
    struct gs_scope *spans = scopes->spans.at;
    qsort_r(spans, scopes->spans.count, sizeof *spans, outer_first, scopes->labels.at);
    uint32_t open[GS_MAX_STACK_DEPTH];
    size_t depth = 0;
    for (uint32_t i = 0; i < scopes->spans.count; i++) {
        while (depth && (spans[open[depth - 1]].thread != spans[i].thread ||
                         spans[open[depth - 1]].span.end <= spans[i].span.start))
            depth--;
        if (depth == GS_MAX_STACK_DEPTH)
            depth--;
        spans[i].parent = depth ? open[depth - 1] : GS_NONE;
        open[depth++] = i;
    }
    scopes->nested = true;
}

/* Rounded times can put a call's end just past its scope's, so its middle decides. */
static uint32_t find_innermost(const gs_scopes *scopes, uint32_t thread, const gs_call_row *call)
{
    const struct gs_scope *spans = scopes->spans.at;
    size_t low = 0;
    for (size_t high = scopes->spans.count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (spans[middle].thread < thread ||
            (spans[middle].thread == thread && spans[middle].span.start <= call->start_ns))
            low = middle + 1;
        else
            high = middle;
    }
    uint32_t found = low && spans[low - 1].thread == thread ? (uint32_t)low - 1 : GS_NONE;
    while (found != GS_NONE && spans[found].span.end < call->start_ns / 2 + call->end_ns / 2)
        found = spans[found].parent;
    return found;
}

static bool is_forward(const gs_frame_facts *label)
{
    return label->kind == GS_FRAME_PYTHON && strcmp(label->function, "forward") == 0;
}

/* A `forward` that another one calls directly is not known to be the same module's. */
static const char *class_of(const gs_scopes *scopes, const struct gs_scope *scope)
{
    if (!is_forward(&scopes->labels.at[scope->label]))
        return NULL;
    while (scope->parent != GS_NONE) {
        scope = &scopes->spans.at[scope->parent];
        const gs_frame_facts *label = &scopes->labels.at[scope->label];
        if (label->scope || is_forward(label))
            return label->scope;
    }
    return NULL;
}

int64_t gs_scopes_stack(gs_scopes *scopes, gs_emitter *emitter, const gs_call_row *call)
{
    if (!scopes->spans.count)
        return 0;
    if (!scopes->nested)
        nest(scopes);
    struct gs_scope *spans = scopes->spans.at;
    uint32_t thread = gs_map_get(&scopes->thread_numbers, (uint64_t)call->thread);
    uint32_t unsent[GS_MAX_STACK_DEPTH];
    size_t count = 0;
    uint32_t at = find_innermost(scopes, thread, call);
    for (; at != GS_NONE && !spans[at].frame; at = spans[at].parent)
        unsent[count++] = at;
    int64_t frame = at == GS_NONE ? 0 : spans[at].frame;
    while (count) {
        struct gs_scope *scope = &spans[unsent[--count]];
        gs_frame_facts facts = scopes->labels.at[scope->label];
        facts.scope = class_of(scopes, scope);
        if (facts.function)
            frame = gs_emit_frame(emitter, frame, &facts);
        scope->frame = (uint32_t)frame;
    }
    return frame;
}

void gs_scopes_free(gs_scopes *scopes)
{
    free(scopes->spans.at);
    free(scopes->labels.at);
    gs_map_free(&scopes->label_numbers);
    gs_map_free(&scopes->thread_numbers);
    gs_arena_free(&scopes->arena);
}
