#include "model/loops/score.h"

#include <math.h>
#include <stdlib.h>

enum {
    ORDER_SAMPLE = 1 << 16,
    MOST_CANDIDATES = 200
};

double gs_loop_fit(const gs_loop_evidence *evidence)
{
    return evidence->body * (1 + evidence->waits) / 2 *
           pow((double)evidence->iterations, GS_FINER_IS_BETTER) *
           (evidence->marked ? GS_INTENDED : 1) * (evidence->real_time ? GS_INTENDED : 1);
}

double gs_loop_score(const gs_loop_evidence *evidence)
{
    double size =
        pow((double)evidence->time / GS_MS, GS_USUALLY) * pow((double)evidence->calls, GS_MUCH);
    return size * gs_loop_fit(evidence) * (1 + evidence->gpu) * (evidence->launches ? 1 : GS_MUCH);
}

/* A call outside the body weighs its surprise: the bits that it takes to say in which iteration it
 * comes. So a rare checkpoint leaves frames as they are, while work before and after every few of
 * them makes the loop around them the better reading. */
static double share_in_body(const gs_level *level, gs_stretch extent)
{
    double inside = 0;
    double outside = 0;
    uint32_t *counts = gs_alloc(level->sequence->tokens.count, sizeof *counts);
    for (uint32_t i = extent.first; i < extent.end; i++)
        counts[level->sequence->entries.at[i].token]++;
    for (size_t token = 0; token < level->sequence->tokens.count; token++) {
        const gs_spread *spread = &level->spread[token];
        if (gs_level_has_member(level, spread))
            inside += counts[token];
        else if (counts[token])
            outside += counts[token] * fmax(1, log2((double)level->marks.count / spread->segments));
    }
    free(counts);
    return inside / fmax(1, inside + outside);
}

/* Syncs by name end an iteration where there are any; else the calls that block do. */
static double share_of_waits(const gs_level *level)
{
    const gs_sequence *sequence = level->sequence;
    struct {
        int64_t all, own;
    } waits[2] = {0};
    for (size_t token = 0; token < sequence->tokens.count; token++) {
        const gs_spread *spread = &level->spread[token];
        if (spread->segments < sequence->model->settings->min_iterations)
            continue;
        bool by_name = sequence->tokens.at[token].sync;
        waits[by_name].all += spread->waits;
        waits[by_name].own += gs_level_has_member(level, spread) ? spread->waits : 0;
    }
    bool by_name = waits[true].all > 0;
    return waits[by_name].all ? gs_share(waits[by_name].own, waits[by_name].all) : 1;
}

/* Each call is guessed to be the one that followed the last time that the two before it came. */
static double share_foretold(const gs_sequence *sequence, gs_stretch extent)
{
    const gs_entry *entries = sequence->entries.at;
    uint32_t end = (uint32_t)gs_min(extent.end, (int64_t)extent.first + ORDER_SAMPLE);
    gs_map next = {0};
    int64_t guesses = 0;
    int64_t right = 0;
    for (uint32_t i = extent.first + 2; i < end; i++, guesses++) {
        uint64_t context = (uint64_t)entries[i - 2].token << 32 | entries[i - 1].token;
        if (gs_map_get(&next, context) == entries[i].token)
            right++;
        else
            gs_map_set(&next, context, entries[i].token);
    }
    gs_map_free(&next);
    return guesses ? gs_share(right, guesses) : 1;
}

gs_loop_evidence gs_level_evidence(const gs_level *level)
{
    const gs_sequence *sequence = level->sequence;
    gs_stretch extent = {level->marks.at[0], level->marks.at[level->marks.count - 1] + 1};
    gs_loop_evidence evidence = {.iterations = (int64_t)level->marks.count,
                                 .calls = extent.end - extent.first,
                                 .body = share_in_body(level, extent),
                                 .waits = share_of_waits(level),
                                 .order = share_foretold(sequence, extent)};
    for (size_t token = 0; token < sequence->tokens.count; token++)
        evidence.launches |= sequence->tokens.at[token].launch &&
                             level->spread[token].segments > 1 && level->spread[token].last > 0 &&
                             level->spread[token].first < level->marks.count;
    return evidence;
}

uint32_t gs_loops_list(gs_loops *loops, gs_loop_candidate candidate)
{
    if (loops->candidates.count == MOST_CANDIDATES)
        return GS_NONE;
    GS_PUSH(loops->candidates, candidate);
    return (uint32_t)loops->candidates.count - 1;
}

void gs_loops_reject(gs_loops *loops, gs_loop *loop, const char *outcome)
{
    if (loop->candidate != GS_NONE)
        loops->candidates.at[loop->candidate].outcome = outcome;
    gs_loop_free(loop);
}
