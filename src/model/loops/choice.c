#include "model/loops/choice.h"

#include <stdlib.h>

/* Of the host time around a call outside all loops, no more than this is taken for work with the
 * GPU; the rest is start-up and tear-down. */
#define LONGEST_LOOSE_CALL (100 * GS_US)
enum {
    MOST_LAYERS = 128
};

void gs_loops_discard(gs_loops *loops, size_t index)
{
    gs_loop_free(&loops->list.at[index]);
    for (size_t i = index + 1; i < loops->list.count; i++) {
        gs_loop *loop = &loops->list.at[i];
        if (loop->iterations.count && loop->parent != GS_NONE &&
            !loops->list.at[loop->parent].iterations.count)
            gs_loop_free(loop);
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
            if (gs_loop_is_outermost(loop) && gs_loop_is_outermost(later) && !loop->name &&
                warms_up_for(loop, later, trace))
                gs_loops_discard(loops, i);
        }
    }
}

/* Its warm-up counts as usual iterations do. */
static int64_t steady_time(const gs_loop *loop)
{
    return loop->steady.end - loop->steady.start +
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

static bool keeps_beat(const gs_loop *loop)
{
    int64_t period = loop->iterations.at[loop->typical].period;
    size_t on_time = 0;
    GS_EACH(iteration, loop->iterations)
        on_time += llabs(iteration->period - period) <= period / 10;
    return loop->paced && 3 * on_time >= 2 * loop->iterations.count;
}

/* Of loops that run side by side: one that launches kernels, is marked, keeps a beat or can meet
 * the deadline, and then the one that gives the GPU most to do. */
static gs_loop *find_longest(const gs_loops *loops, const gs_model *model)
{
    gs_loop *best = NULL;
    GS_EACH(loop, loops->list) {
        if (gs_loop_is_outermost(loop) && (!best || steady_time(loop) > steady_time(best)))
            best = loop;
    }
    if (!best)
        return NULL;
    const gs_loop *longest = best;
    int64_t best_rank = -1;
    GS_EACH(loop, loops->list) {
        if (!gs_loop_is_outermost(loop) ||
            2 * gs_overlap(loop->span, longest->span) < steady_time(longest))
            continue;
        bool in_time = gs_iteration_time(loop, &loop->iterations.at[loop->typical]) <
                       model->settings->deadline;
        int64_t merits = 3 * (hash_launches(loop, model->trace) != 0) + in_time +
                         (loop->name || keeps_beat(loop));
        int64_t rank = gpu_time(loop) + GS_TIME_LIMIT * merits;
        if (rank > best_rank) {
            best = loop;
            best_rank = rank;
        }
    }
    return best;
}

static double share_of_calls(const gs_loop *loop, const gs_model *model)
{
    return gs_share(loop->iterations.at[loop->iterations.count - 1].end_call -
                        loop->iterations.at[0].first_call,
                    model->end_call - model->first_call);
}

/* The time outside the loop in which the program works with the GPU. */
static int64_t time_elsewhere(const gs_loops *loops, const gs_loop *main_loop,
                              const gs_sequence *sequence)
{
    const gs_model *model = sequence->model;
    /* The earlier work that a loop's first launch waits for is the loop's own, if the window opens
     * in the middle of that loop. It is not if the loop is a small part of what the host does. */
    gs_span own = share_of_calls(main_loop, model) >= 0.5 || main_loop->warm_up ? main_loop->span
                                                                                : main_loop->steady;
    gs_spans spans = {0};
    GS_EACH(loop, loops->list) {
        if (gs_loop_is_outermost(loop))
            GS_PUSH(spans, (gs_span){loop->iterations.at[loop->warm_up].start, loop->span.end});
    }
    for (uint32_t i = model->first_op; i < model->end_op; i++) {
        const gs_op *op = &model->trace->ops.at[i];
        if (op->start < own.start || op->end > own.end)
            GS_PUSH(spans, (gs_span){op->start, op->end});
    }
    for (uint32_t i = 0; i + 1 < sequence->steps.count; i++) {
        int64_t start = gs_sequence_call(sequence, i)->start;
        int64_t next = gs_sequence_call(sequence, i + 1)->start;
        if (gs_sequence_kind(sequence, i)->launch &&
            (start < main_loop->span.start || start > main_loop->span.end))
            GS_PUSH(spans, (gs_span){start, gs_min(next, start + LONGEST_LOOSE_CALL)});
    }
    gs_spans_merge(&spans);
    int64_t time = gs_spans_overlap(
                       &spans, (gs_span){model->window.start, gs_max(model->window.end, own.end)}) -
                   gs_spans_overlap(&spans, own);
    free(spans.at);
    return time;
}

/* A handful of copies in a row loads the inputs of the kernels that follow. */
static void discard_loading(gs_loops *loops, const gs_sequence *sequences)
{
    for (size_t i = 0; i < loops->list.count; i++) {
        const gs_loop *loop = &loops->list.at[i];
        if (!gs_loop_is_outermost(loop) || loop->name)
            continue;
        const gs_sequence *sequence = &sequences[loop->thread];
        bool thread_launches = false;
        GS_EACH(token, sequence->tokens)
            thread_launches |= token->launch;
        if (thread_launches && !hash_launches(loop, sequence->model->trace) &&
            (int64_t)loop->iterations.count / 4 < sequence->model->settings->min_iterations)
            gs_loops_discard(loops, i);
    }
}

/* Repetitions in start-up and tear-down, or in what is left of an iteration that was cut off. */
static void discard_trifles(gs_loops *loops, const gs_loop *main_loop)
{
    for (size_t i = 0; i < loops->list.count; i++) {
        const gs_loop *loop = &loops->list.at[i];
        if (gs_loop_is_outermost(loop) && loop->thread == main_loop->thread &&
            steady_time(loop) < steady_time(main_loop) / 20)
            gs_loops_discard(loops, i);
    }
}

static bool waits_for_gpu(const gs_loop *loop, const gs_model *model)
{
    const gs_iteration *typical = &loop->iterations.at[loop->typical];
    for (uint32_t i = typical->first_call; i < typical->end_call; i++)
        if (model->trace->calls.at[i].thread == loop->thread &&
            (model->waits[i].kind == GS_WAIT_SYNC || model->waits[i].kind == GS_WAIT_HIDDEN))
            return true;
    return false;
}

/* One long pass through a model's layers, such as a prompt's, may outlast the many short steps that
 * follow it. Those make nearly all of the calls, and each waits for its result. */
static const gs_loop *find_steps_beside(const gs_loops *loops, const gs_loop *longest,
                                        const gs_sequence *sequences)
{
    const gs_model *model = sequences->model;
    bool layers = !longest->name && longest->iterations.count <= MOST_LAYERS &&
                  !waits_for_gpu(longest, model);
    GS_EACH(loop, loops->list) {
        if (gs_loop_is_outermost(loop) && loop->thread == longest->thread &&
            (layers || loop == longest) && share_of_calls(loop, model) >= 0.9 &&
            waits_for_gpu(loop, model) &&
            2 * steady_time(loop) >= time_elsewhere(loops, loop, &sequences[loop->thread]))
            return loop;
    }
    return NULL;
}

const gs_loop *gs_loops_choose_main(gs_loops *loops, const gs_sequence *sequences,
                                    const gs_model *model)
{
    discard_warm_up_loops(loops, model->trace);
    discard_loading(loops, sequences);
    const gs_loop *loop = find_longest(loops, model);
    const gs_loop *steps = loop ? find_steps_beside(loops, loop, sequences) : NULL;
    if (steps)
        loop = steps;
    else if (!loop || (!loop->name &&
                       steady_time(loop) < time_elsewhere(loops, loop, &sequences[loop->thread])))
        return NULL;
    discard_trifles(loops, loop);
    return loop;
}
