/* The engine runs its steps in the reverse of the order in which their operations ran. So the steps
 * of a pass, read backwards, are a subsequence of the operations before it, of which many need no
 * gradient. Matching each step as early as can be, and as late, bounds where its operation lies. It
 * is tied only if all of its kind between those bounds stand at one line.
 *
 * That stays true if steps are left out or taken for one, or if an operation is taken for two. So
 * each doubt about where one ends is settled that way. */
#include "model/autograd/forward.h"

#include "model/operators.h"
#include "model/thresholds.h"
#include "trace/api.h"
#include "trace/autograd.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

/* The kind of an operation whose stack ends before it says which. */
#define ANY_KIND 0

typedef struct {
    uint32_t kind, stack, line;
    uint32_t changes; /* of line among those of its kind, up to here */
    uint32_t unknown; /* operations of any kind before it */
} operation;

typedef struct {
    uint32_t kind;
    uint32_t first, end;       /* calls */
    uint32_t earliest, latest; /* operations */
} step;

/* What one pass knows of a kind. */
typedef struct {
    uint32_t pass; /* plus 1; the rest is stale in any other */
    uint32_t latest;
    bool is_engines; /* an earlier pass ran it, maybe for a gradient of that gradient */
} kind_state;

typedef struct {
    const gs_autograd *engine;
    uint32_t *kind_of_frame;
    gs_map kind_numbers;
    GS_LIST(kind_state) kinds;
    uint32_t pass; /* plus 1 */
    GS_LIST(operation) operations;
    GS_LIST(step) steps;
    gs_indexes met; /* the frames that the last operation or step has been at */
} matcher;

/* Equal for aten::_log_softmax and LogSoftmaxBackward0, and aten::nll_loss_forward and
 * NllLossBackward0. */
static uint64_t hash_kind(const char *name, const char *ending)
{
    const char *end = strstr(name, ending);
    uint64_t hash = 1;
    for (; *name && name != end; name++)
        if (*name != '_')
            hash = gs_hash_mix(hash, (uint64_t)tolower((unsigned char)*name));
    return hash;
}

static uint64_t hash_frame(const gs_trace *trace, const gs_frame *frame)
{
    for (uint32_t i = 0; i < frame->symbol_count; i++) {
        const char *function = trace->symbols.at[frame->first_symbol + i].function;
        gs_name name = gs_autograd_step(frame->kind, function);
        if (*name.text)
            return hash_kind(name.text, "Backward");
        name = gs_operator_recorded(function);
        if (*name.text)
            return hash_kind(name.text + strlen("aten::"), "_forward");
    }
    return 0;
}

static uint32_t number_kind(matcher *m, uint64_t hash)
{
    uint32_t kind = gs_map_number(&m->kind_numbers, hash);
    if (kind == m->kinds.count)
        GS_PUSH(m->kinds, (kind_state){0});
    return kind;
}

static uint32_t kind_of(matcher *m, uint32_t frame)
{
    const gs_trace *trace = m->engine->trace;
    if (frame == GS_NONE)
        return ANY_KIND;
    if (m->kind_of_frame[frame] == GS_NONE)
        m->kind_of_frame[frame] = number_kind(m, hash_frame(trace, &trace->frames.at[frame]));
    return m->kind_of_frame[frame];
}

static kind_state *state_of(matcher *m, uint32_t kind)
{
    if (m->kinds.at[kind].pass != m->pass)
        m->kinds.at[kind] = (kind_state){m->pass, GS_NONE};
    return &m->kinds.at[kind];
}

/* Notes the frame, and says whether it has been met before. */
static bool meets_again(matcher *m, uint32_t frame)
{
    GS_EACH(met, m->met)
        if (*met == frame)
            return true;
    if (m->met.count < GS_FARTHEST_LOOK)
        GS_PUSH(m->met, frame);
    return false;
}

static void meet_first(matcher *m, uint32_t frame)
{
    m->met.count = 0;
    GS_PUSH(m->met, frame);
}

static void add_operation(matcher *m, const gs_engine_stack *stack, uint32_t frame)
{
    operation added = {kind_of(m, stack->operation), frame,
                       stack->python == GS_NONE ? frame : stack->python};
    kind_state *state = state_of(m, added.kind);
    if (state->latest != GS_NONE) {
        const operation *last = &m->operations.at[state->latest];
        added.changes = last->changes + (last->line != added.line);
    }
    if (m->operations.count) {
        const operation *last = &m->operations.at[m->operations.count - 1];
        added.unknown = last->unknown + (last->kind == ANY_KIND);
    }
    state->latest = (uint32_t)m->operations.count;
    GS_PUSH(m->operations, added);
}

/* Calls under one frame are one operation, until one of them comes again. */
static void gather_operations(matcher *m, const gs_pass *pass, uint32_t first)
{
    const gs_trace *trace = m->engine->trace;
    uint32_t current = GS_NONE;
    m->operations.count = 0;
    for (const gs_call *call = &trace->calls.at[first]; call < &trace->calls.at[pass->first];
         call++) {
        const gs_engine_stack *stack = gs_engine_stack_of(m->engine, call->stack);
        if (m->engine->owns_thread[call->thread] && stack->operation != GS_NONE &&
            stack->python == GS_NONE)
            state_of(m, kind_of(m, stack->operation))->is_engines = true;
        if (call->thread != pass->thread || !gs_api_issues_work(gs_call_api(trace, call)))
            continue;
        uint32_t frame = stack->operation != GS_NONE ? trace->frames.at[stack->operation].parent
                         : stack->is_whole           ? GS_NONE
                                                     : stack->python;
        if (frame != GS_NONE && (frame != current || meets_again(m, call->stack))) {
            add_operation(m, stack, frame);
            meet_first(m, call->stack);
        }
        current = frame;
    }
}

/* GS_NONE for a call that cannot be matched. One that runs Python has a line of its own. */
static uint32_t step_kind(matcher *m, const gs_call *call)
{
    const gs_engine_stack *stack = gs_engine_stack_of(m->engine, call->stack);
    if (stack->step == GS_NONE || stack->python != GS_NONE)
        return GS_NONE;
    uint32_t kind = kind_of(m, stack->step);
    const kind_state *state = state_of(m, kind);
    return state->latest == GS_NONE || state->is_engines ? GS_NONE : kind;
}

/* A step ends where work is issued from outside it, or where it comes back to a part that it had
 * left. False where several of the engine's threads share the pass, and so its order. */
static bool gather_steps(matcher *m, const gs_pass *pass)
{
    const gs_trace *trace = m->engine->trace;
    uint32_t current = GS_NONE;
    uint32_t part = GS_NONE;
    m->steps.count = 0;
    for (uint32_t i = pass->first; i < pass->end; i++) {
        const gs_call *call = &trace->calls.at[i];
        const gs_engine_stack *stack = gs_engine_stack_of(m->engine, call->stack);
        if (!m->engine->owns_thread[call->thread] || stack->python != GS_NONE)
            continue;
        if (call->thread != trace->calls.at[pass->first].thread)
            return false;
        uint32_t kind = step_kind(m, call);
        if (kind == GS_NONE) {
            current = stack->is_worker ? GS_NONE : current;
            continue;
        }
        bool moves = stack->part != GS_NONE && stack->part != part;
        if (kind != current || (moves && meets_again(m, stack->part))) {
            GS_PUSH(m->steps, (step){kind, i});
            meet_first(m, stack->part);
        }
        m->steps.at[m->steps.count - 1].end = i + 1;
        current = kind;
        part = moves ? stack->part : part;
    }
    return true;
}

static bool fits(const matcher *m, size_t index, const step *wanted)
{
    return m->operations.at[index].kind == wanted->kind || m->operations.at[index].kind == ANY_KIND;
}

/* False if the steps are no subsequence: some are of operations that the trace does not show. */
static bool find_bounds(matcher *m)
{
    size_t next = 0;
    for (size_t i = m->steps.count; i-- > 0; next++) {
        while (next < m->operations.count && !fits(m, next, &m->steps.at[i]))
            next++;
        if (next == m->operations.count)
            return false;
        m->steps.at[i].earliest = (uint32_t)next;
    }
    next = m->operations.count;
    GS_EACH(each, m->steps) {
        while (!fits(m, --next, each))
            continue;
        each->latest = (uint32_t)next;
    }
    return true;
}

static void tie_steps(matcher *m, uint32_t *forward)
{
    const gs_trace *trace = m->engine->trace;
    GS_EACH(each, m->steps) {
        const operation *earliest = &m->operations.at[each->earliest];
        const operation *latest = &m->operations.at[each->latest];
        if (earliest->kind != latest->kind || earliest->changes != latest->changes ||
            earliest->unknown != latest->unknown)
            continue;
        for (uint32_t i = each->first; i < each->end; i++)
            if (m->engine->owns_thread[trace->calls.at[i].thread] &&
                step_kind(m, &trace->calls.at[i]) == each->kind)
                forward[i] = earliest->stack;
    }
}

/* An operation may come before another line's pass, as a GAN's generator does. So the search goes
 * back to the last pass from this line. */
static uint32_t first_call_before(const gs_passes *passes, const gs_pass *pass)
{
    for (const gs_pass *later = pass; later > passes->at; later--)
        if ((later[-1].thread == pass->thread && later[-1].stack == pass->stack) ||
            pass - later >= GS_MANY)
            return later[-1].end;
    return 0;
}

/* A profiler's spans need no matching. Of those around a call, the innermost counts. */
static void read_spans(const gs_trace *trace, uint32_t *forward)
{
    const gs_backward_span_row *spans = trace->backward_spans.at;
    uint32_t *innermost = gs_alloc_indexes(trace->threads.count);
    uint32_t *outer = gs_alloc(trace->backward_spans.count, sizeof *outer);
    uint32_t next = 0;
    for (uint32_t i = 0; i < trace->calls.count; i++) {
        const gs_call *call = &trace->calls.at[i];
        for (; next < trace->backward_spans.count && spans[next].start_ns <= call->start; next++) {
            if (spans[next].kind != GS_BACKWARD_STEP)
                continue;
            outer[next] = innermost[spans[next].thread];
            innermost[spans[next].thread] = next;
        }
        uint32_t *open = &innermost[call->thread];
        int64_t middle =
            (call->start + call->end) / 2; /* its rounded end may lie past the span's */
        while (*open != GS_NONE && spans[*open].end_ns < middle)
            *open = outer[*open];
        if (*open != GS_NONE)
            forward[i] = (uint32_t)spans[*open].stack;
    }
    free(innermost);
    free(outer);
}

uint32_t *gs_forward_find(const gs_autograd *engine, const gs_passes *passes)
{
    uint32_t *forward = gs_alloc_indexes(engine->trace->calls.count);
    if (engine->trace->backward_spans.count) {
        read_spans(engine->trace, forward);
        return forward;
    }
    matcher m = {engine, gs_alloc_indexes(engine->trace->frames.count)};
    number_kind(&m, 0);
    GS_EACH(pass, *passes) {
        m.pass++;
        gather_operations(&m, pass, first_call_before(passes, pass));
        if (gather_steps(&m, pass) && find_bounds(&m))
            tie_steps(&m, forward);
    }
    free(m.kind_of_frame);
    gs_map_free(&m.kind_numbers);
    free(m.kinds.at);
    free(m.operations.at);
    free(m.steps.at);
    free(m.met.at);
    return forward;
}
