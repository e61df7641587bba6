#include "model/loops/arrivals.h"

#include "model/activity.h"
#include "model/host_state.h"
#include "model/iteration.h"
#include "model/thresholds.h"
#include "util/radix.h"

#include <math.h>
#include <stdlib.h>

enum {
    MOST_RESTS = 2048,
    RESTS_EXAMINED = 128
};

/* From an iteration's end to the start of the next. */
typedef struct {
    const gs_iteration *before, *after;
    gs_span span;
} rest;

typedef GS_LIST(rest) rests;

static int64_t end_of(const gs_iteration *iteration)
{
    return iteration->start + iteration->latency;
}

static int by_start(const void *a, const void *b)
{
    return GS_ORDER(((const rest *)a)->span.start, ((const rest *)b)->span.start);
}

/* The longest values of random waits lie far apart, however many waits a busy server skips. A wait
 * for the nth arrival varies less, by the root of n. Takes the values over. */
static bool varies_at_random(gs_values values, double arrivals)
{
    static const double marks[] = {0.7, 0.85, 0.95};
    double mean = 0;
    GS_EACH(value, values)
        mean += (double)*value / (double)values.count;
    bool varies = mean > 0;
    for (size_t i = 1; varies && i < GS_COUNT(marks); i++) {
        int64_t step =
            gs_values_quantile(&values, marks[i], 0) - gs_values_quantile(&values, marks[i - 1], 0);
        varies = (double)step >= GS_MUCH * mean / sqrt(arrivals);
    }
    free(values.at);
    return varies;
}

/* Against a clock, a rest varies with the work and the period does not. */
static bool rests_vary(const rests *list, double arrivals)
{
    gs_values lengths = {0};
    gs_values periods = {0};
    int64_t worked = 0;
    GS_EACH(each, *list)
        worked += each->before->latency;
    GS_EACH(each, *list) {
        GS_PUSH(lengths, gs_max(each->span.end - each->span.start, 0));
        GS_PUSH(periods, each->after->start - each->before->start - worked / (int64_t)list->count);
    }
    bool by_period = varies_at_random(periods, arrivals);
    return varies_at_random(lengths, arrivals) && by_period;
}

/* Workers that wait on one queue wake in the order in which they came to it. */
static bool wake_in_turn(const rests *list)
{
    int64_t in_turn = 0;
    for (size_t i = 1; i < list->count; i++)
        in_turn += list->at[i].span.end >= list->at[i - 1].span.end;
    return gs_reaches(in_turn, GS_NEARLY_ALL, (int64_t)list->count);
}

static int64_t longest_gap_within(const gs_loop *loop, const gs_iteration *iteration,
                                  const gs_model *model, gs_indexes *calls)
{
    int64_t longest = 0;
    gs_iteration_calls(calls, model, loop, iteration);
    for (size_t i = 1; i < calls->count; i++) {
        const gs_call *call = &model->trace->calls.at[calls->at[i]];
        if (call->start < end_of(iteration))
            longest = gs_max(longest, call->start - model->trace->calls.at[calls->at[i - 1]].end);
    }
    return longest;
}

/* Threads that contend for a lock sleep at random too, but as much within an iteration. With no
 * thread states, only a pool that mostly rests will do. */
static bool rests_are_waits(const rests *list, const gs_loop *loop, const gs_model *model,
                            bool idle_pool)
{
    gs_host_state sum = {0};
    gs_indexes calls = {0};
    gs_indexes firsts = {0};
    int64_t within = 0;
    for (size_t i = 0; i < list->count; i += list->count / RESTS_EXAMINED + 1) {
        const rest *each = &list->at[i];
        gs_host_state state = gs_host_state_during(
            &model->trace->threads.at[gs_iteration_thread(model->trace, each->after)], each->span);
        sum.running += state.running + state.not_scheduled;
        sum.asleep += state.asleep;
        sum.unknown += state.unknown;
        within += longest_gap_within(loop, each->before, model, &calls);
        GS_PUSH(firsts, each->after->first_call);
    }
    gs_topic activity = gs_activity_find(model, firsts.at, firsts.count).kind;
    free(calls.at);
    free(firsts.at);
    int64_t all = sum.running + sum.asleep + sum.unknown;
    return gs_exceeds(sum.asleep + (idle_pool ? sum.unknown : 0), GS_MOST, all) &&
           !gs_exceeds(within, GS_MOST, all) && activity > GS_TOPIC_CHILD;
}

/* Those of all workers, in the middle of the loop. */
static rests collect_rests(const gs_loop *loop, const gs_trace *trace)
{
    gs_span calls = {INT64_MAX, 0};
    GS_EACH(iteration, loop->iterations)
        calls = gs_span_hull(calls, (gs_span){iteration->first_call, iteration->end_call});
    int64_t margin = gs_scale(calls.end - calls.start,
                              (1 - gs_share(MOST_RESTS, (int64_t)loop->iterations.count)) / 2);
    rests list = {0};
    for (size_t i = 1; i < loop->iterations.count; i++) {
        const gs_iteration *after = &loop->iterations.at[i], *before = after - 1;
        if (after->first_call >= calls.start + margin && after->first_call <= calls.end - margin &&
            before->start + before->period == after->start &&
            gs_iteration_thread(trace, before) == gs_iteration_thread(trace, after))
            GS_PUSH(
                list,
                (rest){before, after, {end_of(before), trace->calls.at[after->first_call].start}});
    }
    GS_SORT(list, by_start);
    return list;
}

static bool pool_waits(const gs_loop *loop, const gs_model *model, int64_t workers)
{
    rests list = collect_rests(loop, model->trace);
    int64_t resting = 0, all = 0, ahead = 0;
    GS_EACH(each, list) {
        resting += gs_max(each->span.end - each->span.start, 0);
        all += each->before->period;
        ahead += each->span.end < each->span.start;
    }
    double idle_workers = (double)workers * gs_share(resting, all);
    bool waits =
        list.count >= GS_LONG_RUN && gs_reaches(resting, GS_NOTABLE, all) &&
        !gs_exceeds(ahead, GS_NOTABLE, (int64_t)list.count) &&
        (rests_vary(&list, 1) ||
         (workers > 1 && wake_in_turn(&list) && rests_vary(&list, fmax(idle_workers, 1)))) &&
        rests_are_waits(&list, loop, model, workers > 1 && gs_exceeds(resting, GS_MOST, all));
    free(list.at);
    return waits;
}

/* A program that starts a thread whenever another ends is never without one. */
static bool threads_start_at_random(const gs_loop *loop)
{
    gs_spans requests = {0};
    gs_values starts = {0};
    GS_EACH(iteration, loop->iterations) {
        GS_PUSH(requests, (gs_span){iteration->start, end_of(iteration)});
        GS_PUSH(starts, iteration->start);
    }
    gs_values_sort(&starts);
    gs_values gaps = {0};
    for (size_t i = 1; i < starts.count; i++)
        GS_PUSH(gaps, starts.at[i] - starts.at[i - 1]);
    free(starts.at);
    gs_spans_merge(&requests);
    gs_values lulls = {0};
    int64_t empty = 0;
    for (size_t i = 1; i < requests.count; i++) {
        GS_PUSH(lulls, requests.at[i].start - requests.at[i - 1].end);
        empty += requests.at[i].start - requests.at[i - 1].end;
    }
    bool rests_at_times =
        lulls.count >= GS_MANY &&
        gs_reaches(empty, GS_NOISE, requests.at[requests.count - 1].end - requests.at->start);
    free(requests.at);
    bool by_gaps = varies_at_random(gaps, 1);
    return varies_at_random(lulls, GS_SEVERAL) && by_gaps && rests_at_times;
}

bool gs_arrivals_are_random(const gs_loop *loop, const gs_model *model)
{
    if (loop->iterations.count < GS_LONG_RUN || !gs_arrivals_are_possible(model))
        return false;
    int64_t workers = 1;
    for (size_t i = 1; i < loop->iterations.count; i++)
        workers += gs_iteration_thread(model->trace, &loop->iterations.at[i]) !=
                   gs_iteration_thread(model->trace, &loop->iterations.at[i - 1]);
    return gs_exceeds(workers, GS_MOST, (int64_t)loop->iterations.count)
               ? threads_start_at_random(loop)
               : pool_waits(loop, model, workers);
}
