#include "report/page/data.h"

#include "model/place.h"
#include "report/tracks.h"
#include "report/wording.h"

#include <stdlib.h>
#include <string.h>

/* An event takes about 25 bytes of the page. Idle pieces come on top of the budget, and can be
 * several times as many. */
#define EVENT_BUDGET 60000
#define MAX_EVENTS 180000
#define LEAST_BUDGET 1000
#define TEXT_BUDGET 1500000
#define MAX_LABEL_SIZE 400
#define PER_CENT 100

typedef struct {
    gs_page_input *page;
    const gs_model *model;
    gs_map text_numbers, shape_numbers, links;
    GS_LIST(const char *) texts; /* the first is empty */
    size_t text_size;
} writer;

/* The members of an event after its times and kind. */
typedef struct {
    int64_t label, about; /* indexes of texts */
    int64_t amount;       /* the time that a call waited, or the bytes that an operation moved */
    int64_t link;         /* shared by a call and its operations; 0 for none */
} description;

/* Past the budget, events go unnamed. Long texts stop sooner, to leave room for the names. */
static int64_t text_number(writer *out, const char *text)
{
    if (!text || !text[0])
        return 0;
    uint64_t key = gs_hash_text(0, text);
    size_t budget = strlen(text) < sizeof(gs_name) ? TEXT_BUDGET : TEXT_BUDGET / 2;
    if (gs_map_get(&out->text_numbers, key) == GS_NONE && out->text_size > budget)
        return 0;
    uint32_t number = gs_map_number(&out->text_numbers, key) + 1;
    if (number == out->texts.count) {
        size_t used;
        GS_PUSH(out->texts, gs_page_cut(out->page, text, MAX_LABEL_SIZE, &used));
        out->text_size += used;
    }
    return number;
}

static int64_t link_number(writer *out, uint32_t call)
{
    if (call == GS_NONE || out->model->trace->calls.at[call].op == GS_NONE)
        return 0;
    return gs_map_number(&out->links, call) + 1;
}

static description describe_call(writer *out, uint32_t index)
{
    const gs_trace *trace = out->model->trace;
    return (description){
        .label = text_number(out, gs_call_api(trace, &trace->calls.at[index])->name),
        .about =
            text_number(out, gs_place_full_text(&gs_model_site(out->model, index)->place).text)};
}

/* Shortening a template's name is slow, so each shape's is kept. */
static description describe_operation(writer *out, const gs_op *op)
{
    uint64_t key = 2 * (uint64_t)op->shape;
    if (gs_map_get(&out->shape_numbers, key) == GS_NONE) {
        gs_arena *arena = &out->page->arena;
        const gs_shape_row *shape = gs_op_shape(out->model->trace, op);
        gs_name name = gs_shape_text(shape);
        bool shortened = shape->name[0] && strcmp(shape->name, name.text) != 0;
        const char *about = gs_wording_join(arena, gs_event_shape_text(arena, shape), "\n",
                                            shortened ? shape->name : NULL);
        gs_map_set(&out->shape_numbers, key, (uint32_t)text_number(out, name.text));
        gs_map_set(&out->shape_numbers, key + 1, (uint32_t)text_number(out, about));
    }
    return (description){.label = gs_map_get(&out->shape_numbers, key),
                         .about = gs_map_get(&out->shape_numbers, key + 1),
                         .amount = op->bytes,
                         .link = link_number(out, op->call)};
}

static description describe(writer *out, gs_track_role role, uint32_t source)
{
    const gs_trace *trace = out->model->trace;
    if (source == GS_NONE)
        return (description){0};
    if (role == GS_TRACK_RANGES)
        return (description){.label = text_number(out, trace->ranges.at[source].name)};
    if (role == GS_TRACK_STREAM)
        return describe_operation(out, &trace->ops.at[source]);
    description call = describe_call(out, source);
    if (role == GS_TRACK_CALLS) {
        call.amount = out->model->order.waits[source].ns;
        call.link = link_number(out, source);
    }
    return call;
}

static void put_events(writer *out, const gs_track *track)
{
    gs_json *json = &out->page->json;
    int64_t previous = 0;
    gs_json_begin_list(json, "events");
    GS_EACH(event, track->events) {
        description said = describe(out, track->role, event->source);
        const int64_t members[] = {event->span.start - previous,
                                   event->span.end - event->span.start,
                                   event->kind,
                                   said.label,
                                   said.about,
                                   said.amount,
                                   said.link};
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
    if (track->role == GS_TRACK_DEVICE)
        gs_page_text(page, "name",
                     gs_event_device_text(&page->arena, &trace->devices.at[track->owner]));
    else if (track->role == GS_TRACK_STREAM)
        gs_page_text(page, "name",
                     gs_event_stream_text(&page->arena, &trace->streams.at[track->owner]));
    else
        gs_page_text(page, "name",
                     gs_event_thread_text(&page->arena, &trace->threads.at[track->owner]));
}

static void put_tracks(gs_page_input *page, const gs_tracks *tracks, bool complete)
{
    gs_json *json = &page->json;
    writer out = {.page = page, .model = page->model};
    GS_PUSH(out.texts, "");
    gs_json_begin_list(json, "tracks");
    GS_EACH(track, tracks->list) {
        gs_json_begin(json, NULL);
        put_track_name(page, track);
        put_events(&out, track);
        put_overview(json, track, tracks->bucket, !complete);
        gs_json_end(json);
    }
    gs_json_end_list(json);
    gs_json_begin_list(json, "texts");
    GS_EACH(text, out.texts)
        gs_json_text(json, NULL, *text);
    gs_json_end_list(json);
    gs_page_kinds(page);
    gs_map_free(&out.text_numbers);
    gs_map_free(&out.shape_numbers);
    gs_map_free(&out.links);
    free(out.texts.at);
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
    bool complete = gs_spans_overlap(&detail, window) == window.end - window.start;
    gs_json_begin(json, "timeline");
    gs_page_text(page, "process", process_text(page));
    gs_page_span(page, "window", window);
    gs_json_bool(json, "complete", complete);
    gs_json_integer(json, "leftOut", (int64_t)tracks.left_out);
    gs_json_integer(json, "bucket", tracks.bucket);
    gs_json_begin_list(json, "detail");
    GS_EACH(span, detail)
        gs_page_span(page, NULL, *span);
    gs_json_end_list(json);
    put_tracks(page, &tracks, complete);
    gs_json_end(json);
    gs_tracks_free(&tracks);
    free(detail.at);
}
