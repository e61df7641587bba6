#include "model/loops/level.h"

#include <math.h>
#include <stdlib.h>

/* Past this many inner iterations to a pass, a lone addition to frames that are complete in
 * themselves is something that they do now and then, such as a checkpoint. */
#define LONGEST_PLAIN_PASS 16
/* Passes that are shorter than this on average, and uneven, are a branch that is often taken. */
#define SHORTEST_UNEVEN_PASS 6

uint32_t gs_level_base_token(const gs_sequence *sequence, gs_stretch stretch)
{
    struct reach {
        uint64_t parts; /* a bit for each sixty-fourth of the stretch */
        uint32_t count;
    } *reach = gs_alloc(sequence->tokens.count, sizeof *reach);
    uint32_t part_length = (stretch.end - stretch.first) / 64 + 1;
    for (uint32_t i = stretch.first; i < stretch.end; i++) {
        struct reach *of = &reach[sequence->steps.at[i].token];
        of->parts |= UINT64_C(1) << (i - stretch.first) / part_length;
        of->count++;
    }
    uint32_t best = GS_NONE;
    uint64_t best_score = 0;
    for (uint32_t token = 0; token < sequence->tokens.count; token++) {
        const gs_call_kind *of = &sequence->tokens.at[token];
        /* Kernels are preferred: copies of all kinds look alike where there are no stacks. */
        uint64_t width = (uint64_t)__builtin_popcountll(reach[token].parts) * (of->launch ? 3 : 2);
        uint64_t score = (width + 8) / 12 << 32 | reach[token].count;
        if (of->work && reach[token].count >= 2 && score > best_score) {
            best = token;
            best_score = score;
        }
    }
    free(reach);
    return best;
}

static void count_step(gs_spread *spread, uint32_t segment, bool whole, bool after_wait)
{
    if (!spread->segments || spread->last != segment) {
        if (spread->segments) {
            double gap = segment - spread->last;
            spread->gap_squares += gap * gap;
            spread->repeats += spread->now == spread->before;
        } else {
            spread->first = segment;
        }
        spread->segments++;
        spread->after_wait += after_wait;
        spread->last = segment;
        spread->before = spread->now;
        spread->now = 0;
    }
    spread->total++;
    spread->now++;
    if (whole && spread->now > spread->most)
        spread->most = spread->now;
}

static void survey(gs_level *level)
{
    const gs_sequence *sequence = level->sequence;
    const gs_indexes *marks = &level->marks;
    level->spread = gs_alloc(sequence->tokens.count, sizeof *level->spread);
    uint32_t segment = 0;
    uint32_t last_closed = 0;
    size_t closed = 0;
    bool after_wait = true;
    for (uint32_t i = level->stretch.first; i < level->stretch.end; i++) {
        segment += segment < marks->count && marks->at[segment] == i;
        gs_spread *spread = &level->spread[sequence->steps.at[i].token];
        count_step(spread, segment, segment > 0 && segment < marks->count, after_wait);
        bool waits = gs_sequence_waits(sequence, i);
        spread->waits += waits;
        if (waits || gs_sequence_kind(sequence, i)->work)
            after_wait = waits;
        if (waits && segment != last_closed) {
            last_closed = segment;
            closed++;
        }
    }
    level->closed = 4 * closed >= 3 * marks->count;
    for (size_t token = 0; token < sequence->tokens.count; token++) {
        bool member = gs_level_has_member(level, &level->spread[token]);
        level->members += member;
        level->syncs |= member && sequence->tokens.at[token].sync;
    }
    if (marks->count < 2)
        return;
    int64_t own = 0;
    for (uint32_t i = marks->at[0]; i < marks->at[marks->count - 1]; i++)
        own += !gs_level_is_member(level, i);
    level->own_share = gs_share(own, marks->at[marks->count - 1] - marks->at[0]);
}

gs_level gs_level_of_token(const gs_sequence *sequence, gs_stretch stretch, uint32_t token)
{
    gs_level level = {.sequence = sequence, .stretch = stretch};
    for (uint32_t i = stretch.first; i < stretch.end; i++) {
        if (sequence->steps.at[i].token == token)
            GS_PUSH(level.marks, i);
    }
    survey(&level);
    return level;
}

gs_level gs_level_of_marks(const gs_level *inner, gs_indexes marks)
{
    gs_level level = {.sequence = inner->sequence, .stretch = inner->stretch, .marks = marks};
    survey(&level);
    return level;
}

gs_level gs_level_outer(const gs_level *inner, uint32_t token)
{
    const gs_sequence *sequence = inner->sequence;
    /* A token that is seldom doubled is so only where a pass had no inner iteration. */
    const gs_spread *spread = &inner->spread[token];
    if (spread->most > 1 && spread->total < 1.5 * spread->segments &&
        spread->repeats >= spread->segments / 3)
        return gs_level_of_token(sequence, inner->stretch, token);

    gs_level level = {.sequence = sequence, .stretch = inner->stretch};
    uint32_t segment = 0;
    uint32_t marked = GS_NONE;
    for (uint32_t i = level.stretch.first; i < level.stretch.end; i++) {
        segment += segment < inner->marks.count && inner->marks.at[segment] == i;
        if (sequence->steps.at[i].token == token && segment != marked) {
            GS_PUSH(level.marks, i);
            marked = segment;
        }
    }
    survey(&level);
    return level;
}

/* Frames that wait for the GPU are not divided by a call that only allocates or records. */
static bool is_candidate(const gs_level *level, uint32_t token, uint32_t passes)
{
    const gs_call_kind *of = &level->sequence->tokens.at[token];
    const gs_spread *spread = &level->spread[token];
    if (spread->segments < passes || gs_level_has_member(level, spread))
        return false;
    bool waits = 2 * spread->waits > spread->total;
    bool frequent = (size_t)spread->segments * LONGEST_PLAIN_PASS * 4 > level->marks.count;
    return of->work || of->sync || (!level->closed && (waits || frequent));
}

/* For each number of passes: 1 where a token opens the first, and 2 where one closes the last. */
static gs_map find_ends(const gs_level *level, uint32_t passes)
{
    gs_map ends = {0};
    for (uint32_t token = 0; token < level->sequence->tokens.count; token++) {
        if (!is_candidate(level, token, passes))
            continue;
        const gs_spread *spread = &level->spread[token];
        bool opens = spread->first == 0;
        bool closes = spread->last == level->marks.count;
        uint32_t before = gs_map_get(&ends, spread->segments);
        if (opens != closes)
            gs_map_set(&ends, spread->segments, (before == GS_NONE ? 0 : before) | (opens ? 1 : 2));
    }
    return ends;
}

/* How many inner iterations lie between one occurrence of a token and the next. */
typedef struct {
    double mean, variance;
    bool regular;
    bool random;  /* as they would be for an event that strikes iterations by chance */
    bool aligned; /* the token comes before the first inner iteration, or after the last */
} spacing;

static spacing spacing_of(const gs_level *level, const gs_spread *spread)
{
    double gaps = spread->segments - 1;
    spacing s = {.mean = (spread->last - spread->first) / gaps,
                 .aligned = spread->first == 0 || spread->last == level->marks.count};
    s.variance = spread->gap_squares / gaps - s.mean * s.mean;
    s.regular = s.variance <= fmax(0.15, 0.02 * s.mean * s.mean);
    s.random = s.variance >= (s.aligned ? 0.6 : 0.4) * (s.mean * s.mean - s.mean);
    return s;
}

/* Iterations that wait for the GPU are complete in themselves, so a loop around them needs more
 * evidence than one around a mere run of launches. */
static bool surrounds_frames(const gs_level *level, const gs_spread *spread, spacing s)
{
    const gs_call_kind *token = &level->sequence->tokens.at[spread - level->spread];
    if (s.random || (!s.regular && s.mean < SHORTEST_UNEVEN_PASS))
        return false;
    /* Frames that wait only in passing, as in a pageable copy, end at a sync by name. */
    if (token->sync && !level->syncs && s.regular && s.aligned)
        return true;
    bool between_iterations = spread->first == 0 || 2 * spread->after_wait > spread->segments;
    if (level->own_share >= (s.regular && s.aligned && between_iterations ? 0.1 : 0.35))
        return true;
    /* With no stacks, two syncs in one body look like one sync in two iterations. */
    if (s.mean < SHORTEST_UNEVEN_PASS &&
        gs_sequence_call(level->sequence, level->marks.at[0])->stack == GS_NONE)
        return true;
    return between_iterations && s.mean < LONGEST_PLAIN_PASS &&
           (s.aligned || level->own_share >= 0.15);
}

static bool surrounds_launches(const gs_level *level, const gs_spread *spread, spacing s)
{
    bool waits = 2 * (spread->waits + spread->after_wait) > spread->segments;
    if (s.regular || (waits && s.mean < LONGEST_PLAIN_PASS))
        return true;
    return !s.random && s.mean >= 3 && (s.aligned || waits || level->own_share >= 0.15);
}

/* `framed`: as many passes have calls of their own before their inner iterations as after. */
static bool marks_outer_loop(const gs_level *level, const gs_spread *spread, bool framed)
{
    spacing s = spacing_of(level, spread);
    if (s.mean < 1.5 || 2 * s.mean * spread->segments < (double)level->marks.count)
        return false;
    if (framed && s.mean >= 3)
        return true;
    return level->closed ? surrounds_frames(level, spread, s)
                         : surrounds_launches(level, spread, s);
}

uint32_t gs_level_outer_token(const gs_level *level, uint32_t passes)
{
    gs_map ends = find_ends(level, passes);
    uint32_t best = GS_NONE;
    uint64_t best_score = 0;
    for (uint32_t token = 0; token < level->sequence->tokens.count; token++) {
        if (!is_candidate(level, token, passes))
            continue;
        const gs_spread *spread = &level->spread[token];
        /* A token at both ends is used in set-up or tear-down too, which adds no pass. */
        bool both_ends = spread->first == 0 && spread->last == level->marks.count;
        uint64_t score = 8 * (uint64_t)(spread->segments - both_ends) + 4 * (uint64_t)!both_ends +
                         2 * (uint64_t)level->sequence->tokens.at[token].launch +
                         (spread->waits > 0);
        if (score > best_score &&
            marks_outer_loop(level, spread, gs_map_get(&ends, spread->segments) == 3)) {
            best = token;
            best_score = score;
        }
    }
    gs_map_free(&ends);
    return best;
}

void gs_level_free(gs_level *level)
{
    free(level->marks.at);
    free(level->spread);
    *level = (gs_level){0};
}
