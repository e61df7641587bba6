#include "model/loops/infer.h"

#include "model/loops/cut.h"
#include "model/loops/measure.h"
#include "model/loops/once.h"
#include "model/loops/rhythm.h"
#include "model/loops/score.h"

#include <stdlib.h>
#include <string.h>

enum {
    MOST_READINGS = 12, /* of the whole sequence: each search reads its stretch */
    MOST_SEARCHES = 200,
    TRIAL_ITERATIONS = 4096 /* of a level, measured to weigh it */
};

/* From the innermost repetition outwards. */
typedef GS_LIST(gs_level) nest;

/* What each worker does once is no loop around what it does often. */
static uint32_t least_passes(const gs_level *level)
{
    const gs_sequence *sequence = level->sequence;
    uint32_t least = gs_sequence_least_iterations(sequence);
    return (uint32_t)gs_max(least,
                            gs_level_each_worker_loops(level) ? (int64_t)sequence->threads + 1 : 0);
}

static nest climb(const gs_sequence *sequence, gs_stretch stretch, uint32_t token)
{
    nest levels = {0};
    GS_PUSH(levels, gs_level_of_token(sequence, stretch, token));
    for (;;) {
        const gs_level *top = &levels.at[levels.count - 1];
        token = gs_level_outer_token(top, least_passes(top));
        if (token == GS_NONE)
            return levels;
        gs_level outer = gs_level_outer(top, token);
        if (outer.marks.count >= top->marks.count) {
            gs_level_free(&outer);
            return levels;
        }
        GS_PUSH(levels, outer);
    }
}

static gs_loop_evidence try_level(const gs_level *level)
{
    gs_loop_evidence evidence = gs_level_evidence(level);
    gs_stretches iterations = gs_level_cut(level, true, GS_NONE);
    iterations.count = (size_t)gs_min((int64_t)iterations.count, TRIAL_ITERATIONS);
    gs_loop loop = gs_loop_of_stretches(level->sequence, &iterations);
    if (loop.iterations.count >= gs_sequence_least_iterations(level->sequence)) {
        gs_loop_weigh(&loop, level->sequence->model, evidence);
        evidence.real_time = loop.evidence.real_time;
        evidence.on_beat = loop.evidence.on_beat;
        evidence.gpu = loop.evidence.gpu;
        evidence.time =
            gs_scale(loop.evidence.time, gs_share(evidence.iterations, loop.evidence.iterations));
    }
    free(iterations.at);
    gs_loop_free(&loop);
    return evidence;
}

static gs_loop_candidate candidate_of(const gs_level *level, gs_loop_evidence evidence,
                                      const char *outcome)
{
    uint32_t mark = level->marks.at[level->marks.count / 2];
    return (gs_loop_candidate){level->sequence->entries.at[mark].call, NULL, evidence, outcome};
}

/* Takes off the levels that lie outside the best one. A few repetitions in each pass are parts of
 * it, unless they keep time. */
static void choose_level(gs_loops *loops, nest *levels)
{
    if (levels->count == 1)
        return;
    gs_loop_evidence *evidence = gs_alloc(levels->count, sizeof *evidence);
    size_t best = levels->count - 1;
    uint32_t least = gs_sequence_least_iterations(levels->at->sequence);
    for (size_t i = levels->count; i-- > 0;) {
        evidence[i] = try_level(&levels->at[i]);
        bool loops_in_pass = evidence[i].iterations >= least * evidence[best].iterations;
        if ((loops_in_pass || evidence[i].real_time) &&
            gs_loop_fit(&evidence[i]) > gs_loop_fit(&evidence[best]))
            best = i;
    }
    for (size_t i = 0; i < levels->count; i++)
        if (i != best)
            gs_loops_list(loops, candidate_of(&levels->at[i], evidence[i],
                                              i < best ? "inner-level" : "outer-level"));
    while (levels->count > best + 1)
        gs_level_free(&levels->at[--levels->count]);
    free(evidence);
}

static void climb_by_rhythm(nest *levels)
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

/* A first pass that is no longer than the second and last is a warm-up before the timed loop. */
static void drop_warm_up_pass(gs_stretches *iterations, const gs_sequence *sequence)
{
    size_t second = 0;
    for (size_t i = 1; i < iterations->count; i++) {
        if (iterations->at[i - 1].end == iterations->at[i].first)
            continue;
        if (second || gs_sequence_call(sequence, iterations->at[i - 1].first)->thread !=
                          gs_sequence_call(sequence, iterations->at[i].first)->thread)
            return;
        second = i;
    }
    size_t rest = iterations->count - second;
    if (second && second <= rest && rest >= gs_sequence_least_iterations(sequence)) {
        memmove(iterations->at, iterations->at + second, rest * sizeof *iterations->at);
        iterations->count = rest;
    }
}

/* A run of one call, and what only looks like a loop because kernels are shared, are left out. */
static void add_inner_loops(gs_loops *loops, const nest *levels)
{
    uint32_t parent = (uint32_t)loops->list.count - 1;
    for (size_t i = levels->count - 1; i-- > 0;) {
        const gs_level *level = &levels->at[i];
        if (level->members < 2 ||
            level->marks.count < GS_SEVERAL * loops->list.at[parent].iterations.count ||
            (level->sequence->framework && !level->closed))
            continue;
        gs_loop_evidence evidence = gs_level_evidence(level);
        if (evidence.body < GS_MUCH)
            continue;
        gs_stretches iterations = gs_level_cut(level, true, GS_NONE);
        gs_loop loop = gs_loop_of_stretches(level->sequence, &iterations);
        free(iterations.at);
        if (loop.iterations.count < gs_sequence_least_iterations(level->sequence)) {
            gs_loop_free(&loop);
            continue;
        }
        gs_loop_weigh(&loop, level->sequence->model, evidence);
        loop.parent = parent;
        parent = (uint32_t)loops->list.count;
        GS_PUSH(loops->list, loop);
    }
}

/* Returns the stretch that the top level takes, whether or not that is a loop. A loop around it
 * with too few passes to count still divides its iterations. */
static gs_stretch add_nest(gs_loops *loops, const nest *levels, gs_loop_evidence evidence)
{
    const gs_level *top = &levels->at[levels->count - 1];
    const gs_sequence *sequence = top->sequence;
    uint32_t pass_mark = gs_level_outer_token(top, 2);
    if (pass_mark != GS_NONE && top->spread[pass_mark].segments >= least_passes(top))
        pass_mark = GS_NONE;
    gs_stretches iterations = gs_level_cut(top, false, pass_mark);
    gs_stretch extent = {top->marks.at[0], top->marks.at[top->marks.count - 1] + 1};
    if (iterations.count)
        extent = (gs_stretch){iterations.at[0].first, iterations.at[iterations.count - 1].end};
    drop_warm_up_pass(&iterations, sequence);
    gs_loop loop = gs_loop_of_stretches(sequence, &iterations);
    free(iterations.at);
    if (loop.iterations.count < gs_sequence_least_iterations(sequence)) {
        gs_loop_free(&loop);
        return extent;
    }

    gs_loop_weigh(&loop, sequence->model, evidence);
    loop.candidate = gs_loops_list(loops, candidate_of(top, loop.evidence, "loop"));
    const char *fault = loop.evidence.order < GS_MUCH
                            ? "no-order"
                            : gs_level_runs_once(top, &loop.evidence, extent, pass_mark);
    if (fault) {
        gs_loops_reject(loops, &loop, fault);
    } else {
        GS_PUSH(loops->list, loop);
        add_inner_loops(loops, levels);
    }
    return extent;
}

/* Where most calls among a level's iterations are other work, and that lies in a few long pieces,
 * the level is several loops with that work between them. Returns the empty stretch at which the
 * longest piece begins, or zeros. */
static gs_stretch find_seam(const gs_level *level, const gs_loop_evidence *evidence)
{
    const uint32_t *marks = level->marks.at;
    size_t longest = 0;
    gs_values lengths = {0};
    for (size_t i = 0; evidence->body < GS_MOST && i + 1 < level->marks.count; i++) {
        GS_PUSH(lengths, marks[i + 1] - marks[i]);
        longest = lengths.at[i] > lengths.at[longest] ? i : longest;
    }
    int64_t piece = lengths.count ? lengths.at[longest] : 0;
    int64_t usual = gs_values_quantile(&lengths, 0.5, 0);
    free(lengths.at);
    if (piece <= GS_MANY * usual || !gs_exceeds(piece, GS_SLIGHT, evidence->calls))
        return (gs_stretch){0, 0};
    uint32_t seam = marks[longest] + 1;
    while (seam < marks[longest] + usual && gs_level_is_member(level, seam))
        seam++;
    return (gs_stretch){seam, seam};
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
    GS_PUSH(left, (gs_stretch){0, (uint32_t)sequence->entries.count});
    int64_t budget = MOST_READINGS * (int64_t)sequence->entries.count;
    for (int search = 0; search < MOST_SEARCHES && budget > 0 && left.count; search++) {
        gs_stretch stretch = take_longest(&left);
        budget -= stretch.end - stretch.first;
        if (stretch.end - stretch.first < gs_sequence_least_iterations(sequence))
            break;
        uint32_t token = gs_level_base_token(sequence, stretch);
        if (token == GS_NONE)
            continue;
        nest levels = climb(sequence, stretch, token);
        choose_level(loops, &levels);
        climb_by_rhythm(&levels);
        const gs_level *top = &levels.at[levels.count - 1];
        gs_loop_evidence evidence = gs_level_evidence(top);
        gs_stretch extent = find_seam(top, &evidence);
        if (!extent.first)
            extent = add_nest(loops, &levels, evidence);
        GS_PUSH(left, (gs_stretch){stretch.first, extent.first});
        GS_PUSH(left, (gs_stretch){extent.end, stretch.end});
        GS_EACH(level, levels)
            gs_level_free(level);
        free(levels.at);
    }
    free(left.at);
}
