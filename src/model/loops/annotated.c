#include "model/loops/annotated.h"

#include "model/loops/measure.h"
#include "model/loops/score.h"
#include "util/text.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    gs_span span;
    uint32_t thread;
    gs_stretch entries; /* that start in it */
} occurrence;

/* A sequence's ranges whose names differ only in their numbers. */
typedef struct {
    const gs_sequence *sequence;
    const char *name;
    GS_LIST(occurrence) ranges; /* in the sequence's order, none inside another */
} series;

typedef GS_LIST(series) series_list;

static uint64_t hash_without_numbers(const char *name)
{
    uint64_t hash = 0;
    for (; *name; name++) {
        if (!isdigit((unsigned char)*name))
            hash = gs_hash_mix(hash, (unsigned char)*name);
    }
    return hash;
}

/* `frame` names `frame` itself, `frame 12` and `frame#12`. */
static bool has_name(const char *range, const char *name)
{
    size_t length = strlen(name);
    if (strncmp(range, name, length) != 0)
        return false;
    const char *rest = range + length;
    return !*rest || (length && !isdigit((unsigned char)name[length - 1]) &&
                      !rest[strspn(rest, " #_:-=0123456789")]);
}

static int in_sequence_order(const void *left, const void *right)
{
    const occurrence *a = left;
    const occurrence *b = right;
    if (a->entries.first != b->entries.first)
        return GS_ORDER(a->entries.first, b->entries.first);
    return a->span.start != b->span.start ? GS_ORDER(a->span.start, b->span.start)
                                          : GS_ORDER(b->span.end, a->span.end);
}

static void put_in_order(series *of)
{
    GS_SORT(of->ranges, in_sequence_order);
    size_t kept = 0;
    GS_EACH(range, of->ranges) {
        const occurrence *last = kept ? &of->ranges.at[kept - 1] : NULL;
        if (!last || last->thread != range->thread || range->span.start >= last->span.end)
            of->ranges.at[kept++] = *range;
    }
    of->ranges.count = kept;
}

/* Of all ranges in the sequences' window, or of those that have `name`. */
static series_list collect_series(const gs_sequences *sequences, const gs_trace *trace,
                                  const char *name)
{
    series_list list = {0};
    gs_map numbers = {0};
    GS_EACH(range, trace->ranges) {
        if (range->thread == GS_NONE || range->start < sequences->window->span.start ||
            range->end > sequences->window->span.end ||
            (name ? !has_name(range->name, name) : range->end == range->start))
            continue;
        gs_thread_part part = sequences->of_thread[range->thread];
        if (part.sequence == GS_NONE)
            continue;
        const gs_sequence *sequence = &sequences->list.at[part.sequence];
        uint64_t key = gs_hash_mix(name ? 0 : hash_without_numbers(range->name), part.sequence);
        uint32_t number = gs_map_number(&numbers, key);
        if (number >= list.count)
            GS_PUSH(list, (series){.sequence = sequence, .name = range->name});
        gs_stretch entries = {gs_sequence_find(sequence, part.stretch, range->start),
                              gs_sequence_find(sequence, part.stretch, range->end)};
        GS_PUSH(list.at[number].ranges,
                (occurrence){{range->start, range->end}, range->thread, entries});
    }
    gs_map_free(&numbers);
    GS_EACH(of, list)
        put_in_order(of);
    return list;
}

static void free_series(series_list *list)
{
    GS_EACH(item, *list)
        free(item->ranges.at);
    free(list->at);
}

static bool is_followed(const series *of, const occurrence *range)
{
    return range + 1 < of->ranges.at + of->ranges.count && range[1].thread == range->thread;
}

/* Whether the program does something between a range and the next: work, or else a sync. */
static bool acts_after(const series *of, const occurrence *range, bool syncs)
{
    for (uint32_t i = range->entries.end; i < range[1].entries.first; i++) {
        const gs_call_kind *token = gs_sequence_kind(of->sequence, i);
        if (token->work || (syncs && token->sync))
            return true;
    }
    return false;
}

/* A step lasts until the next one starts, unless work comes between them, or a sync that most steps
 * do not have, such as the one that ends a warm-up. */
static int64_t step_end(const series *of, const occurrence *range, bool sync_is_usual)
{
    bool mark = range->span.start == range->span.end;
    bool ends = !is_followed(of, range) || (!mark && acts_after(of, range, !sync_is_usual));
    return ends ? range->span.end : range[1].span.start;
}

static gs_loop loop_of_series(const series *of)
{
    const gs_model *model = of->sequence->model;
    const gs_trace *trace = model->trace;
    gs_loop loop = {.parent = GS_NONE, .name = of->name, .candidate = GS_NONE};
    int64_t synced = 0;
    GS_EACH(range, of->ranges)
        synced += is_followed(of, range) && acts_after(of, range, true);
    GS_EACH(range, of->ranges) {
        int64_t start = range->span.start;
        int64_t end = step_end(of, range, gs_reaches(synced, GS_MOST, (int64_t)of->ranges.count));
        uint32_t first = gs_trace_find_call(trace, start);
        uint32_t end_call = gs_trace_find_call(trace, end);
        while (first < end_call && trace->calls.at[first].thread != range->thread)
            first++;
        if (first < end_call)
            GS_PUSH(loop.iterations, (gs_iteration){first, end_call, start, end - start, 0, 0});
    }
    gs_loop_measure(&loop, model);
    return loop;
}

bool gs_range_is_from_library(const char *name)
{
    static const char *const prefixes[] = {"aten::", "autograd::", "nccl", "cub::", "thrust::"};
    for (size_t i = 0; i < GS_COUNT(prefixes); i++)
        if (gs_text_starts_with(name, prefixes[i]))
            return true;
    return false;
}

static int64_t count_work(const gs_sequence *sequence, gs_stretch stretch)
{
    int64_t count = 0;
    for (uint32_t i = stretch.first; i < stretch.end; i++)
        count += gs_sequence_kind(sequence, i)->work;
    return count;
}

static bool holds_the_work(const series *of)
{
    gs_stretch reach = {of->ranges.at->entries.first,
                        of->ranges.at[of->ranges.count - 1].entries.end};
    int64_t entries = 0;
    GS_EACH(range, of->ranges)
        entries += range->entries.end - range->entries.first;
    if (!gs_exceeds(entries, GS_NOTABLE, (int64_t)of->sequence->entries.count))
        return false;
    int64_t inside = 0;
    GS_EACH(range, of->ranges)
        inside += count_work(of->sequence, range->entries);
    return inside > 0 && gs_reaches(inside, GS_NEARLY_ALL, count_work(of->sequence, reach));
}

static gs_loop_evidence evidence_of(const series *of)
{
    gs_level whole = {.sequence = of->sequence,
                      .stretch = {0, (uint32_t)of->sequence->entries.count}};
    gs_indexes marks = {0};
    GS_EACH(range, of->ranges)
        if (range->entries.end > range->entries.first)
            GS_PUSH(marks, range->entries.first);
    if (!marks.count)
        return (gs_loop_evidence){0};
    gs_level level = gs_level_of_marks(&whole, marks);
    gs_loop_evidence evidence = gs_level_evidence(&level);
    gs_level_free(&level);
    return evidence;
}

static bool is_profiler_step(const char *name)
{
    return name && has_name(name, "ProfilerStep");
}

bool gs_loop_is_profiler_step(const gs_loop *loop)
{
    return is_profiler_step(loop->name);
}

static bool could_be_steps(const series *of)
{
    return is_profiler_step(of->name) ||
           ((int64_t)of->ranges.count >= of->sequence->model->settings->min_iterations &&
            !gs_range_is_from_library(of->name) && holds_the_work(of));
}

static bool is_better(const gs_loop *loop, const gs_loop *other)
{
    if (!other->iterations.count || gs_loop_is_profiler_step(loop))
        return true;
    return !gs_loop_is_profiler_step(other) &&
           gs_loop_score(&loop->evidence) > gs_loop_score(&other->evidence);
}

gs_loop *gs_loops_annotated(gs_loops *loops, const gs_sequences *sequences, const gs_model *model)
{
    gs_loop *best = gs_alloc(sequences->list.count, sizeof *best);
    series_list list = collect_series(sequences, model->trace, NULL);
    GS_EACH(of, list) {
        gs_loop loop = could_be_steps(of) ? loop_of_series(of) : (gs_loop){0};
        if (!loop.iterations.count) {
            gs_loop_free(&loop);
            continue;
        }
        gs_loop_weigh(&loop, model, evidence_of(of));
        loop.candidate =
            gs_loops_list(loops, (gs_loop_candidate){loop.iterations.at->first_call, loop.name,
                                                     loop.evidence, "loop"});
        gs_loop *known = &best[of->sequence - sequences->list.at];
        if (!is_better(&loop, known)) {
            gs_loops_reject(loops, &loop, "lower-score");
            continue;
        }
        if (known->iterations.count)
            gs_loops_reject(loops, known, "lower-score");
        *known = loop;
    }
    free_series(&list);
    return best;
}

gs_loop gs_loop_of_range(const gs_sequences *sequences, const gs_model *model, const char *name)
{
    series_list list = collect_series(sequences, model->trace, name);
    const series *longest = list.at;
    GS_EACH(of, list) {
        if (of->ranges.count > longest->ranges.count)
            longest = of;
    }
    gs_loop loop = longest ? loop_of_series(longest) : (gs_loop){0};
    free_series(&list);
    return loop;
}
