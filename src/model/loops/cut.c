#include "model/loops/cut.h"

#include <stdlib.h>

enum {
    SEGMENTS_SAMPLED = 64
};

/* An iteration starts at the `count`th occurrence of `token` before its mark, or at the earliest
 * since the previous mark where `count` is GS_NONE. With a count of 0 it starts at the mark. */
typedef struct {
    uint32_t token, count;
} opening;

typedef struct {
    const gs_level *level;
    const gs_sequence *sequence;
    const uint32_t *marks; /* without those that belong to set-up and tear-down */
    size_t count;
    gs_stretch usual; /* a segment of the usual length */
    uint32_t *tally;  /* scratch, all 0 between uses: a count for each token */
} cutter;

static uint32_t token_at(const cutter *c, uint32_t entry)
{
    return c->sequence->entries.at[entry].token;
}

static void clear_tally(const cutter *c, gs_stretch stretch)
{
    for (uint32_t i = stretch.first; i < stretch.end; i++)
        c->tally[token_at(c, i)] = 0;
}

static uint32_t count_members(const cutter *c, gs_stretch stretch)
{
    uint32_t members = 0;
    for (uint32_t i = stretch.first; i < stretch.end; i++)
        members += gs_level_is_member(c->level, i) && c->tally[token_at(c, i)]++ == 0;
    clear_tally(c, stretch);
    return members;
}

static bool resembles_body(const cutter *c, gs_stretch stretch)
{
    return gs_exceeds(count_members(c, stretch), GS_MOST, c->level->members);
}

static gs_stretch segment_after(const cutter *c, size_t mark)
{
    return (gs_stretch){c->marks[mark], c->marks[mark + 1]};
}

static void trim_marks(cutter *c)
{
    while (c->count >= GS_SEVERAL && !resembles_body(c, segment_after(c, 0))) {
        c->marks++;
        c->count--;
    }
    while (c->count >= GS_SEVERAL && !resembles_body(c, segment_after(c, c->count - 2)))
        c->count--;
}

static bool waits_in(const cutter *c, gs_stretch stretch)
{
    for (uint32_t i = stretch.first; i < stretch.end; i++)
        if (gs_sequence_waits(c->sequence, i))
            return true;
    return false;
}

/* Where iterations wait for the GPU, a stretch that neither waits nor looks like one is only the
 * beginning of one: a prompt's pass through a model can make the mark's call in every layer. */
static uint32_t *drop_inner_marks(cutter *c)
{
    uint32_t *kept = gs_clone(c->marks, c->count, sizeof *kept);
    size_t count = 1;
    for (size_t i = 1; i < c->count; i++) {
        gs_stretch before = segment_after(c, i - 1);
        if (!c->level->closed || i + 1 == c->count || waits_in(c, before) ||
            resembles_body(c, before))
            kept[count++] = c->marks[i];
    }
    c->marks = kept;
    c->count = count;
    return kept;
}

static gs_stretch find_usual_segment(const cutter *c)
{
    size_t stride = c->count / SEGMENTS_SAMPLED + 1;
    gs_values lengths = {0};
    for (size_t i = 0; i + 1 < c->count; i += stride)
        GS_PUSH(lengths, c->marks[i + 1] - c->marks[i]);
    int64_t median = gs_values_quantile(&lengths, 0.5, 0);
    free(lengths.at);
    size_t usual = 0;
    size_t middle = c->count / 2;
    for (size_t i = 0; i + 1 < c->count; i += stride) {
        if (c->marks[i + 1] - c->marks[i] == median && (!usual || i <= middle))
            usual = i;
    }
    return segment_after(c, usual);
}

/* The first two segments have none before them to repeat. */
static bool has_steady_count(const gs_spread *spread)
{
    return gs_reaches(spread->repeats, GS_USUALLY, (int64_t)spread->segments - 2);
}

/* How far the body reaches from the entry `from`, forwards or backwards, at an end of the loop:
 * over members that are not used up, and across one-off calls to a launch that is still missing. */
static uint32_t follow_body(const cutter *c, uint32_t from, int direction, uint32_t limit)
{
    uint32_t reached = from;
    uint32_t strangers = 0;
    uint32_t i = from;
    while (i != limit && strangers < GS_FARTHEST_LOOK + c->usual.end - c->usual.first) {
        i += (uint32_t)direction;
        uint32_t seen = c->tally[token_at(c, i)];
        const gs_call_kind *token = gs_sequence_kind(c->sequence, i);
        const gs_spread *spread = gs_level_spread(c->level, i);
        bool varies = !has_steady_count(spread) && spread->most > 1;
        bool missing = seen == 0 && (direction > 0 || token->launch);
        if (gs_level_is_member(c->level, i) && (seen < spread->most || varies) &&
            (!strangers || missing)) {
            c->tally[token_at(c, i)]++;
            reached = i;
            strangers = 0;
        } else {
            strangers++;
        }
    }
    return reached;
}

static uint32_t find_first_entry(const cutter *c)
{
    uint32_t mark = c->marks[0];
    c->tally[token_at(c, mark)] = 1;
    uint32_t first = follow_body(c, mark, -1, c->level->stretch.first);
    clear_tally(c, (gs_stretch){first, mark + 1});
    return first;
}

/* Of the iteration that starts at `first` and has that mark. It ends by `limit`. */
static uint32_t find_end(const cutter *c, uint32_t first, uint32_t mark, uint32_t limit)
{
    uint32_t from = (uint32_t)gs_max(mark, first);
    for (uint32_t i = first; i <= from; i++)
        c->tally[token_at(c, i)]++;
    uint32_t end = follow_body(c, from, 1, limit - 1) + 1;
    clear_tally(c, (gs_stretch){first, end});
    return end;
}

static opening opening_at(const cutter *c, uint32_t entry, uint32_t mark)
{
    opening result = {token_at(c, entry), 0};
    for (uint32_t i = entry; i < mark; i++)
        result.count += token_at(c, i) == result.token;
    const gs_spread *spread = gs_level_spread(c->level, entry);
    if (result.count && !has_steady_count(spread))
        result.count = result.token == token_at(c, mark) ? 0 : GS_NONE;
    return result;
}

/* The entry that starts the iteration of a mark; `floor` is the earliest that can. */
static uint32_t find_opening(const cutter *c, opening open, uint32_t mark, uint32_t floor,
                             uint32_t *missing)
{
    uint32_t first = mark;
    uint32_t left = open.count;
    for (uint32_t i = mark; left && i > floor; i--) {
        if (token_at(c, i - 1) == open.token) {
            first = i - 1;
            left--;
        }
    }
    *missing = open.count == GS_NONE ? first == mark : left;
    return first;
}

static int64_t pause_before(const cutter *c, uint32_t entry)
{
    return gs_sequence_call(c->sequence, entry)->start -
           gs_sequence_call(c->sequence, entry - 1)->end;
}

/* Where the trace starts inside the loop, the body is taken to start after a pause that fills most
 * of it, or else after a wait. `seen` is where the first iteration appears to start. */
static opening guess_opening(const cutter *c, opening seen)
{
    gs_stretch usual = c->usual;
    uint32_t missing = 0;
    uint32_t apparent = find_opening(c, seen, usual.end, usual.first + 1, &missing);
    uint32_t longest = apparent;
    uint32_t after_wait = gs_sequence_waits(c->sequence, apparent - 1) ? apparent : GS_NONE;
    for (uint32_t i = usual.first + 1; i <= usual.end; i++) {
        if (!gs_level_is_member(c->level, i))
            continue;
        if (pause_before(c, i) > pause_before(c, longest))
            longest = i;
        if (after_wait != apparent && gs_sequence_waits(c->sequence, i - 1) &&
            (after_wait == GS_NONE || pause_before(c, i) > pause_before(c, after_wait)))
            after_wait = i;
    }
    int64_t period = gs_sequence_call(c->sequence, usual.end)->start -
                     gs_sequence_call(c->sequence, usual.first)->start;
    uint32_t entry = after_wait == GS_NONE ? apparent : after_wait;
    if (gs_exceeds(pause_before(c, longest), GS_MOST, period) &&
        (after_wait == GS_NONE || gs_sequence_waits(c->sequence, longest - 1)))
        entry = longest;
    return entry == apparent ? seen : opening_at(c, entry, usual.end);
}

/* A body does not start with a sync, and occasional calls after a closing wait open the next. */
static uint32_t settle_start(const cutter *c, uint32_t entry, uint32_t floor)
{
    uint32_t limit = (uint32_t)gs_min(entry + GS_FARTHEST_LOOK, c->level->stretch.end);
    if (gs_sequence_kind(c->sequence, entry)->sync) {
        while (entry < limit && gs_sequence_kind(c->sequence, entry)->sync)
            entry++;
        return entry;
    }
    uint32_t earlier = entry;
    while (earlier > floor && !gs_level_is_member(c->level, earlier - 1))
        earlier--;
    if (earlier == entry || earlier == 0 || !gs_sequence_waits(c->sequence, earlier - 1))
        return entry;
    /* A pause among them is the boundary, as in a paced loop. */
    int64_t length = gs_sequence_call(c->sequence, entry)->start -
                     gs_sequence_call(c->sequence, earlier - 1)->end;
    for (uint32_t i = earlier; i <= entry; i++) {
        if (gs_exceeds(pause_before(c, i), GS_MOST, length) && pause_before(c, i) > GS_LONG_STRETCH)
            return i;
    }
    return earlier;
}

static bool ends_pass(const cutter *c, gs_stretch segment, uint32_t pass_mark)
{
    bool timed = false;
    bool launches = false;
    for (uint32_t i = segment.first; i < segment.end; i++) {
        if (gs_level_is_member(c->level, i))
            continue;
        const gs_call_kind *token = gs_sequence_kind(c->sequence, i);
        if (token_at(c, i) == pass_mark)
            return true;
        launches |= token->launch;
        timed |= (token->sync || token->record) && gs_level_spread(c->level, i)->segments <
                                                       c->sequence->model->settings->min_iterations;
    }
    return timed && !(launches && c->level->closed);
}

/* From the first entry that is no part of the body to the last; empty where there are none. */
static gs_stretch find_strangers(const cutter *c, gs_stretch segment)
{
    gs_stretch found = {0, 0};
    for (uint32_t i = segment.first; i < segment.end; i++) {
        if (!gs_level_is_member(c->level, i))
            found = (gs_stretch){found.end ? found.first : i, i + 1};
    }
    return found;
}

/* The entries of a segment that lie between two passes, or between two workers' loops: their
 * tear-down and set-up. Empty where there are none. */
static gs_stretch find_break(const cutter *c, gs_stretch segment, opening open, bool nested,
                             uint32_t pass_mark)
{
    gs_stretch found = find_strangers(c, segment);
    if (!found.end || nested || ends_pass(c, segment, pass_mark))
        return found;
    if (!gs_level_each_worker_loops(c->level) ||
        gs_sequence_call(c->sequence, segment.first - 1)->thread ==
            gs_sequence_call(c->sequence, segment.end)->thread)
        return (gs_stretch){0, 0};
    uint32_t missing = 0;
    segment.end = find_opening(c, open, segment.end, segment.first, &missing);
    return find_strangers(c, segment);
}

static void add(gs_stretches *iterations, uint32_t first, uint32_t end)
{
    if (first < end)
        GS_PUSH(*iterations, (gs_stretch){first, end});
}

static void add_last(const cutter *c, gs_stretches *iterations, uint32_t first)
{
    if (first >= c->level->stretch.end)
        return;
    gs_stretch last = {first, find_end(c, first, c->marks[c->count - 1], c->level->stretch.end)};
    bool cut_off = last.end == c->sequence->entries.count &&
                   count_members(c, last) < count_members(c, c->usual);
    bool works = false;
    for (uint32_t i = last.first; i < last.end; i++)
        works |= gs_sequence_kind(c->sequence, i)->work;
    if (works && !cut_off && gs_reaches(count_members(c, last), GS_MOST, c->level->members))
        add(iterations, last.first, last.end);
}

static gs_stretches cut(const cutter *c, bool nested, uint32_t pass_mark)
{
    gs_stretches iterations = {0};
    uint32_t first = find_first_entry(c);
    opening open = opening_at(c, first, c->marks[0]);
    uint32_t missing = 0;
    if (first == 0) {
        open = guess_opening(c, open);
        first = find_opening(c, open, c->marks[0], 0, &missing);
    }
    first = settle_start(c, first, first);
    for (size_t i = 1; i < c->count; i++) {
        bool whole = !missing || i > 1;
        uint32_t floor = (uint32_t)gs_min(gs_max(c->marks[i - 1] + 1, first), c->marks[i]);
        gs_stretch gap = find_break(c, (gs_stretch){floor, c->marks[i]}, open, nested, pass_mark);
        /* A one-off call in the middle of an iteration is not yet the break. */
        if (gap.end && first < gap.first)
            gap.first = (uint32_t)gs_max(gap.first, find_end(c, first, c->marks[i - 1], gap.end));
        floor = (uint32_t)gs_max(floor, gap.end);
        uint32_t next = settle_start(c, find_opening(c, open, c->marks[i], floor, &missing), floor);
        if (whole)
            add(&iterations, first, gap.end ? gap.first : next);
        first = next;
    }
    add_last(c, &iterations, first);
    return iterations;
}

gs_stretches gs_level_cut(const gs_level *level, bool nested, uint32_t pass_mark)
{
    if (level->marks.count < 2)
        return (gs_stretches){0};
    cutter c = {.level = level,
                .sequence = level->sequence,
                .marks = level->marks.at,
                .count = level->marks.count,
                .tally = gs_alloc(level->sequence->tokens.count, sizeof(uint32_t))};
    trim_marks(&c);
    uint32_t *marks = drop_inner_marks(&c);
    c.usual = find_usual_segment(&c);
    gs_stretches iterations = cut(&c, nested, pass_mark);
    free(marks);
    free(c.tally);
    return iterations;
}
