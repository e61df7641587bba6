#include "report/page/data.h"

#include "model/place.h"
#include "report/wording.h"
#include "rules/jitter/pace.h"

#include <math.h>
#include <stdlib.h>

#define MAX_COLUMNS 1000
#define BINS 40
#define MAX_ITERATION_LINES 200
/* Times that spread over more than this factor are binned by ratio. */
#define LOG_SPREAD 10
/* An iteration whose pace is this many times its own time has only queued its work. */
#define FAR_AHEAD 1.25

typedef struct {
    const gs_loop *loop; /* or NULL */
    gs_pacer pacer;
    bool by_pace; /* the host runs ahead, so its own times would mislead */
} series;

static int by_duration(const void *left, const void *right)
{
    const gs_slow_iteration *a = left, *b = right;
    return a->duration != b->duration ? GS_ORDER(b->duration, a->duration)
                                      : GS_ORDER(a->index, b->index);
}

gs_spikes gs_page_spikes(const gs_loop_summary *loop)
{
    gs_spikes spikes = {0};
    GS_EACH(slow, loop->slow)
        GS_PUSH(spikes, *slow);
    GS_SORT(spikes, by_duration);
    spikes.count = (size_t)gs_min((int64_t)spikes.count, GS_PAGE_SPIKES);
    return spikes;
}

const gs_loop *gs_page_model_loop(const gs_page_input *page, size_t index)
{
    if (!page->model || index >= page->model->loops.list.count ||
        index >= page->analysis->loops.count)
        return NULL;
    return &page->model->loops.list.at[index];
}

gs_span gs_page_iteration_span(const gs_loop *loop, int64_t index)
{
    if (!loop || index < 0 || (size_t)index >= loop->iterations.count)
        return (gs_span){0};
    const gs_iteration *iteration = &loop->iterations.at[index];
    return (gs_span){iteration->start, iteration->start + gs_iteration_time(loop, iteration)};
}

static series series_of(const gs_page_input *page, size_t index)
{
    series of = {.loop = gs_page_model_loop(page, index),
                 .by_pace = gs_wording_enqueues(&page->analysis->loops.at[index])};
    if (!of.loop)
        return of;
    of.pacer = gs_pacer_of(page->model, of.loop);
    size_t ahead = 0;
    GS_EACH(iteration, of.loop->iterations)
        ahead += gs_pacer_time(&of.pacer, iteration) >
                 gs_scale(gs_iteration_time(of.loop, iteration), FAR_AHEAD);
    /* Any loop's last period is short, as it ends with the last call. */
    of.by_pace |= ahead > 1;
    return of;
}

static int64_t time_of(const series *of, size_t index)
{
    const gs_iteration *iteration = &of->loop->iterations.at[index];
    return of->by_pace ? gs_pacer_time(&of->pacer, iteration)
                       : gs_iteration_time(of->loop, iteration);
}

/* Where the GPU sets its pace, the host has long moved on when the work runs. */
static gs_span shown_span(const series *of, size_t index)
{
    const gs_iteration *iteration = &of->loop->iterations.at[index];
    int64_t time = time_of(of, index);
    bool queued = time > gs_iteration_time(of->loop, iteration);
    int64_t end = iteration->start + (queued ? gs_max(iteration->latency, time) : time);
    return (gs_span){end - time, end};
}

/* Each column is the longest of `step` iterations, so no spike is averaged away. */
static void put_columns(gs_page_input *page, const series *of)
{
    gs_json *json = &page->json;
    const gs_loop *loop = of->loop;
    size_t count = loop->iterations.count;
    size_t step = (count + MAX_COLUMNS - 1) / MAX_COLUMNS;
    gs_json_integer(json, "step", (int64_t)step);
    gs_json_begin_list(json, "columns");
    for (size_t first = 0; first < count; first += step) {
        size_t longest = first;
        for (size_t i = first; i < first + step && i < count; i++)
            longest = time_of(of, i) > time_of(of, longest) ? i : longest;
        gs_json_begin(json, NULL);
        gs_json_integer(json, "index", (int64_t)longest);
        gs_page_span(page, "span", shown_span(of, longest));
        gs_json_integer(json, "time", gs_iteration_time(loop, &loop->iterations.at[longest]));
        gs_json_integer(json, "pace", time_of(of, longest));
        gs_json_end(json);
    }
    gs_json_end_list(json);
}

static void put_histogram(gs_json *json, const series *of)
{
    const gs_loop *loop = of->loop;
    int64_t least = INT64_MAX, most = 1, counts[BINS] = {0};
    for (size_t i = loop->warm_up; i < loop->iterations.count; i++) {
        least = gs_min(least, gs_max(1, time_of(of, i)));
        most = gs_max(most, time_of(of, i) + 1);
    }
    most = gs_max(most, least + BINS);
    bool by_ratio = most / least >= LOG_SPREAD;
    for (size_t i = loop->warm_up; i < loop->iterations.count; i++) {
        int64_t time = gs_max(1, time_of(of, i));
        double position = by_ratio ? log(gs_share(time, least)) / log(gs_share(most, least))
                                   : gs_share(time - least, most - least);
        counts[gs_clamp(gs_scale(BINS, position), 0, BINS - 1)]++;
    }
    gs_json_begin(json, "histogram");
    gs_json_integer(json, "least", least);
    gs_json_integer(json, "most", most);
    gs_json_bool(json, "byRatio", by_ratio);
    gs_json_begin_list(json, "counts");
    for (size_t i = 0; i < BINS; i++)
        gs_json_integer(json, NULL, counts[i]);
    gs_json_end_list(json);
    gs_json_end(json);
}

static void put_series(gs_page_input *page, const series *of)
{
    const gs_loop *loop = of->loop;
    gs_json *json = &page->json;
    if (!loop) {
        gs_json_null(json, "series");
        return;
    }
    gs_json_begin(json, "series");
    gs_json_integer(json, "warmUp", (int64_t)loop->warm_up);
    gs_json_integer(json, "typicalIndex", (int64_t)loop->typical);
    gs_page_span(page, "typical", shown_span(of, loop->typical));
    put_columns(page, of);
    put_histogram(json, of);
    gs_json_end(json);
}

static void put_spikes(gs_page_input *page, const gs_loop_summary *loop, const series *of)
{
    gs_json *json = &page->json;
    gs_spikes spikes = gs_page_spikes(loop);
    gs_json_integer(json, "spikeCount", loop->slow_count);
    gs_json_begin_list(json, "spikes");
    GS_EACH(spike, spikes) {
        gs_json_begin(json, NULL);
        gs_json_integer(json, "index", spike->index);
        gs_span span = {spike->start, spike->start + spike->duration};
        if (of->loop && spike->duration == time_of(of, (size_t)spike->index))
            span = shown_span(of, (size_t)spike->index);
        gs_page_span(page, "span", span);
        gs_json_integer(json, "time", spike->duration);
        gs_json_integer(json, "extra", spike->extra);
        gs_page_text(page, "cause", spike->cause);
        gs_page_text(page, "evidence", spike->evidence);
        gs_json_text(json, "site", gs_place_full_text(&spike->place).text);
        gs_json_end(json);
    }
    gs_json_end_list(json);
    free(spikes.at);
}

static void put_quantiles(gs_json *json, const char *key, const gs_quantiles *times)
{
    gs_json_begin(json, key);
    gs_json_integer(json, "p50", times->p50);
    gs_json_integer(json, "p99", times->p99);
    gs_json_integer(json, "p999", times->p999);
    gs_json_integer(json, "max", times->max);
    gs_json_end(json);
}

static void put_loop(gs_page_input *page, size_t index)
{
    const gs_analysis *analysis = page->analysis;
    const gs_loop_summary *loop = &analysis->loops.at[index];
    gs_json *json = &page->json;
    gs_json_begin(json, NULL);
    gs_page_text(page, "title", gs_wording_loop(&page->arena, analysis, loop));
    gs_page_text(page, "slow", gs_wording_slow(&page->arena, analysis, loop));
    gs_page_text(page, "worst", gs_wording_worst(&page->arena, analysis, loop));
    gs_json_bool(json, "paced", loop->paced);
    gs_json_integer(json, "iterations", loop->iterations);
    gs_json_integer(json, "deadline",
                    index == 0 || loop->deadline_misses > 0 ? analysis->deadline : 0);
    series of = series_of(page, index);
    gs_json_bool(json, "runsAhead", of.by_pace);
    put_quantiles(json, "time", &loop->time);
    put_quantiles(json, "pace", of.by_pace ? &loop->pace : &loop->time);
    gs_json_integer(json, "gpuTime", loop->gpu_time);
    put_series(page, &of);
    put_spikes(page, loop, &of);
    gs_json_end(json);
}

static void put_asked_iteration(gs_page_input *page)
{
    const gs_analysis *analysis = page->analysis;
    gs_json *json = &page->json;
    gs_json_integer(json, "iteration", analysis->iteration);
    gs_json_begin_list(json, "iterationLines");
    for (size_t i = 0; i < analysis->iteration_lines.count && i < MAX_ITERATION_LINES; i++) {
        const gs_iteration_line *line = &analysis->iteration_lines.at[i];
        gs_json_begin(json, NULL);
        gs_page_text(page, "what", line->what);
        gs_json_text(json, "site", gs_place_text(&line->place).text);
        gs_json_integer(json, "time", line->ns);
        gs_json_integer(json, "typical", line->typical_ns);
        gs_json_end(json);
    }
    gs_json_end_list(json);
}

void gs_page_loops(gs_page_input *page)
{
    gs_json_begin_list(&page->json, "loops");
    for (size_t i = 0; i < page->analysis->loops.count && i < GS_PAGE_LOOPS; i++)
        put_loop(page, i);
    gs_json_end_list(&page->json);
    put_asked_iteration(page);
}
