#include "model/loops/level.h"

#include <stdlib.h>

#define PARTS 64

uint32_t gs_level_base_token(const gs_sequence *sequence, gs_stretch stretch)
{
    struct reach {
        uint64_t parts; /* a bit for each sixty-fourth of the stretch */
        uint32_t count;
    } *reach = gs_alloc(sequence->tokens.count, sizeof *reach);
    uint32_t part_length = (stretch.end - stretch.first) / PARTS + 1;
    for (uint32_t i = stretch.first; i < stretch.end; i++) {
        struct reach *of = &reach[sequence->entries.at[i].token];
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

static void count_entry(gs_spread *spread, uint32_t segment, bool whole, bool after_wait)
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
    int64_t closed = 0;
    bool after_wait = true;
    for (uint32_t i = level->stretch.first; i < level->stretch.end; i++) {
        segment += segment < marks->count && marks->at[segment] == i;
        gs_spread *spread = &level->spread[sequence->entries.at[i].token];
        count_entry(spread, segment, segment > 0 && segment < marks->count, after_wait);
        bool waits = gs_sequence_waits(sequence, i);
        spread->waits += waits;
        if (waits || gs_sequence_kind(sequence, i)->work)
            after_wait = waits;
        if (waits && segment != last_closed) {
            last_closed = segment;
            closed++;
        }
    }
    level->closed = gs_reaches(closed, GS_USUALLY, (int64_t)marks->count);
    for (size_t token = 0; token < sequence->tokens.count; token++)
        level->members += gs_level_has_member(level, &level->spread[token]);
}

gs_level gs_level_of_token(const gs_sequence *sequence, gs_stretch stretch, uint32_t token)
{
    gs_level level = {.sequence = sequence, .stretch = stretch};
    for (uint32_t i = stretch.first; i < stretch.end; i++) {
        if (sequence->entries.at[i].token == token)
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
    if (spread->most > 1 &&
        !gs_reaches(spread->total - spread->segments, GS_MOST, spread->segments) &&
        gs_exceeds(spread->repeats, GS_MUCH, spread->segments))
        return gs_level_of_token(sequence, inner->stretch, token);

    gs_level level = {.sequence = sequence, .stretch = inner->stretch};
    uint32_t segment = 0;
    uint32_t marked = GS_NONE;
    for (uint32_t i = level.stretch.first; i < level.stretch.end; i++) {
        segment += segment < inner->marks.count && inner->marks.at[segment] == i;
        if (sequence->entries.at[i].token == token && segment != marked) {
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
    return of->work || of->sync || !level->closed;
}

enum {
    OPENS = 1,
    CLOSES = 2
};

/* For each number of passes: whether a token opens the first, and whether one closes the last. */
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
            gs_map_set(&ends, spread->segments,
                       (before == GS_NONE ? 0 : before) | (opens ? OPENS : CLOSES));
    }
    return ends;
}

/* In inner iterations. The token is in two segments at least. */
static double mean_spacing(const gs_spread *spread)
{
    return (spread->last - spread->first) / (spread->segments - 1.0);
}

/* An event that strikes iterations by chance has a geometric distribution of gaps. That is hard to
 * tell from others where it strikes often, so there any unevenness counts. */
static bool is_spaced_by_chance(const gs_level *level, const gs_spread *spread)
{
    double mean = mean_spacing(spread);
    double variance = spread->gap_squares / (spread->segments - 1) - mean * mean;
    bool often = level->closed && mean < gs_sequence_least_iterations(level->sequence);
    return variance >= (often ? GS_NOTABLE : GS_MOST * (mean * mean - mean));
}

/* Whether the token's occurrences are the passes of a loop around the level. They reach over most
 * of it, and are more evenly spaced than those of an event that strikes iterations by chance. That
 * is not asked where each pass has calls of its own at both ends (`framed`), or where the token is
 * the wait that the level itself lacks. Iterations that wait for the GPU are complete in
 * themselves, so a pass begins only between two of them. */
static bool marks_outer_loop(const gs_level *level, const gs_spread *spread, const gs_map *ends)
{
    double mean = mean_spacing(spread);
    bool framed = gs_map_get(ends, spread->segments) == (OPENS | CLOSES);
    bool between = spread->first == 0 || gs_exceeds(spread->after_wait, GS_MOST, spread->segments);
    bool closes = !level->closed && mean < GS_LONG_RUN &&
                  gs_exceeds(spread->waits + spread->after_wait, GS_MOST, spread->segments);
    if (mean < 1 + GS_MOST || mean * spread->segments < GS_MOST * (double)level->marks.count)
        return false;
    return (framed && mean >= GS_SEVERAL) || closes ||
           (!is_spaced_by_chance(level, spread) && (between || !level->closed || spread->waits));
}

/* A key for the user's lines that lead to a launch; 0 for another call, or with no stack. */
static uint64_t line_of(const gs_level *level, uint32_t token)
{
    const gs_model *model = level->sequence->model;
    const gs_call_kind *kind = &level->sequence->tokens.at[token];
    uint32_t stack = model->trace->calls.at[kind->call].stack;
    return kind->launch && stack != GS_NONE ? model->sites.route_of_frame[stack] : 0;
}

bool *gs_level_body(const gs_level *level, uint32_t passes)
{
    gs_map ends = find_ends(level, passes);
    bool *body = gs_alloc(level->sequence->tokens.count, sizeof *body);
    gs_map lines = {0};
    for (uint32_t token = 0; level->closed && token < level->sequence->tokens.count; token++)
        if (gs_level_has_member(level, &level->spread[token]) && line_of(level, token))
            gs_map_set(&lines, line_of(level, token), token);
    for (uint32_t token = 0; token < level->sequence->tokens.count; token++) {
        const gs_spread *spread = &level->spread[token];
        body[token] = gs_level_has_member(level, spread) ||
                      gs_map_get(&lines, line_of(level, token)) != GS_NONE ||
                      (spread->segments >= passes && is_spaced_by_chance(level, spread) &&
                       !marks_outer_loop(level, spread, &ends));
    }
    gs_map_free(&lines);
    gs_map_free(&ends);
    return body;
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
        if (score > best_score && marks_outer_loop(level, spread, &ends)) {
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
