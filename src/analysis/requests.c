#include "analysis/requests.h"

#include "model/thresholds.h"

#include <stdlib.h>
#include <string.h>

static int by_start(const void *a, const void *b)
{
    return GS_ORDER(((const gs_request *)a)->start, ((const gs_request *)b)->start);
}

gs_requests gs_requests_of(const gs_loop_summary *loop)
{
    gs_requests requests = {0};
    GS_EACH(series, loop->series)
        for (size_t i = 0; i < series->starts.count; i++)
            GS_PUSH(requests, (gs_request){series->starts.at[i], series->latencies.at[i], series});
    GS_SORT(requests, by_start);
    return requests;
}

static int by_requests(const void *left, const void *right)
{
    const gs_endpoint_summary *a = left, *b = right;
    return a->requests != b->requests ? GS_ORDER(b->requests, a->requests)
                                      : strcmp(a->name, b->name);
}

static void summarize_endpoints(gs_loop_summary *loop)
{
    gs_map numbers = {0};
    gs_values *latencies = gs_alloc(loop->series.count, sizeof *latencies);
    GS_EACH(series, loop->series) {
        uint32_t number = gs_map_number(&numbers, gs_hash_text(0, series->endpoint));
        if (number == loop->endpoints.count)
            GS_PUSH(loop->endpoints, (gs_endpoint_summary){.name = series->endpoint});
        GS_EACH(latency, series->latencies)
            GS_PUSH(latencies[number], *latency);
    }
    GS_EACH(endpoint, loop->endpoints) {
        gs_values *own = &latencies[endpoint - loop->endpoints.at];
        endpoint->requests = (int64_t)own->count;
        endpoint->latency = gs_quantiles_of(own);
        free(own->at);
    }
    GS_SORT(loop->endpoints, by_requests);
    gs_map_free(&numbers);
    free(latencies);
}

/* A long request meets more others than a short one, so only what it finds at its start counts:
 * that does not depend on its own size. Kinds are not mixed. */
static gs_crowding measure_crowding(const gs_loop_summary *loop)
{
    gs_requests requests = gs_requests_of(loop);
    gs_values alone = {0};
    gs_values beside = {0};
    int64_t busy_until = INT64_MIN;
    GS_EACH(request, requests) {
        gs_values *group = request->start < busy_until ? &beside : &alone;
        if (strcmp(request->series->endpoint, loop->endpoints.at->name) == 0)
            GS_PUSH(*group, request->latency);
        busy_until = gs_max(busy_until, request->start + request->latency);
    }
    gs_crowding crowding = {.alone = (int64_t)alone.count,
                            .alone_p50 = gs_values_quantile(&alone, 0.5, 0),
                            .beside = (int64_t)beside.count,
                            .beside_p50 = gs_values_quantile(&beside, 0.5, 0)};
    crowding.known = gs_min(crowding.alone, crowding.beside) >= GS_LONG_RUN &&
                     gs_exceeds(crowding.beside_p50, 1 + GS_NOTABLE, crowding.alone_p50) &&
                     gs_values_quantile(&beside, 1 - GS_USUALLY, 0) > crowding.alone_p50 &&
                     gs_values_quantile(&alone, GS_USUALLY, 0) < crowding.beside_p50;
    free(alone.at);
    free(beside.at);
    free(requests.at);
    return crowding;
}

void gs_requests_summarize(gs_loop_summary *loop)
{
    summarize_endpoints(loop);
    if (loop->endpoints.count)
        loop->crowding = measure_crowding(loop);
}

void gs_requests_add_facts(gs_facts *facts, gs_arena *arena, const gs_loop_summary *loop)
{
    gs_span starts = {INT64_MAX, INT64_MIN};
    int64_t count = 0;
    GS_EACH(series, loop->series)
        GS_EACH(start, series->starts) {
            starts = gs_span_hull(starts, (gs_span){*start, *start});
            count++;
        }
    gs_facts_count(facts, arena, "requests", loop->iterations);
    gs_facts_count(facts, arena, "threads", loop->workers);
    if (loop->processes > 1)
        gs_facts_count(facts, arena, "processes", loop->processes);
    if (count > 1)
        gs_facts_time(facts, arena, "every", (starts.end - starts.start) / (count - 1));
    gs_facts_time(facts, arena, "p50", loop->latency.p50);
    gs_facts_time(facts, arena, "p99", loop->latency.p99);
}
