/* One distribution of latencies for a server's worker processes. */
#include "analysis/moments.h"
#include "analysis/requests.h"
#include "job/merge.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const gs_loop_summary *paced_loop(const gs_member *member)
{
    const gs_analysis *analysis = &member->analysis;
    return analysis->has_main_loop && analysis->loops.at->series.count ? analysis->loops.at : NULL;
}

static bool waits_for_ranks(const gs_member *member)
{
    GS_EACH(process, member->analysis.processes)
        if (process->waiting || process->collectives)
            return true;
    return false;
}

static bool share_endpoint(const gs_loop_summary *a, const gs_loop_summary *b)
{
    GS_EACH(one, a->series)
        GS_EACH(other, b->series)
            if (strcmp(one->endpoint, other->endpoint) == 0)
                return true;
    return false;
}

/* Where the clocks cannot be compared, the traces are taken to start together. */
static int64_t offset_between(const gs_analysis *from, const gs_analysis *to)
{
    double offset = (double)from->origin - (double)to->origin;
    return from->wall_clock && to->wall_clock && fabs(offset) < (double)GS_TIME_LIMIT
               ? from->origin - to->origin
               : 0;
}

static bool run_together(const gs_analysis *a, const gs_analysis *b)
{
    int64_t offset = offset_between(a, b);
    return gs_overlap((gs_span){a->window.start + offset, a->window.end + offset}, b->window) > 0;
}

static bool may_join(const gs_member *member, const gs_members *pool)
{
    const gs_loop_summary *loop = paced_loop(member);
    bool together = false, alike = false;
    GS_EACH(worker, *pool) {
        if (*worker == member || !loop)
            return false;
        together = together || run_together(&member->analysis, &(*worker)->analysis);
        alike = alike || share_endpoint(loop, paced_loop(*worker));
    }
    return together && alike && !waits_for_ranks(member) &&
           member->analysis.deadline == pool->at[0]->analysis.deadline;
}

/* Ranks that keep step all make as many iterations, give or take one at each end. */
static bool may_keep_step(const gs_members *pool)
{
    bool ranked = false;
    gs_span counts = {INT64_MAX, 0};
    GS_EACH(worker, *pool) {
        int64_t count = paced_loop(*worker)->iterations;
        ranked |= (*worker)->analysis.processes.at->rank >= 0;
        counts = gs_span_hull(counts, (gs_span){count, count});
    }
    return ranked && counts.end - counts.start <= 2;
}

gs_members gs_merge_find_pool(const gs_merge *merge)
{
    gs_members pool = {0};
    gs_member *busiest = NULL;
    GS_EACH(member, merge->members)
        if (paced_loop(*member) && !(*member)->helper && !waits_for_ranks(*member) &&
            (!busiest || paced_loop(*member)->iterations > paced_loop(busiest)->iterations))
            busiest = *member;
    if (!busiest || merge->own.findings.count)
        return pool;
    GS_PUSH(pool, busiest);
    /* A worker that replaces another may overlap only a third. */
    for (size_t known = 0; known < pool.count;) {
        known = pool.count;
        GS_EACH(member, merge->members)
            if (may_join(*member, &pool))
                GS_PUSH(pool, *member);
    }
    if (pool.count == 1 || may_keep_step(&pool))
        pool.count = 0;
    return pool;
}

static void add_worker(gs_loop_summary *pooled, const gs_member *worker, const gs_merge *merge)
{
    const gs_loop_summary *loop = paced_loop(worker);
    int64_t offset = offset_between(&worker->analysis, &merge->result);
    pooled->workers += loop->workers;
    pooled->processes += gs_max(loop->processes, 1);
    pooled->iterations += loop->iterations;
    pooled->deadline_misses += loop->deadline_misses;
    pooled->slow_count += loop->slow_count;
    GS_EACH(slow, loop->slow) {
        gs_slow_iteration copy = *slow;
        copy.start += offset;
        copy.foreign = worker != merge->quoted;
        GS_PUSH(pooled->slow, copy);
    }
    GS_EACH(series, loop->series) {
        gs_series copy = {.pid = series->pid,
                          .host = series->host,
                          .endpoint = series->endpoint,
                          .foreign = worker != merge->quoted};
        for (size_t i = 0; i < series->starts.count; i++) {
            GS_PUSH(copy.starts, series->starts.at[i] + offset);
            GS_PUSH(copy.latencies, series->latencies.at[i]);
        }
        GS_PUSH(pooled->series, copy);
    }
}

static int by_start(const void *a, const void *b)
{
    return GS_ORDER(((const gs_slow_iteration *)a)->start, ((const gs_slow_iteration *)b)->start);
}

static void measure(gs_loop_summary *pooled)
{
    gs_values latencies = {0};
    gs_moments moments = {0};
    GS_EACH(series, pooled->series)
        GS_EACH(latency, series->latencies) {
            GS_PUSH(latencies, *latency);
            gs_moments_add(&moments, *latency);
        }
    pooled->time = pooled->pace = pooled->latency = gs_quantiles_of(&latencies);
    pooled->mean = llround(moments.mean);
    pooled->deviation = pooled->pace_deviation = gs_moments_deviation(&moments);
    free(latencies.at);
    gs_slow_iterations worst = gs_slow_worst(&pooled->slow, GS_MOST_SLOW);
    free(pooled->slow.at);
    pooled->slow = worst;
    GS_SORT(pooled->slow, by_start);
    gs_requests_summarize(pooled);
}

void gs_merge_requests(gs_merge *merge)
{
    gs_analysis *result = &merge->result;
    if (!merge->pool.count)
        return;
    const gs_loop_summary *quoted = result->loops.at;
    gs_loop_summary pooled = {.thread = quoted->thread,
                              .name = quoted->name,
                              .place = quoted->place,
                              .paced = true,
                              .pacing = GS_PACED,
                              .serves = true,
                              .parent = -1,
                              .period = quoted->period,
                              .gpu_time = quoted->gpu_time,
                              .graph_time = quoted->graph_time};
    GS_EACH(worker, merge->pool)
        add_worker(&pooled, *worker, merge);
    measure(&pooled);
    GS_PUSH(merge->own.loops, pooled);
    result->loops.at = gs_clone(quoted, result->loops.count, sizeof *quoted);
    result->loops.at[0] = pooled;

    /* A verdict that tells of what the trace lacks, or of a death, stands. */
    if (!result->verdict.parts.count || merge->quoted->analysis.processes.at->death.signal)
        return;
    gs_facts facts = {0};
    gs_facts_flag(&facts, "main");
    gs_facts_percent(&facts, &merge->own.arena, "idle", result->verdict.idle_share);
    gs_requests_add_facts(&facts, &merge->own.arena, &pooled);
    result->verdict.text.text = gs_merge_word(merge, "verdict.server", facts);
}
