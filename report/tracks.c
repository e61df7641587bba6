#include "report/tracks.h"
#include "model/idle.h"

#include <stdlib.h>

#define MAX_THREADS 16
#define MAX_STREAMS 40
#define MAX_DEVICES 16
/* Among more than a few tracks of a role, one with under a part of their events is not kept apart.
 */
#define FEW_TRACKS 12
#define QUIET_PARTS 100

typedef struct {
    gs_tracks *tracks;
    const gs_model *model;
    const gs_spans *detail;
    bool *launched_detail; /* for each call, whether some of its work is in the detail */
    gs_map index;          /* from a role and an owner to the track */
} builder;

typedef void event_visitor(builder *build, gs_track_role role, uint32_t owner, gs_event event);

static uint64_t track_key(gs_track_role role, uint32_t owner)
{
    return (uint64_t)role << 32 | owner;
}

static bool touches(gs_span a, gs_span b)
{
    return a.start <= b.end && b.start <= a.end;
}

static void visit_events(builder *build, event_visitor *visit)
{
    const gs_trace *trace = build->model->trace;
    for (uint32_t i = 0; i < trace->ranges.count; i++) {
        const gs_range *range = &trace->ranges.at[i];
        visit(build, GS_TRACK_RANGES, range->thread,
              (gs_event){{range->start, range->end}, GS_EVENT_RANGE, i});
    }
    for (uint32_t i = 0; i < trace->calls.count; i++) {
        const gs_call *call = &trace->calls.at[i];
        bool waited = build->model->order.waits[i].ns > (call->end - call->start) / 2;
        visit(build, GS_TRACK_CALLS, call->thread,
              (gs_event){{call->start, call->end}, waited ? GS_BAR_WAIT : GS_BAR_CALL, i});
    }
    for (uint32_t i = 0; i < trace->ops.count; i++) {
        const gs_op *op = &trace->ops.at[i];
        visit(build, GS_TRACK_STREAM, op->stream,
              (gs_event){{op->start, op->end}, gs_event_op_kind(gs_op_shape(trace, op)), i});
    }
}

static void count_event(builder *build, gs_track_role role, uint32_t owner, gs_event event)
{
    if (!touches(event.span, build->model->window.span))
        return;
    uint32_t index = gs_map_number(&build->index, track_key(role, owner));
    if (index == build->tracks->list.count)
        GS_PUSH(build->tracks->list, (gs_track){.role = role, .owner = owner});
    build->tracks->list.at[index].count++;
}

static int by_count(const void *left, const void *right)
{
    const gs_track *a = left, *b = right;
    if (a->count != b->count)
        return GS_ORDER(b->count, a->count);
    return GS_ORDER(track_key(a->role, a->owner), track_key(b->role, b->owner));
}

/* Leaves the busiest tracks in the index, and for each role one that takes all others. */
static void choose_tracks(builder *build)
{
    size_t room[] = {[GS_TRACK_RANGES] = MAX_THREADS,
                     [GS_TRACK_CALLS] = MAX_THREADS,
                     [GS_TRACK_DEVICE] = 0,
                     [GS_TRACK_STREAM] = MAX_STREAMS};
    visit_events(build, count_event);
    GS_SORT(build->tracks->list, by_count);
    gs_map_free(&build->index);
    build->index = (gs_map){0};
    size_t tracks[GS_COUNT(room)] = {0}, events[GS_COUNT(room)] = {0};
    GS_EACH(track, build->tracks->list) {
        tracks[track->role]++;
        events[track->role] += track->count;
    }
    GS_EACH(track, build->tracks->list) {
        bool quiet =
            tracks[track->role] > FEW_TRACKS && track->count < events[track->role] / QUIET_PARTS;
        bool own = room[track->role] > 0 && !quiet;
        room[track->role] -= own;
        gs_map_set(&build->index, track_key(track->role, own ? track->owner : GS_NONE), 0);
    }
    build->tracks->list.count = 0;
}

static void add_track(builder *build, gs_track_role role, uint32_t owner)
{
    uint64_t key = track_key(role, owner);
    if (role != GS_TRACK_DEVICE && gs_map_get(&build->index, key) == GS_NONE)
        return;
    gs_map_set(&build->index, key, (uint32_t)build->tracks->list.count);
    GS_PUSH(build->tracks->list, (gs_track){.role = role, .owner = owner});
}

static void order_tracks(builder *build)
{
    const gs_trace *trace = build->model->trace;
    for (uint32_t thread = 0; thread < trace->threads.count; thread++) {
        add_track(build, GS_TRACK_RANGES, thread);
        add_track(build, GS_TRACK_CALLS, thread);
    }
    add_track(build, GS_TRACK_RANGES, GS_NONE);
    add_track(build, GS_TRACK_CALLS, GS_NONE);
    for (uint32_t device = 0; device < trace->devices.count; device++) {
        if (device < MAX_DEVICES)
            add_track(build, GS_TRACK_DEVICE, device);
        for (uint32_t stream = 0; stream < trace->streams.count; stream++)
            if (trace->streams.at[stream].device == device)
                add_track(build, GS_TRACK_STREAM, stream);
    }
    add_track(build, GS_TRACK_STREAM, GS_NONE);
}

static void add_to_overview(const builder *build, gs_track *track, gs_event event)
{
    gs_span window = build->model->window.span;
    int64_t length = build->tracks->bucket;
    int64_t from = gs_max(event.span.start, window.start) - window.start;
    int64_t to = gs_min(event.span.end, window.end) - window.start;
    if (!track->overview[event.kind])
        track->overview[event.kind] = gs_alloc(GS_OVERVIEW_BUCKETS, sizeof(int64_t));
    for (int64_t bucket = from / length; from < to; bucket++) {
        int64_t end = gs_min(to, (bucket + 1) * length);
        int64_t *covered = &track->overview[event.kind][bucket];
        *covered = gs_min(*covered + end - from, length);
        from = end;
    }
}

static bool is_detailed(const builder *build, gs_span span)
{
    size_t next = gs_spans_find(build->detail, span.start - 1);
    return next < build->detail->count && touches(span, build->detail->at[next]);
}

/* A launch in the detail brings its first operation, and an operation its launch, however far. */
static bool has_detailed_partner(const builder *build, gs_track_role role, uint32_t source)
{
    const gs_trace *trace = build->model->trace;
    if (role == GS_TRACK_CALLS)
        return build->launched_detail[source];
    if (role != GS_TRACK_STREAM || trace->ops.at[source].call == GS_NONE)
        return false;
    const gs_call *call = &trace->calls.at[trace->ops.at[source].call];
    return call->op == source && is_detailed(build, (gs_span){call->start, call->end});
}

static bool *find_launches(const builder *build)
{
    const gs_trace *trace = build->model->trace;
    bool *launched = gs_alloc(trace->calls.count, sizeof *launched);
    GS_EACH(op, trace->ops)
        if (op->call != GS_NONE && is_detailed(build, (gs_span){op->start, op->end}))
            launched[op->call] = true;
    return launched;
}

static void add_event(builder *build, gs_track_role role, uint32_t owner, gs_event event)
{
    if (!touches(event.span, build->model->window.span))
        return;
    uint32_t index = gs_map_get(&build->index, track_key(role, owner));
    if (index == GS_NONE)
        index = gs_map_get(&build->index, track_key(role, GS_NONE));
    gs_track *track = &build->tracks->list.at[index];
    add_to_overview(build, track, event);
    if (is_detailed(build, event.span) || has_detailed_partner(build, role, event.source)) {
        GS_PUSH(track->events, event);
        build->tracks->events++;
    }
}

/* A device's track is its idle pieces and the busy time between them. */
typedef struct {
    builder *build;
    uint32_t device;
    int64_t covered;
} device_walk;

static void add_busy_until(device_walk *walk, int64_t time)
{
    if (time > walk->covered)
        add_event(walk->build, GS_TRACK_DEVICE, walk->device,
                  (gs_event){{walk->covered, time}, GS_EVENT_BUSY, GS_NONE});
}

static void add_idle_piece(const gs_idle_piece *piece, void *context)
{
    device_walk *walk = context;
    add_busy_until(walk, piece->span.start);
    add_event(walk->build, GS_TRACK_DEVICE, walk->device,
              (gs_event){piece->span, GS_EVENT_IDLE + (int)piece->cause, piece->call});
    walk->covered = piece->span.end;
}

void gs_tracks_build(gs_tracks *tracks, const gs_model *model, const gs_spans *detail)
{
    gs_span window = model->window.span;
    *tracks = (gs_tracks){.bucket = (window.end - window.start) / GS_OVERVIEW_BUCKETS + 1};
    builder build = {.tracks = tracks, .model = model, .detail = detail};
    build.launched_detail = find_launches(&build);
    choose_tracks(&build);
    order_tracks(&build);
    visit_events(&build, add_event);
    for (uint32_t device = 0; device < model->trace->devices.count && device < MAX_DEVICES;
         device++) {
        device_walk walk = {&build, device, window.start};
        gs_idle_visit(model, device, window, add_idle_piece, &walk);
        add_busy_until(&walk, window.end);
    }
    free(build.launched_detail);
    gs_map_free(&build.index);
}

void gs_tracks_free(gs_tracks *tracks)
{
    GS_EACH(track, tracks->list) {
        for (int kind = 0; kind < GS_EVENT_KIND_COUNT; kind++)
            free(track->overview[kind]);
        free(track->events.at);
    }
    free(tracks->list.at);
}
