#include "report/page/data.h"

#include "report/page/captions.h"
#include "report/tracks.h"
#include "report/wording.h"

#include <stdlib.h>

/* An event takes about 28 bytes of the page. Idle pieces come on top of the budget, and can be
 * several times as many. */
#define EVENT_BUDGET 60000
#define MAX_EVENTS 180000
#define LEAST_BUDGET 200
#define PER_CENT 100

static void put_events(gs_captions *out, const gs_track *track)
{
    gs_json *json = &out->page->json;
    int64_t previous = 0;
    gs_json_begin_list(json, "events");
    GS_EACH(event, track->events) {
        gs_caption said = gs_captions_add(out, track->role, event->source);
        const int64_t members[] = {event->span.start - previous,
                                   event->span.end - event->span.start,
                                   event->kind,
                                   said.label,
                                   said.about,
                                   said.amount,
                                   said.link,
                                   said.origin};
        gs_page_numbers(out->page, members, GS_COUNT(members));
        previous = event->span.start;
    }
    gs_json_end_list(json);
}

/* Anything at all in a bucket counts as one per cent, so that it can be seen. */
static void put_overview(gs_json *json, const gs_track *track, int64_t bucket, bool wanted)
{
    gs_json_begin(json, "overview");
    for (int kind = 0; wanted && kind < GS_EVENT_KIND_COUNT; kind++) {
        if (!track->overview[kind])
            continue;
        gs_json_begin_list(json, gs_event_kind_name(kind));
        for (size_t i = 0; i < GS_OVERVIEW_BUCKETS; i++) {
            int64_t covered = track->overview[kind][i];
            gs_json_integer(json, NULL,
                            gs_max(covered > 0, (PER_CENT * covered + bucket / 2) / bucket));
        }
        gs_json_end_list(json);
    }
    gs_json_end(json);
}

static void put_track_name(gs_page_input *page, const gs_track *track)
{
    static const char *const roles[] = {[GS_TRACK_RANGES] = "ranges",
                                        [GS_TRACK_CALLS] = "calls",
                                        [GS_TRACK_DEVICE] = "device",
                                        [GS_TRACK_STREAM] = "stream"};
    const gs_trace *trace = page->model->trace;
    gs_json_text(&page->json, "role", roles[track->role]);
    gs_json_bool(&page->json, "pooled", track->owner == GS_NONE);
    if (track->owner == GS_NONE)
        gs_page_text(page, "name",
                     track->role == GS_TRACK_STREAM ? "Other streams" : "Other threads");
    else if (track->role == GS_TRACK_DEVICE)
        gs_page_text(page, "name",
                     gs_event_device_text(&page->arena, &trace->devices.at[track->owner]));
    else if (track->role == GS_TRACK_STREAM)
        gs_page_text(page, "name",
                     gs_event_stream_text(&page->arena, &trace->streams.at[track->owner]));
    else
        gs_page_text(page, "name",
                     gs_event_thread_text(&page->arena, trace, &trace->threads.at[track->owner]));
}

static void put_tracks(gs_page_input *page, const gs_tracks *tracks, bool complete)
{
    gs_json *json = &page->json;
    gs_captions captions = gs_captions_open(page);
    gs_json_begin_list(json, "tracks");
    GS_EACH(track, tracks->list) {
        gs_json_begin(json, NULL);
        put_track_name(page, track);
        put_events(&captions, track);
        put_overview(json, track, tracks->bucket, !complete);
        gs_json_end(json);
    }
    gs_json_end_list(json);
    gs_captions_close(&captions);
    gs_page_kinds(page);
}

/* In the last resort, as when all events have the same time, only the overview is kept. */
static gs_spans fit_detail(gs_tracks *tracks, const gs_page_input *page)
{
    for (size_t budget = EVENT_BUDGET;; budget /= 2) {
        gs_spans detail = budget >= LEAST_BUDGET ? gs_page_detail(page, budget) : (gs_spans){0};
        gs_tracks_build(tracks, page->model, &detail);
        if (tracks->events <= MAX_EVENTS)
            return detail;
        gs_tracks_free(tracks);
        free(detail.at);
    }
}

static const char *process_text(gs_page_input *page)
{
    const char *rank = gs_trace_meta(page->model->trace, "rank");
    if (page->analysis->processes.count < 2)
        return NULL;
    return gs_wording_join(&page->arena, rank ? "rank" : "process", " ",
                           rank ? rank : gs_trace_meta(page->model->trace, "pid"));
}

static bool covers(const gs_spans *detail, gs_span window, gs_span span)
{
    return gs_spans_overlap(detail, span) == gs_overlap(window, span);
}

void gs_page_timeline(gs_page_input *page)
{
    gs_json *json = &page->json;
    if (!page->model) {
        gs_json_null(json, "timeline");
        return;
    }
    gs_tracks tracks;
    gs_spans detail = fit_detail(&tracks, page);
    gs_span window = page->model->window.span;
    bool complete = covers(&detail, window, window);
    gs_json_begin(json, "timeline");
    gs_page_text(page, "process", process_text(page));
    gs_page_span(page, "window", window);
    gs_json_bool(json, "complete", complete);
    gs_json_integer(json, "bucket", tracks.bucket);
    gs_json_begin_list(json, "detail");
    GS_EACH(span, detail)
        gs_page_span(page, NULL, *span);
    gs_json_end_list(json);
    gs_span host, work;
    gs_page_typical(page->model, &host, &work);
    gs_json_bool(json, "typicalCut",
                 !covers(&detail, window, host) || !covers(&detail, window, work));
    put_tracks(page, &tracks, complete);
    gs_json_end(json);
    gs_tracks_free(&tracks);
    free(detail.at);
}
