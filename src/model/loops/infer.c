#include "model/loops/infer.h"

#include "model/loops/rhythm.h"

#include <stdlib.h>
#include <string.h>

/* Each search reads its whole stretch, so their number is bounded. */
#define MOST_SEARCHES 24
#define MOST_LAYERS 128
#define MOST_STAGES 64

typedef GS_LIST(gs_level) gs_levels;

static uint32_t least_iterations(const gs_sequence *sequence)
{
    return (uint32_t)gs_clamp(sequence->model->settings->min_iterations, 2, INT32_MAX);
}

static gs_loop measured_loop(const gs_sequence *sequence, const gs_stretches *iterations)
{
    gs_loop loop = gs_loop_of_stretches(sequence, iterations);
    gs_loop_measure(&loop, sequence->model);
    return loop;
}

/* Frames that keep a pace or are what the deadline is about are the steps, whatever is around. */
static bool is_real_time(const gs_level *level)
{
    gs_stretches iterations = gs_level_cut(level, true, GS_NONE);
    iterations.count = (size_t)gs_min((int64_t)iterations.count, 4096);
    gs_loop loop = measured_loop(level->sequence, &iterations);
    int64_t deadline = level->sequence->model->settings->deadline;
    bool fits = false;
    if (loop.iterations.count >= least_iterations(level->sequence)) {
        int64_t period = loop.iterations.at[loop.typical].period;
        fits = loop.paced || (level->closed && period <= deadline && 3 * period > deadline);
    }
    free(iterations.at);
    gs_loop_free(&loop);
    return fits;
}

/* From the innermost repetition outwards. */
static gs_levels climb(const gs_sequence *sequence, gs_stretch stretch, uint32_t token)
{
    gs_levels levels = {0};
    GS_PUSH(levels, gs_level_of_token(sequence, stretch, token));
    for (;;) {
        const gs_level *top = &levels.at[levels.count - 1];
        token = gs_level_outer_token(top, least_iterations(sequence));
        if (token == GS_NONE || (top->own_share < 0.35 && is_real_time(top)))
            return levels;
        gs_level outer = gs_level_outer(top, token);
        if (outer.marks.count >= top->marks.count) {
            gs_level_free(&outer);
            return levels;
        }
        GS_PUSH(levels, outer);
    }
}

static void climb_by_rhythm(gs_levels *levels)
{
    const gs_level *top = &levels->at[levels->count - 1];
    if (!top->sequence->framework || top->closed || levels->count > 1)
        return;
    gs_indexes marks = gs_level_rhythm(top);
    if (marks.count) {
        gs_level outer = gs_level_of_marks(top, marks);
        GS_PUSH(*levels, outer);
    }
}

/* Several different kernels, each behind the same copy, are a pipeline that runs once. */
static bool launches_recur(const gs_level *level, gs_stretch extent)
{
    int64_t balance = 0;
    for (uint32_t i = extent.first; i < extent.end; i++) {
        if (gs_sequence_kind(level->sequence, i)->launch)
            balance += gs_level_spread(level, i)->segments > 1 ? 1 : -1;
    }
    return balance >= 0;
}

/* A `for` over the stages of a pipeline that runs once: it never waits, and each stage has a stream
 * of its own, or memory that it keeps. */
static bool are_stages(const gs_level *level)
{
    const gs_sequence *sequence = level->sequence;
    const gs_trace *trace = sequence->model->trace;
    if (level->closed || level->marks.count > MOST_STAGES)
        return false;
    int kept = 0;
    for (size_t i = 0; i < sequence->tokens.count; i++) {
        gs_api_class class =
            gs_call_api(trace, &trace->calls.at[sequence->tokens.at[i].call])->class;
        if (gs_level_has_member(level, &level->spread[i]))
            kept += (class == GS_API_ALLOCATE) - (class == GS_API_FREE);
    }
    gs_map streams = {0};
    GS_EACH(mark, level->marks) {
        uint32_t op = gs_sequence_call(sequence, *mark)->op;
        gs_map_number(&streams, op == GS_NONE ? 0 : trace->ops.at[op].stream);
    }
    bool own_streams = 3 * streams.count > 2 * level->marks.count;
    gs_map_free(&streams);
    return own_streams || (kept > 0 && level->marks.count <= MOST_STAGES / 4);
}

/* The nearest launch from a step on, with no wait before it; or GS_NONE. */
static uint32_t adjoining_launch(const gs_sequence *sequence, uint32_t step, int direction)
{
    for (; step < sequence->steps.count && !gs_sequence_waits(sequence, step);
         step += (uint32_t)direction) {
        if (gs_sequence_kind(sequence, step)->launch)
            return step;
    }
    return GS_NONE;
}

/* One pass through a model: its layers never wait, and more of the model lies on both sides. */
static bool are_layers(const gs_level *level, gs_stretch extent)
{
    const gs_sequence *sequence = level->sequence;
    if (!sequence->framework || level->closed || level->members < 2 ||
        level->marks.count > MOST_LAYERS)
        return false;
    uint32_t after = adjoining_launch(sequence, extent.end, 1);
    const gs_site *inside =
        gs_model_site(sequence->model, sequence->steps.at[level->marks.at[1]].call);
    if (!inside->place.file)
        return after != GS_NONE && adjoining_launch(sequence, extent.first - 1, -1) != GS_NONE;
    if (after == GS_NONE)
        return false;
    const gs_site *next = gs_model_site(sequence->model, sequence->steps.at[after].call);
    return next->line_id == inside->line_id ||
           (next->place.function && strcmp(next->place.function, "forward") == 0);
}

/* A first pass that is no longer than the second and last is a warm-up before the timed loop. */
static void drop_warm_up_pass(gs_stretches *iterations, uint32_t least)
{
    size_t second = 0;
    for (size_t i = 1; i < iterations->count; i++) {
        if (iterations->at[i - 1].end == iterations->at[i].first)
            continue;
        if (second)
            return;
        second = i;
    }
    size_t rest = iterations->count - second;
    if (second && second <= rest && rest >= least) {
        memmove(iterations->at, iterations->at + second, rest * sizeof *iterations->at);
        iterations->count = rest;
    }
}

/* A run of one call, and what only looks like a loop because kernels are shared, are left out. */
static void add_inner_loops(gs_loops *loops, const gs_levels *levels)
{
    uint32_t parent = (uint32_t)loops->list.count - 1;
    size_t passes = loops->list.at[parent].iterations.count;
    for (size_t i = levels->count - 1; i-- > 0;) {
        const gs_level *level = &levels->at[i];
        if (level->members < 2 || level->own_share > 0.5 || level->marks.count < 3 * passes ||
            (level->sequence->framework && !level->closed))
            continue;
        gs_stretches iterations = gs_level_cut(level, true, GS_NONE);
        gs_loop loop = measured_loop(level->sequence, &iterations);
        free(iterations.at);
        if (loop.iterations.count < least_iterations(level->sequence)) {
            gs_loop_free(&loop);
            continue;
        }
        loop.parent = parent;
        parent = (uint32_t)loops->list.count;
        passes = loop.iterations.count;
        GS_PUSH(loops->list, loop);
    }
}

/* A loop around the top level with too few passes to count still divides its iterations. In a
 * framework those passes are the steps, and what repeats inside them without a wait is layers. */
static gs_stretch add_nest(gs_loops *loops, const gs_levels *levels)
{
    const gs_level *top = &levels->at[levels->count - 1];
    const gs_sequence *sequence = top->sequence;
    uint32_t pass_mark = gs_level_outer_token(top, 2);
    gs_stretches iterations = gs_level_cut(top, false, pass_mark);
    gs_stretch extent = {top->marks.at[0], top->marks.at[top->marks.count - 1] + 1};
    if (iterations.count)
        extent = (gs_stretch){iterations.at[0].first, iterations.at[iterations.count - 1].end};
    bool layers =
        are_layers(top, extent) || (sequence->framework && !top->closed && pass_mark != GS_NONE &&
                                    sequence->tokens.at[pass_mark].launch);
    drop_warm_up_pass(&iterations, least_iterations(sequence));

    gs_loop loop = measured_loop(sequence, &iterations);
    free(iterations.at);
    if (loop.iterations.count >= least_iterations(sequence) && !layers && !are_stages(top) &&
        launches_recur(top, extent)) {
        GS_PUSH(loops->list, loop);
        add_inner_loops(loops, levels);
    } else {
        gs_loop_free(&loop);
    }
    return extent;
}

static gs_stretch take_longest(gs_stretches *stretches)
{
    gs_stretch *longest = stretches->at;
    GS_EACH(stretch, *stretches) {
        if (stretch->end - stretch->first > longest->end - longest->first)
            longest = stretch;
    }
    gs_stretch taken = *longest;
    *longest = stretches->at[--stretches->count];
    return taken;
}

void gs_loops_infer(gs_loops *loops, const gs_sequence *sequence)
{
    gs_stretches left = {0};
    GS_PUSH(left, (gs_stretch){0, (uint32_t)sequence->steps.count});
    for (int search = 0; search < MOST_SEARCHES && left.count; search++) {
        gs_stretch stretch = take_longest(&left);
        if (stretch.end - stretch.first < least_iterations(sequence))
            break;
        uint32_t token = gs_level_base_token(sequence, stretch);
        if (token == GS_NONE)
            continue;
        gs_levels levels = climb(sequence, stretch, token);
        climb_by_rhythm(&levels);
        gs_stretch extent = add_nest(loops, &levels);
        GS_PUSH(left, (gs_stretch){stretch.first, extent.first});
        GS_PUSH(left, (gs_stretch){extent.end, stretch.end});
        GS_EACH(level, levels)
            gs_level_free(level);
        free(levels.at);
    }
    free(left.at);
}
