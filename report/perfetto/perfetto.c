#include "report/perfetto/perfetto.h"

#include "model/idle.h"
#include "model/place.h"
#include "report/events.h"
#include "report/wording.h"

#include <inttypes.h>
#include <stdlib.h>

/* A slice tries a track's first so many lanes, and as many of the others in turn. */
#define TRIED_LANES ((size_t)256)

/* Perfetto wants the slices of a track to nest, so those that cross go to a further lane. */
typedef struct {
    int64_t id;
    gs_values open; /* the ends of the slices around the present time, outermost first */
} lane;

typedef struct {
    int64_t group;
    const char *name;
    bool nests;
    GS_LIST(lane) lanes;
    size_t turn;
} track;

typedef struct {
    gs_perfetto *out;
    gs_json *json;
    const gs_model *model;
    int64_t shift;
    GS_LIST(track) tracks; /* two for each thread, one for each stream and device, then the rest */
    size_t first_stream, first_device;
    gs_arena arena;
} process;

static void put_name(process *to, const char *kind, int64_t group, int64_t id, const char *name)
{
    gs_json_begin(to->json, NULL);
    gs_json_text(to->json, "ph", "M");
    gs_json_text(to->json, "name", kind);
    gs_json_integer(to->json, "pid", group);
    gs_json_integer(to->json, "tid", id);
    gs_json_begin(to->json, "args");
    gs_json_text(to->json, "name", name);
    gs_json_end(to->json);
    gs_json_end(to->json);
}

static int64_t add_group(process *to, const char *name)
{
    const gs_trace *trace = to->model->trace;
    const char *rank = gs_trace_meta(trace, "rank"), *pid = gs_trace_meta(trace, "pid");
    const char *owner = rank ? gs_wording_join(&to->arena, "rank", " ", rank)
                             : gs_wording_join(&to->arena, "process", " ", pid);
    int64_t group = ++to->out->last_id;
    put_name(to, "process_name", group, group, gs_wording_join(&to->arena, owner, ": ", name));
    return group;
}

static track *add_track(process *to, int64_t group, const char *name, bool nests)
{
    GS_PUSH(to->tracks, (track){.group = group, .name = name, .nests = nests});
    return &to->tracks.at[to->tracks.count - 1];
}

static bool lane_has_room(lane *candidate, gs_span span, bool nests)
{
    gs_values *open = &candidate->open;
    while (open->count > 0 && open->at[open->count - 1] <= span.start)
        open->count--;
    return open->count == 0 || (nests && span.end <= open->at[open->count - 1]);
}

/* The count of lanes where none that was tried has room. */
static size_t find_lane(track *on, gs_span span)
{
    size_t count = on->lanes.count;
    for (size_t tried = 0; tried < count && tried < 2 * TRIED_LANES; tried++) {
        size_t i = tried < TRIED_LANES ? tried : TRIED_LANES + on->turn++ % (count - TRIED_LANES);
        if (lane_has_room(&on->lanes.at[i], span, on->nests))
            return i;
    }
    return count;
}

/* Spans come in the order of their starts. */
static int64_t place(process *to, track *on, gs_span span)
{
    size_t i = find_lane(on, span);
    if (i == on->lanes.count) {
        GS_PUSH(on->lanes, (lane){.id = ++to->out->last_id});
        put_name(to, "thread_name", on->group, to->out->last_id, on->name);
    }
    GS_PUSH(on->lanes.at[i].open, span.end);
    return on->lanes.at[i].id;
}

static void begin_event(process *to, const char *phase, const char *category, const char *name,
                        int64_t group, int64_t id, int64_t time)
{
    gs_json_begin(to->json, NULL);
    gs_json_text(to->json, "ph", phase);
    gs_json_text(to->json, "cat", category);
    gs_json_text(to->json, "name", name);
    gs_json_integer(to->json, "pid", group);
    gs_json_integer(to->json, "tid", id);
    gs_json_microseconds(to->json, "ts", time + to->shift);
}

/* Arguments follow, up to end_slice. Returns the lane's id. */
static int64_t begin_slice(process *to, track *on, const char *category, const char *name,
                           gs_span span)
{
    int64_t id = place(to, on, span);
    begin_event(to, "X", category, name, on->group, id, span.start);
    gs_json_microseconds(to->json, "dur", span.end - span.start);
    gs_json_begin(to->json, "args");
    return id;
}

static void put_argument(process *to, const char *key, const char *text)
{
    if (text && text[0])
        gs_json_text(to->json, key, text);
}

static void put_site(process *to, const gs_site *site)
{
    put_argument(to, "at", gs_place_text(&site->place).text);
    put_argument(to, "operator", site->via);
}

static void end_slice(process *to)
{
    gs_json_end(to->json);
    gs_json_end(to->json);
}

/* One end of the arrow from a call to its first operation. */
static void put_flow(process *to, const char *phase, uint32_t call, const track *on, int64_t id,
                     int64_t time)
{
    begin_event(to, phase, "launch", "launch", on->group, id, time);
    gs_json_integer(to->json, "id", to->out->flows + call + 1);
    gs_json_text(to->json, "bp", "e");
    gs_json_end(to->json);
}

static bool in_window(const process *to, int64_t start, int64_t end)
{
    return start <= to->model->window.span.end && end >= to->model->window.span.start;
}

/* Where the clocks disagree, an operation can seem to start before its call. Perfetto drops a flow
 * that runs backwards, so it then ends inside the operation, if that lasts long enough. */
static int64_t flow_end(const gs_call *call, const gs_op *op)
{
    return gs_max(op->start, call->start);
}

static bool has_flow(const process *to, const gs_call *call)
{
    if (call->op == GS_NONE)
        return false;
    const gs_op *op = &to->model->trace->ops.at[call->op];
    return in_window(to, call->start, call->end) && in_window(to, op->start, op->end) &&
           (op->start >= call->start || op->end > call->start);
}

static void put_calls(process *to)
{
    const gs_trace *trace = to->model->trace;
    for (uint32_t i = 0; i < trace->calls.count; i++) {
        const gs_call *call = &trace->calls.at[i];
        if (!in_window(to, call->start, call->end))
            continue;
        track *on = &to->tracks.at[2 * (size_t)call->thread];
        int64_t id = begin_slice(to, on, "call", gs_call_api(trace, call)->name,
                                 (gs_span){call->start, call->end});
        put_site(to, gs_model_site(to->model, i));
        if (to->model->order.waits[i].ns > 0)
            gs_json_integer(to->json, "waited_ns", to->model->order.waits[i].ns);
        if (call->result != 0)
            gs_json_integer(to->json, "result", call->result);
        end_slice(to);
        if (has_flow(to, call))
            put_flow(to, "s", i, on, id, call->start);
    }
}

static void put_ranges(process *to)
{
    GS_EACH(range, to->model->trace->ranges) {
        if (!in_window(to, range->start, range->end))
            continue;
        begin_slice(to, &to->tracks.at[2 * (size_t)range->thread + 1], "range", range->name,
                    (gs_span){range->start, range->end});
        end_slice(to);
    }
}

static void put_operations(process *to)
{
    const gs_trace *trace = to->model->trace;
    struct {
        const char *name, *launch;
    } *words = gs_alloc(trace->shapes.count, sizeof *words);
    for (uint32_t i = 0; i < trace->ops.count; i++) {
        const gs_op *op = &trace->ops.at[i];
        const gs_shape_row *shape = gs_op_shape(trace, op);
        if (!in_window(to, op->start, op->end))
            continue;
        if (!words[op->shape].name) {
            words[op->shape].name = gs_arena_copy(&to->arena, gs_shape_text(shape).text);
            words[op->shape].launch = gs_event_shape_text(&to->arena, shape);
        }
        track *on = &to->tracks.at[to->first_stream + op->stream];
        int64_t id = begin_slice(to, on, gs_event_kind_name(gs_event_op_kind(shape)),
                                 words[op->shape].name, (gs_span){op->start, op->end});
        put_argument(to, "full_name", shape->name);
        put_argument(to, "launch", words[op->shape].launch);
        put_site(to, gs_model_op_site(to->model, i));
        if (op->bytes > 0)
            gs_json_integer(to->json, "bytes", op->bytes);
        end_slice(to);
        if (op->call != GS_NONE && trace->calls.at[op->call].op == i &&
            has_flow(to, &trace->calls.at[op->call]))
            put_flow(to, "f", op->call, on, id, flow_end(&trace->calls.at[op->call], op));
    }
    free(words);
}

typedef struct {
    process *to;
    track *on;
} idle_track;

static void put_idle_piece(const gs_idle_piece *piece, void *context)
{
    const idle_track *idle = context;
    const gs_model *model = idle->to->model;
    begin_slice(idle->to, idle->on, "idle", gs_idle_cause_name(piece->cause), piece->span);
    if (piece->call != GS_NONE) {
        put_argument(idle->to, "call",
                     gs_call_api(model->trace, &model->trace->calls.at[piece->call])->name);
        put_argument(idle->to, "at", gs_place_text(&gs_model_site(model, piece->call)->place).text);
    }
    end_slice(idle->to);
}

static void put_findings(process *to, const gs_analysis *analysis)
{
    int64_t group = add_group(to, "findings");
    GS_EACH(finding, analysis->findings) {
        const char *name = gs_arena_print(&to->arena, "Finding %td: %s",
                                          finding - analysis->findings.at + 1, finding->rule);
        bool located = finding->instance.end > finding->instance.start;
        begin_slice(to, add_track(to, group, name, false), "finding", gs_wording_title(finding),
                    located ? finding->instance : analysis->window);
        put_argument(to, "rule", finding->rule);
        put_argument(to, "gain", gs_wording_gain(&to->arena, analysis, finding));
        put_argument(to, "at", gs_wording_site(&to->arena, finding));
        put_argument(to, "why", finding->why.text);
        put_argument(to, "fix", finding->fix.text);
        end_slice(to);
    }
    track *spikes = add_track(to, group, "Slow iterations", false);
    for (size_t i = 0; analysis->loops.count > 0 && i < analysis->loops.at->slow.count; i++) {
        const gs_slow_iteration *slow = &analysis->loops.at->slow.at[i];
        begin_slice(to, spikes, "slow", slow->cause,
                    (gs_span){slow->start, slow->start + slow->duration});
        gs_json_integer(to->json, "iteration", slow->index);
        put_argument(to, "evidence", slow->evidence);
        end_slice(to);
    }
}

static void add_tracks(process *to)
{
    const gs_trace *trace = to->model->trace;
    int64_t host = add_group(to, "host");
    GS_EACH(thread, trace->threads) {
        const char *name = gs_event_thread_text(&to->arena, trace, thread);
        add_track(to, host, name, false);
        add_track(to, host, gs_wording_join(&to->arena, name, " ", "ranges"), true);
    }
    to->first_device = to->tracks.count;
    GS_EACH(device, trace->devices)
        add_track(to, add_group(to, gs_event_device_text(&to->arena, device)), "Idle, by cause",
                  false);
    to->first_stream = to->tracks.count;
    GS_EACH(stream, trace->streams)
        add_track(to, to->tracks.at[to->first_device + stream->device].group,
                  gs_event_stream_text(&to->arena, stream), false);
}

void gs_perfetto_add(gs_perfetto *perfetto, const gs_model *model, const gs_analysis *analysis)
{
    process to = {.out = perfetto, .json = &perfetto->json, .model = model};
    if (__builtin_sub_overflow(model->trace->origin, perfetto->origin, &to.shift) || to.shift < 0 ||
        to.shift > GS_TIME_LIMIT)
        to.shift = 0;
    add_tracks(&to);
    put_findings(&to, analysis);
    put_ranges(&to);
    put_calls(&to);
    put_operations(&to);
    for (uint32_t device = 0; device < model->trace->devices.count; device++)
        gs_idle_visit(model, device, model->window.span, put_idle_piece,
                      &(idle_track){&to, &to.tracks.at[to.first_device + device]});
    perfetto->flows += (int64_t)model->trace->calls.count;

    GS_EACH(done, to.tracks) {
        GS_EACH(row, done->lanes)
            free(row->open.at);
        free(done->lanes.at);
    }
    free(to.tracks.at);
    gs_arena_free(&to.arena);
}

gs_perfetto gs_perfetto_open(FILE *stream, const gs_analysis *job)
{
    gs_perfetto perfetto = {.json = gs_json_open(stream, GS_JSON_COMPACT), .origin = job->origin};
    GS_EACH(member, job->processes)
        perfetto.origin = gs_min(perfetto.origin, member->origin);
    gs_json_begin(&perfetto.json, NULL);
    gs_json_text(&perfetto.json, "displayTimeUnit", "ns");
    /* This tells the file from a PyTorch trace. Perfetto passes over "metadata". */
    gs_json_begin(&perfetto.json, "metadata");
    gs_json_text(&perfetto.json, "generator", PACKAGE_STRING);
    gs_json_end(&perfetto.json);
    gs_json_begin_list(&perfetto.json, "traceEvents");
    return perfetto;
}

void gs_perfetto_close(gs_perfetto *perfetto)
{
    gs_json_end_list(&perfetto->json);
    gs_json_end(&perfetto->json);
    gs_json_close(&perfetto->json);
}
