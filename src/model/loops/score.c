#include "model/loops/score.h"

#include "util/tally.h"

#include <math.h>
#include <stdlib.h>

enum {
    ORDER_SAMPLE = 1 << 16,
    MOST_CANDIDATES = 200
};

double gs_loop_fit(const gs_loop_evidence *evidence)
{
    return evidence->body * (1 + evidence->waits) / 2 * (1 + evidence->even) / 2 *
           pow((double)evidence->iterations, GS_FINER_IS_BETTER) *
           (evidence->marked ? GS_INTENDED : 1) * (evidence->real_time ? GS_INTENDED : 1);
}

double gs_work_size(int64_t time, int64_t calls)
{
    return pow((double)time / GS_MS, GS_USUALLY) * pow((double)calls, 1 - GS_USUALLY);
}

double gs_loop_score(const gs_loop_evidence *evidence)
{
    return gs_work_size(evidence->time, evidence->calls) * gs_loop_fit(evidence) *
           (1 + GS_MOST * evidence->gpu) * (evidence->on_beat ? GS_INTENDED : 1) *
           (evidence->launches ? 1 : GS_MUCH);
}

/* A call outside the body weighs its surprise: the bits that it takes to say in which iteration it
 * comes. So a rare checkpoint leaves frames as they are, while work before and after every few of
 * them makes the loop around them the better reading. */
static double share_in_body(const gs_level *level, const bool *body, gs_stretch extent)
{
    double inside = 0;
    double outside = 0;
    uint32_t *counts = gs_alloc(level->sequence->tokens.count, sizeof *counts);
    for (uint32_t i = extent.first; i < extent.end; i++)
        counts[level->sequence->entries.at[i].token]++;
    for (size_t token = 0; token < level->sequence->tokens.count; token++) {
        const gs_spread *spread = &level->spread[token];
        if (body[token])
            inside += counts[token];
        else if (counts[token])
            outside += counts[token] * fmax(1, log2((double)level->marks.count / spread->segments));
    }
    free(counts);
    return inside / fmax(1, inside + outside);
}

/* Syncs by name end an iteration where there are any; else the calls that block do. */
static double share_of_waits(const gs_level *level, const bool *body)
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
        waits[by_name].own += body[token] ? spread->waits : 0;
    }
    bool by_name = waits[true].all > 0;
    return waits[by_name].all ? gs_share(waits[by_name].own, waits[by_name].all) : 1;
}

/* Each call is guessed to be the one that followed the last time that the two before it came. The
 * first iteration only teaches, and what blind guesses would get right does not count. */
static double share_foretold(const gs_level *level, gs_stretch extent)
{
    const gs_entry *entries = level->sequence->entries.at;
    uint32_t taught = level->marks.at[level->marks.count > 1];
    uint32_t end = (uint32_t)gs_min(extent.end, (int64_t)taught + ORDER_SAMPLE);
    gs_map next = {0};
    gs_tally tokens = {0};
    int64_t guesses = 0;
    int64_t right = 0;
    for (uint32_t i = extent.first + 2; i < end; i++) {
        uint64_t context = (uint64_t)entries[i - 2].token << 32 | entries[i - 1].token;
        bool foretold = gs_map_get(&next, context) == entries[i].token;
        if (!foretold)
            gs_map_set(&next, context, entries[i].token);
        if (i < taught + 2)
            continue;
        gs_tally_add(&tokens, entries[i].token, 0, 1);
        guesses++;
        right += foretold;
    }
    double blind = 0;
    GS_EACH(token, tokens.entries)
        blind += pow(gs_share(token->count, guesses), 2);
    gs_tally_free(&tokens);
    gs_map_free(&next);
    /* One call that makes most of a body is order enough. */
    return !guesses || blind > GS_MOST ? 1
                                       : fmax(0, (gs_share(right, guesses) - blind) / (1 - blind));
}

/* 1 where all iterations make as many different calls, however often an inner loop repeats them;
 * less by their mean distance from the median. */
static double evenness(const gs_level *level)
{
    gs_values lengths = {0};
    size_t stride = (level->marks.count / ORDER_SAMPLE) | 1;
    uint32_t *seen_until = gs_alloc(level->sequence->tokens.count, sizeof *seen_until);
    for (size_t i = 0; i + 1 < level->marks.count; i += stride) {
        uint32_t end = level->marks.at[i + 1];
        int64_t different = 0;
        for (uint32_t entry = level->marks.at[i]; entry < end; entry++) {
            uint32_t *seen = &seen_until[level->sequence->entries.at[entry].token];
            different += *seen != end;
            *seen = end;
        }
        GS_PUSH(lengths, different);
    }
    free(seen_until);
    int64_t usual = gs_values_quantile(&lengths, 0.5, 0);
    int64_t all = 0;
    int64_t off = 0;
    GS_EACH(length, lengths) {
        all += *length;
        off += llabs(*length - usual);
    }
    free(lengths.at);
    return fmax(0, 1 - gs_share(off, all));
}

gs_loop_evidence gs_level_evidence(const gs_level *level)
{
    const gs_sequence *sequence = level->sequence;
    gs_stretch extent = {level->marks.at[0], level->marks.at[level->marks.count - 1] + 1};
    bool *body = gs_level_body(level, gs_sequence_least_iterations(sequence));
    gs_loop_evidence evidence = {.iterations = (int64_t)level->marks.count,
                                 .calls = extent.end - extent.first,
                                 .body = share_in_body(level, body, extent),
                                 .waits = share_of_waits(level, body),
                                 .even = evenness(level),
                                 .order = share_foretold(level, extent)};
    for (size_t token = 0; token < sequence->tokens.count; token++)
        evidence.launches |= sequence->tokens.at[token].launch &&
                             level->spread[token].segments > 1 && level->spread[token].last > 0 &&
                             level->spread[token].first < level->marks.count;
    free(body);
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
