#include "model/loops/annotated.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

/* A thread's ranges whose names differ only in their numbers. */
typedef struct {
    uint32_t thread;
    const char *name;
    GS_LIST(gs_span) spans; /* none inside another */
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

/* Of all ranges in the window, or of those that have `name`. */
static series_list collect_series(const gs_model *model, const char *name)
{
    series_list list = {0};
    gs_map numbers = {0};
    GS_EACH(range, model->trace->ranges) {
        if (range->thread == GS_NONE || range->start < model->window.start ||
            range->end > model->window.end ||
            (name ? !has_name(range->name, name) : range->end == range->start))
            continue;
        uint64_t key = gs_hash_mix(name ? 0 : hash_without_numbers(range->name), range->thread);
        uint32_t number = gs_map_number(&numbers, key);
        if (number >= list.count)
            GS_PUSH(list, (series){.thread = range->thread, .name = range->name});
        series *of = &list.at[number];
        if (!of->spans.count || range->start >= of->spans.at[of->spans.count - 1].end)
            GS_PUSH(of->spans, (gs_span){range->start, range->end});
    }
    gs_map_free(&numbers);
    return list;
}

static void free_series(series_list *list)
{
    GS_EACH(item, *list)
        free(item->spans.at);
    free(list->at);
}

/* Whether the program does something between a range and the next: work, or else a sync. */
static bool acts_after(const gs_span *span, const gs_sequence *sequence, bool syncs)
{
    uint32_t end = gs_sequence_find(sequence, span[1].start);
    for (uint32_t i = gs_sequence_find(sequence, span->end); i < end; i++) {
        const gs_call_kind *token = gs_sequence_kind(sequence, i);
        if (token->work || (syncs && token->sync))
            return true;
    }
    return false;
}

/* A step lasts until the next one starts, unless work comes between them, or a sync that most steps
 * do not have, such as the one that ends a warm-up. */
static int64_t step_end(const series *of, const gs_span *span, const gs_sequence *sequence,
                        bool sync_is_usual)
{
    bool last = span + 1 == of->spans.at + of->spans.count;
    bool mark = span->start == span->end;
    return last || (!mark && acts_after(span, sequence, !sync_is_usual)) ? span->end
                                                                         : span[1].start;
}

static gs_loop loop_of_series(const series *of, const gs_sequence *sequence)
{
    const gs_trace *trace = sequence->model->trace;
    gs_loop loop = {.thread = of->thread, .parent = GS_NONE, .name = of->name};
    size_t followed = 0;
    for (size_t i = 0; i + 1 < of->spans.count; i++)
        followed += acts_after(&of->spans.at[i], sequence, true);
    GS_EACH(span, of->spans) {
        int64_t end = step_end(of, span, sequence, 2 * followed >= of->spans.count);
        uint32_t first = gs_trace_find_call(trace, span->start);
        uint32_t end_call = gs_trace_find_call(trace, end);
        while (first < end_call && trace->calls.at[first].thread != of->thread)
            first++;
        if (first < end_call)
            GS_PUSH(loop.iterations, (gs_iteration){.first_call = first,
                                                    .end_call = end_call,
                                                    .start = span->start,
                                                    .period = end - span->start});
    }
    gs_loop_measure(&loop, sequence->model);
    return loop;
}

static bool mentions(const char *name, const char *const *words, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (strcasestr(name, words[i]))
            return true;
    }
    return false;
}

static bool is_called_step(const char *name)
{
    static const char *const words[] = {"step",    "iter",  "frame", "batch",
                                        "request", "token", "tick"};
    return mentions(name, words, GS_COUNT(words));
}

static bool is_called_part(const char *name)
{
    static const char *const words[] = {"aten::", "autograd::", "nccl",
                                        "layer",  "cub::",      "thrust::"};
    return mentions(name, words, GS_COUNT(words));
}

static bool is_profiler_step(const char *name)
{
    return has_name(name, "ProfilerStep");
}

static bool holds_the_work(const series *of, const gs_sequence *sequence)
{
    int64_t inside = 0;
    GS_EACH(span, of->spans)
        inside += gs_sequence_find(sequence, span->end) - gs_sequence_find(sequence, span->start);
    int64_t reach = gs_sequence_find(sequence, of->spans.at[of->spans.count - 1].end) -
                    gs_sequence_find(sequence, of->spans.at[0].start);
    /* A step's closing sync may be outside its range. */
    int64_t allowance = is_called_step(of->name) ? (int64_t)of->spans.count : 0;
    return inside > 0 && 10 * (inside + allowance) >= 9 * reach &&
           3 * reach >= (int64_t)sequence->steps.count;
}

/* 0 for ranges that are not steps. A telling name comes first, then the outermost. */
static int64_t rank_series(const series *of, const gs_sequence *sequence)
{
    int64_t count = (int64_t)of->spans.count;
    if (is_profiler_step(of->name))
        return INT64_MAX;
    if (count < sequence->model->settings->min_iterations || is_called_part(of->name) ||
        !holds_the_work(of, sequence))
        return 0;
    return (is_called_step(of->name) ? 2 : 1) * (int64_t)UINT32_MAX - count;
}

gs_annotated *gs_loops_annotated(const gs_sequence *sequences, const gs_model *model)
{
    size_t threads = model->trace->threads.count;
    gs_annotated *best = gs_alloc(threads, sizeof *best);
    struct choice {
        const series *of;
        int64_t rank;
    } *choices = gs_alloc(threads, sizeof *choices);
    series_list list = collect_series(model, NULL);
    GS_EACH(of, list) {
        int64_t rank = rank_series(of, &sequences[of->thread]);
        if (rank > choices[of->thread].rank)
            choices[of->thread] = (struct choice){of, rank};
    }
    for (size_t i = 0; i < threads; i++) {
        const series *of = choices[i].of;
        if (of)
            best[i] = (gs_annotated){loop_of_series(of, &sequences[i]), is_called_step(of->name),
                                     is_profiler_step(of->name)};
    }
    free_series(&list);
    free(choices);
    return best;
}

gs_loop gs_loop_of_range(const gs_sequence *sequences, const gs_model *model, const char *name)
{
    series_list list = collect_series(model, name);
    const series *longest = list.at;
    GS_EACH(of, list) {
        if (of->spans.count > longest->spans.count)
            longest = of;
    }
    gs_loop loop = longest ? loop_of_series(longest, &sequences[longest->thread]) : (gs_loop){0};
    free_series(&list);
    return loop;
}
