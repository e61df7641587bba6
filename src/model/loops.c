/* Puts the threads' loops together and picks the main one. */
#include "model/loops/infer.h"
#include "model/loops/marked.h"

#include <stdlib.h>

/* Of the host time around a call outside all loops, no more than this is taken for work with the
 * GPU; the rest is start-up and tear-down. */
#define LONGEST_LOOSE_CALL (100 * GS_US)

static bool is_outermost(const gs_loop *loop)
{
    return loop->iterations.count && loop->parent == GS_NONE;
}

/* Empties a loop and those inside it; `compact` removes them. */
static void discard(gs_loops *loops, size_t index)
{
    gs_loop_free(&loops->list.at[index]);
    for (size_t i = index + 1; i < loops->list.count; i++) {
        gs_loop *loop = &loops->list.at[i];
        if (loop->iterations.count && loop->parent != GS_NONE &&
            !loops->list.at[loop->parent].iterations.count)
            gs_loop_free(loop);
    }
}

/* `steps` takes the place of the thread's inferred loops in its time. Those that wait for the GPU
 * several times in each step stay, inside it. */
static void adopt(gs_loops *loops, gs_loop steps)
{
    size_t inferred = loops->list.count;
    GS_PUSH(loops->list, steps);
    for (size_t i = 0; i < inferred; i++) {
        gs_loop *loop = &loops->list.at[i];
        if (!loop->iterations.count || loop->thread != steps.thread ||
            !gs_overlap(loop->span, steps.span))
            continue;
        const gs_iteration *typical = &loop->iterations.at[loop->typical];
        if (loop->iterations.count < 3 * steps.iterations.count ||
            typical->latency > typical->period)
            gs_loop_free(loop);
        else if (loop->parent == GS_NONE || !loops->list.at[loop->parent].iterations.count)
            loop->parent = (uint32_t)inferred;
    }
}

/* A range around each launch, say, is no step. */
static bool lies_inside_inferred(const gs_loops *loops, const gs_loop *steps)
{
    GS_EACH(loop, loops->list) {
        if (is_outermost(loop) && loop->thread == steps->thread &&
            3 * loop->iterations.count <= 2 * steps->iterations.count &&
            2 * gs_overlap(loop->span, steps->span) > steps->span.end - steps->span.start)
            return true;
    }
    return false;
}

static void discard_within(gs_loops *loops, gs_span span)
{
    for (size_t i = 0; i < loops->list.count; i++) {
        const gs_loop *loop = &loops->list.at[i];
        if (is_outermost(loop) && !loop->name &&
            2 * gs_overlap(loop->span, span) > loop->span.end - loop->span.start)
            discard(loops, i);
    }
}

static void apply_annotations(gs_loops *loops, const gs_script *scripts, const gs_model *model)
{
    gs_annotated *annotated = gs_loops_annotated(scripts, model);
    for (size_t i = 0; i < model->trace->threads.count; i++) {
        gs_annotated *steps = &annotated[i];
        size_t count = steps->loop.iterations.count;
        if (count && steps->profiler_steps)
            discard_within(loops, steps->loop.span);
        if (count >= 2 && (steps->called_steps || !lies_inside_inferred(loops, &steps->loop)))
            adopt(loops, steps->loop);
        else
            gs_loop_free(&steps->loop);
    }
    free(annotated);
}

/* A helper works while the loop's thread waits for it, in most iterations. */
static void find_helpers(gs_loop *loop, const gs_model *model)
{
    const gs_trace *trace = model->trace;
    struct turns {
        size_t count;
        const gs_iteration *latest;
    } *turns = gs_alloc(trace->threads.count, sizeof *turns);
    GS_EACH(iteration, loop->iterations) {
        uint32_t end = (uint32_t)gs_min(iteration->end_call + 1, (int64_t)trace->calls.count);
        for (uint32_t i = iteration->first_call + 1; i < end; i++) {
            if (trace->calls.at[i].thread != loop->thread || model->handover[i] == GS_NONE)
                continue;
            struct turns *of = &turns[trace->calls.at[model->handover[i]].thread];
            of->count += of->latest != iteration;
            of->latest = iteration;
        }
    }
    for (uint32_t thread = 0; thread < trace->threads.count; thread++) {
        if (thread != loop->thread && 4 * turns[thread].count >= 3 * loop->iterations.count)
            GS_PUSH(loop->helpers, thread);
    }
    free(turns);
}

static bool leads(const gs_loop *loop, const gs_loop *other)
{
    if (!loop->name != !other->name)
        return loop->name;
    return !gs_loop_has_thread(other, loop->thread) || loop->span.start < other->span.start;
}

static void join_threads(gs_loops *loops, const gs_model *model, const gs_loop *chosen)
{
    GS_EACH(loop, loops->list) {
        if (!is_outermost(loop))
            continue;
        find_helpers(loop, model);
        if (loop->helpers.count)
            gs_loop_measure(loop, model);
    }
    GS_EACH(loop, loops->list) {
        for (size_t i = 0; i < loops->list.count && loop->helpers.count; i++) {
            const gs_loop *other = &loops->list.at[i];
            if (is_outermost(other) && other != chosen && other->thread != loop->thread &&
                gs_loop_has_thread(loop, other->thread) && gs_overlap(loop->span, other->span) &&
                (loop == chosen || leads(loop, other)))
                discard(loops, i);
        }
    }
}

/* The kernels of a typical iteration, to recognise one body in two loops; 0 with none. */
static uint64_t hash_launches(const gs_loop *loop, const gs_trace *trace)
{
    const gs_iteration *typical = &loop->iterations.at[loop->typical];
    uint64_t hash = 0;
    for (uint32_t i = typical->first_call; i < typical->end_call; i++) {
        const gs_call *call = &trace->calls.at[i];
        gs_api_class class = gs_call_api(trace, call)->class;
        if (!gs_loop_has_thread(loop, call->thread) ||
            (class != GS_API_LAUNCH && class != GS_API_GRAPH_LAUNCH))
            continue;
        hash += gs_hash_text(
            1, call->op == GS_NONE ? "" : gs_op_shape(trace, &trace->ops.at[call->op])->name);
    }
    return hash;
}

static bool warms_up_for(const gs_loop *loop, const gs_loop *later, const gs_trace *trace)
{
    if (loop->thread != later->thread || loop->span.start >= later->span.start ||
        loop->iterations.count > later->iterations.count)
        return false;
    uint64_t launches = hash_launches(loop, trace);
    return launches && launches == hash_launches(later, trace);
}

static void discard_warm_up_loops(gs_loops *loops, const gs_trace *trace)
{
    for (size_t i = 0; i < loops->list.count; i++) {
        GS_EACH(later, loops->list) {
            const gs_loop *loop = &loops->list.at[i];
            if (is_outermost(loop) && is_outermost(later) && !loop->name &&
                warms_up_for(loop, later, trace))
                discard(loops, i);
        }
    }
}

/* Its warm-up counts as usual iterations do. */
static int64_t steady_time(const gs_loop *loop)
{
    return loop->span.end - loop->iterations.at[loop->warm_up].start +
           (int64_t)loop->warm_up *
               gs_min(loop->iterations.at[loop->typical].period, loop->iterations.at[0].period);
}

static int64_t gpu_time(const gs_loop *loop)
{
    int64_t sum = 0;
    GS_EACH(iteration, loop->iterations)
        sum = gs_min(sum + iteration->gpu_time, GS_TIME_LIMIT);
    return sum;
}

/* Of loops that run side by side, the one that gives the GPU most to do. */
static gs_loop *find_longest(const gs_loops *loops)
{
    gs_loop *best = NULL;
    GS_EACH(loop, loops->list) {
        if (is_outermost(loop) && (!best || steady_time(loop) > steady_time(best)))
            best = loop;
    }
    const gs_loop *longest = best;
    int64_t best_rank = -1;
    GS_EACH(loop, loops->list) {
        if (!is_outermost(loop) || 2 * gs_overlap(loop->span, longest->span) < steady_time(longest))
            continue;
        int64_t rank = gpu_time(loop) + (loop->name || loop->paced ? GS_TIME_LIMIT : 0);
        if (rank > best_rank) {
            best = loop;
            best_rank = rank;
        }
    }
    return best;
}

/* The time outside the loop in which the program works with the GPU. */
static int64_t time_elsewhere(const gs_loops *loops, const gs_loop *main_loop,
                              const gs_script *script)
{
    const gs_model *model = script->model;
    gs_spans spans = {0};
    GS_EACH(loop, loops->list) {
        if (is_outermost(loop))
            GS_PUSH(spans, (gs_span){loop->iterations.at[loop->warm_up].start, loop->span.end});
    }
    for (uint32_t i = model->first_op; i < model->end_op; i++) {
        const gs_op *op = &model->trace->ops.at[i];
        if (op->start < main_loop->span.start || op->end > main_loop->span.end)
            GS_PUSH(spans, (gs_span){op->start, op->end});
    }
    for (uint32_t i = 0; i + 1 < script->steps.count; i++) {
        int64_t start = gs_script_call(script, i)->start;
        int64_t next = gs_script_call(script, i + 1)->start;
        if (gs_script_token(script, i)->launch &&
            (start < main_loop->span.start || start > main_loop->span.end))
            GS_PUSH(spans, (gs_span){start, gs_min(next, start + LONGEST_LOOSE_CALL)});
    }
    gs_spans_merge(&spans);
    int64_t time =
        gs_spans_overlap(&spans, model->window) - gs_spans_overlap(&spans, main_loop->span);
    free(spans.at);
    return time;
}

/* A handful of copies in a row loads the inputs of the kernels that follow. */
static void discard_loading(gs_loops *loops, const gs_script *scripts)
{
    for (size_t i = 0; i < loops->list.count; i++) {
        const gs_loop *loop = &loops->list.at[i];
        if (!is_outermost(loop) || loop->name)
            continue;
        const gs_script *script = &scripts[loop->thread];
        bool thread_launches = false;
        GS_EACH(token, script->tokens)
            thread_launches |= token->launch;
        if (thread_launches && !hash_launches(loop, script->model->trace) &&
            (int64_t)loop->iterations.count / 4 < script->model->settings->min_iterations)
            discard(loops, i);
    }
}

/* Repetitions in start-up and tear-down, or in what is left of an iteration that was cut off. */
static void discard_trifles(gs_loops *loops, const gs_loop *main_loop)
{
    for (size_t i = 0; i < loops->list.count; i++) {
        const gs_loop *loop = &loops->list.at[i];
        if (is_outermost(loop) && loop->thread == main_loop->thread &&
            steady_time(loop) < steady_time(main_loop) / 20)
            discard(loops, i);
    }
}

static const gs_loop *choose_main(gs_loops *loops, const gs_script *scripts, const gs_trace *trace)
{
    discard_warm_up_loops(loops, trace);
    discard_loading(loops, scripts);
    const gs_loop *loop = find_longest(loops);
    if (!loop ||
        (!loop->name && steady_time(loop) < time_elsewhere(loops, loop, &scripts[loop->thread])))
        return NULL;
    discard_trifles(loops, loop);
    return loop;
}

/* Removes the emptied loops and brings `main_loop` to the front. */
static void compact(gs_loops *loops, const gs_loop *main_loop)
{
    gs_loop *old = loops->list.at;
    size_t count = loops->list.count;
    uint32_t *moved = gs_alloc(count, sizeof *moved);
    *loops = (gs_loops){.has_main = main_loop != NULL};
    if (main_loop)
        GS_PUSH(loops->list, *main_loop);
    for (size_t i = 0; i < count; i++) {
        if (&old[i] == main_loop)
            continue;
        moved[i] = old[i].iterations.count ? (uint32_t)loops->list.count : GS_NONE;
        if (old[i].iterations.count)
            GS_PUSH(loops->list, old[i]);
    }
    GS_EACH(loop, loops->list) {
        if (loop->parent != GS_NONE)
            loop->parent = moved[loop->parent];
    }
    free(moved);
    free(old);
}

static int assemble(gs_loops *loops, const gs_script *scripts, const gs_model *model,
                    gs_error *error)
{
    gs_loop chosen = {0};
    if (model->settings->loop && gs_loop_of_spec(&chosen, scripts, model, error) < 0)
        return -1;
    for (size_t i = 0; i < model->trace->threads.count; i++)
        gs_loops_infer(loops, &scripts[i]);
    if (model->settings->loop)
        adopt(loops, chosen);
    else
        apply_annotations(loops, scripts, model);

    const gs_loop *main_loop =
        model->settings->loop ? &loops->list.at[loops->list.count - 1] : NULL;
    if (model->trace->threads.count > 1)
        join_threads(loops, model, main_loop);
    compact(loops, main_loop ? main_loop : choose_main(loops, scripts, model->trace));
    return 0;
}

int gs_loops_find(gs_loops *loops, const gs_model *model, gs_error *error)
{
    *loops = (gs_loops){0};
    gs_script *scripts = gs_scripts_build(model);
    int result = assemble(loops, scripts, model, error);
    gs_scripts_free(scripts, model->trace->threads.count);
    return result;
}

void gs_loops_free(gs_loops *loops)
{
    GS_EACH(loop, loops->list)
        gs_loop_free(loop);
    free(loops->list.at);
    *loops = (gs_loops){0};
}
