#include "cupti/collector.h"

#include "cupti/activity.h"
#include "cupti/buffers.h"
#include "cupti/catalog.h"
#include "cupti/clock.h"
#include "cupti/deadline.h"
#include "cupti/facts/changes.h"
#include "cupti/functions.h"
#include "cupti/gaps/sample.h"
#include "cupti/loader.h"
#include "cupti/metadata.h"
#include "cupti/operations.h"
#include "cupti/output.h"
#include "cupti/placement.h"
#include "cupti/pool.h"
#include "cupti/resources.h"
#include "cupti/snapshot.h"
#include "cupti/store.h"
#include "cupti/system.h"
#include "cupti/tracing.h"
#include "util/units.h"

#define TICK (10 * GS_MS)
#define FLUSH_PERIOD (200 * GS_MS)
#define GRACE (100 * GS_MS) /* for work that is still running at the end */

static const gs_recording *options;
static int64_t delayed_until; /* 0 once that has passed */
static int64_t flushed_at;
static int64_t settled_at; /* CUPTI has delivered the records of all work issued before this */
static _Atomic uint64_t tickets;
static _Atomic enum {
    NO_SWITCH,
    SWITCH_ON,
    SWITCH_OFF
} asked_switch;
static atomic_bool is_running, is_ending;

static void take_call(const gs_call_event *event)
{
    static int64_t names[GS_FUNCTION_COUNT];
    gs_call_row call = event->row;
    if (!names[call.name])
        names[call.name] = gs_catalog_string(gs_functions[call.name].name);
    call.name = names[call.name];
    call.stack = gs_catalog_stack((uint64_t)call.stack);
    gs_store_add(GS_TABLE_API_CALLS, &call);
    gs_operations_see_call(&call, event->expects_kernel && !options->light);
    gs_deadline_see_call(&call);
}

static void take_range(const gs_range_event *range)
{
    gs_store_add(GS_TABLE_RANGES, &(gs_range_row){range->start, range->end, range->thread,
                                                  GS_RANGE_NVTX, gs_catalog_string(range->name)});
    gs_deadline_see_range(range);
}

static void take_node(const gs_graph_node_row *made)
{
    gs_graph_node_row node = *made;
    node.stack = gs_catalog_stack((uint64_t)node.stack);
    gs_store_add(GS_TABLE_GRAPH_NODES, &node);
}

static void take_event(int kind, const void *event)
{
    const gs_thread_event *thread = event;
    switch (kind) {
    case GS_EVENT_CALL:
        take_call(event);
        break;
    case GS_EVENT_ARGUMENTS:
        gs_changes_take_arguments(event);
        break;
    case GS_TABLE_SETTINGS:
        gs_changes_take_setting(event);
        break;
    case GS_TABLE_GRAPH_NODES:
        take_node(event);
        break;
    case GS_EVENT_STACK:
        gs_catalog_add_stack(event);
        break;
    case GS_EVENT_PYTHON_FRAME:
        gs_catalog_add_python_frame(event);
        break;
    case GS_EVENT_RANGE:
        take_range(event);
        break;
    case GS_EVENT_THREAD:
        gs_store_add(GS_TABLE_THREADS, &(gs_thread_row){thread->id, thread->name});
        gs_activity_add_thread(thread->id);
        break;
    case GS_TABLE_HOLES:
        gs_operations_see_hole(event);
        gs_store_add(GS_TABLE_HOLES, event);
        break;
    case GS_EVENT_SNAPSHOT:
        gs_snapshot_take(event);
        break;
    case GS_EVENT_SAMPLE:
        gs_sample_take(event);
        break;
    default:
        gs_store_add((gs_table)kind, event);
    }
}

static void add_hole(int64_t start, gs_hole_reason reason, int64_t lost)
{
    int64_t now = gs_now();
    gs_store_add(GS_TABLE_HOLES, &(gs_hole_row){gs_min(start, now), now, reason, lost});
}

/* Where the trace stops telling what the GPU did. */
static int64_t undelivered_since(void)
{
    int64_t known = gs_operations_known_until();
    return known ? known : settled_at;
}

static void collect(void)
{
    if (!gs_tracing_is_abandoned() && gs_clock_watch())
        add_hole(settled_at, GS_HOLE_CLOCK_STEP, 0);
    gs_loader_watch();
    gs_lanes_drain(take_event);
    gs_buffers_drain(gs_activity_take);
    gs_pool_stock();
}

static void note_once(bool *is_noted, const char *key, bool holds)
{
    if (holds && !*is_noted)
        gs_metadata_add_number(gs_store_sink(), key, 1);
    *is_noted |= holds;
}

static void flush(bool force)
{
    static bool noted_device_launch, noted_migrations, noted_peer_copies;
    int64_t since = settled_at;
    flushed_at = gs_now();
    gs_buffers_flush(force);
    collect();
    settled_at = gs_min(flushed_at, gs_buffers_out_since());
    int64_t lost = gs_buffers_count_lost();
    if (lost)
        add_hole(since, GS_HOLE_DROPPED, lost);
    note_once(&noted_device_launch, "device_launch", gs_resources_saw_device_launch());
    note_once(&noted_migrations, "migrations", gs_tracing_has_migrations());
    note_once(&noted_peer_copies, "no_peer_copies", gs_tracing_lacks_peer_copies());
}

static void keep_schedule(void)
{
    if (asked_switch != NO_SWITCH) {
        delayed_until = 0;
        gs_tracing_want(asked_switch == SWITCH_ON);
        asked_switch = NO_SWITCH;
    }
    int64_t now = gs_now();
    if (delayed_until && now >= delayed_until) {
        delayed_until = 0;
        gs_tracing_want(true);
    }
    if (options->duration && gs_tracing_period() &&
        now - gs_tracing_changed_at() >= options->duration)
        gs_tracing_want(false);
    if (gs_tracing_is_stopped())
        return;
    if (gs_output_failure()) {
        gs_warn("recording has stopped: %s", gs_output_failure());
        gs_tracing_stop(GS_HOLE_FAULT);
    } else if (gs_output_is_full()) {
        gs_warn(
            "the trace has reached %s, so recording has stopped. Raise --max-size, or use --ring.",
            gs_bytes_text(options->max_size).text);
        gs_tracing_stop(GS_HOLE_SIZE_LIMIT);
    }
}

static void finish(void)
{
    gs_hole_row last_hole;
    bool ends_in_hole = gs_tracing_end(&last_hole);
    flush(false);
    for (int64_t limit = gs_now() + GRACE;
         settled_at < flushed_at && !gs_tracing_is_abandoned() && gs_now() < limit;) {
        gs_sleep(TICK / 2);
        flush(false);
    }
    int64_t untimed = gs_operations_untimed(), since = undelivered_since();
    flush(true);
    if (gs_operations_untimed() > untimed)
        add_hole(since, GS_HOLE_CUT_SHORT, 0);
    /* CUPTI stops without a word when another client takes its buffers or turns its records off. */
    if (gs_operations_overdue())
        add_hole(undelivered_since(),
                 last_hole.reason == GS_HOLE_FAULT ? GS_HOLE_FAULT : GS_HOLE_OTHER_CLIENT,
                 gs_operations_overdue());
    if (ends_in_hole)
        add_hole(last_hole.start_ns, (gs_hole_reason)last_hole.reason, 0);
}

static void *run(void *unused)
{
    for (uint64_t served = 0;; gs_sleep(TICK)) {
        uint64_t ticket = tickets;
        bool is_last = is_ending, is_asked = is_last || ticket != served;
        served = ticket;
        gs_placement_update(gs_now());
        keep_schedule();
        if (!is_asked && gs_now() - flushed_at < FLUSH_PERIOD) {
            collect();
            continue;
        }
        if (is_last)
            finish();
        else
            flush(false);
        if (is_asked)
            gs_store_save(0);
        gs_store_commit((gs_commit_order){ticket, settled_at, is_last});
        if (is_last)
            return unused;
    }
}

int gs_collector_start(const gs_recording *recording, int64_t start, gs_error *error)
{
    options = recording;
    delayed_until = options->delay ? start + options->delay : 0;
    settled_at = start;
    flushed_at = start;
    gs_deadline_start(options);
    if (!gs_tracing_is_abandoned())
        gs_clock_watch();
    is_running = gs_thread_start("gapscope", run, error) == 0;
    return is_running ? 0 : -1;
}

bool gs_collector_save(bool is_last, int64_t patience)
{
    if (!is_running)
        return true;
    if (is_last)
        is_ending = true;
    return gs_output_await(is_last ? UINT64_MAX : ++tickets, patience);
}

bool gs_collector_switch(bool on, int64_t patience)
{
    asked_switch = on ? SWITCH_ON : SWITCH_OFF;
    for (int64_t limit = gs_now() + patience; asked_switch != NO_SWITCH && gs_now() < limit;)
        gs_sleep(GS_MS);
    return asked_switch == NO_SWITCH;
}
