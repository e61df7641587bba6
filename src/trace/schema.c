#include "trace/schema.h"

#include "util/numbers.h"

#include <string.h>

static const char *const stream_kinds[] = {"unknown", "legacy", "blocking", "non-blocking"};
static const char *const frame_kinds[] = {"native", "python", "operator"};
static const char *const op_kinds[] = {"kernel", "copy", "memset", "graph"};
static const char *const directions[] = {
    "none", "host-to-device", "device-to-host", "device-to-device", "host-to-host", "peer-to-peer",
};
static const char *const memory_kinds[] = {"unknown", "pageable", "pinned", "device", "managed"};
static const char *const link_kinds[] = {
    "event-record",   "stream-wait",      "event-sync",    "stream-sync",
    "context-sync",   "event-create",     "value-wait",    "value-write",
    "semaphore-wait", "semaphore-signal", "host-function",
};
static const char *const range_kinds[] = {"nvtx", "annotation"};
static const char *const delay_kinds[] = {
    "context",           "module-load",     "lazy-load",    "compile",
    "managed-start",     "queue-full",      "tracer-flush", "tracer-buffer",
    "tracer-instrument", "tracer-resource", "tracer",
};
static const char *const hole_reasons[] = {
    "paused",     "dropped",    "other-client",  "cut-short",
    "size-limit", "clock-step", "device-launch", "fault",
};
static const char *const migration_kinds[] = {"to-device", "to-host", "gpu-fault", "cpu-fault"};
static const char *const setting_names[] = {
    "device-flags",
    "device-pool",
    "usable-sms",
    "integrated",
    "pageable-access",
    "concurrent-managed",
    "link-speed",
    "link-width",
    "context-flags",
    "context-sms",
    "stack-size",
    "printf-fifo-size",
    "heap-size",
    "sync-depth",
    "pending-launches",
    "l2-fetch-size",
    "l2-persisting-size",
    "pool-follows-events",
    "pool-opportunistic",
    "pool-adds-dependencies",
    "pool-release-threshold",
};
static const char *const mapping_kinds[] = {"pinned", "registered", "managed", "managed-variable"};
static const char *const node_kinds[] = {
    "unknown",        "kernel",     "copy",       "memset",       "host",
    "graph",          "empty",      "event-wait", "event-record", "semaphore-signal",
    "semaphore-wait", "allocation", "free",       "values",       "conditional",
};
static const char *const thread_activities[] = {"unknown", "running", "waiting"};
static const char *const backward_span_kinds[] = {"pass", "step"};

_Static_assert(GS_COUNT(delay_kinds) == GS_DELAY_TRACER + 1, "a label for each kind of delay");
_Static_assert(GS_COUNT(hole_reasons) == GS_HOLE_FAULT + 1, "a label for each reason for a hole");
_Static_assert(GS_COUNT(link_kinds) == GS_LINK_HOST_FUNCTION + 1, "a label for each kind of link");
_Static_assert(GS_COUNT(node_kinds) == GS_NODE_CONDITIONAL + 1, "a label for each kind of node");
_Static_assert(GS_COUNT(setting_names) == GS_SETTING_POOL_RELEASE_THRESHOLD + 1,
               "a label for each setting");

/* clang-format off */
#define INTEGER(row, member) {#member, GS_COLUMN_INTEGER, offsetof(gs_##row##_row, member), NULL, 0}
#define TEXT(row, member) {#member, GS_COLUMN_TEXT, offsetof(gs_##row##_row, member), NULL, 0}
#define ENUM(row, member, labels) \
    {#member, GS_COLUMN_ENUM, offsetof(gs_##row##_row, member), labels, GS_COUNT(labels)}
#define INTEGER_SINCE(version, row, member) \
    {#member, GS_COLUMN_INTEGER, offsetof(gs_##row##_row, member), NULL, 0, version}
#define TEXT_SINCE(version, row, member) \
    {#member, GS_COLUMN_TEXT, offsetof(gs_##row##_row, member), NULL, 0, version}
#define TABLE(version, name, row, keys) \
    {#name, name, GS_COUNT(name), keys, sizeof(gs_##row##_row), version}
/* clang-format on */

static const gs_column meta[] = {
    TEXT(meta, key),
    TEXT(meta, value),
};
static const gs_column strings[] = {
    INTEGER(string, id),
    TEXT(string, text),
};
static const gs_column devices[] = {
    INTEGER(device, id),
    TEXT(device, uuid),
    TEXT(device, name),
    INTEGER(device, compute_major),
    INTEGER(device, compute_minor),
    INTEGER(device, sm_count),
    INTEGER(device, warps_per_sm),
    INTEGER(device, blocks_per_sm),
    INTEGER(device, registers_per_sm),
    INTEGER(device, registers_per_block),
    INTEGER(device, shared_per_sm),
    INTEGER(device, shared_per_block),
    INTEGER(device, copy_engines),
    INTEGER(device, memory_bytes),
};
static const gs_column streams[] = {
    INTEGER(stream, context),         INTEGER(stream, stream),   INTEGER(stream, device),
    ENUM(stream, kind, stream_kinds), INTEGER(stream, priority),
};
static const gs_column threads[] = {
    INTEGER(thread, id),
    TEXT(thread, name),
};
static const gs_column modules[] = {
    INTEGER(module, id),
    TEXT(module, path),
    TEXT(module, build_id),
};
static const gs_column frames[] = {
    INTEGER(frame, id),     INTEGER(frame, parent),  ENUM(frame, kind, frame_kinds),
    INTEGER(frame, module), INTEGER(frame, address),
};
static const gs_column symbols[] = {
    INTEGER(symbol, frame), INTEGER(symbol, depth), TEXT(symbol, function),
    TEXT(symbol, file),     INTEGER(symbol, line),  TEXT_SINCE(3, symbol, scope),
};
static const gs_column shapes[] = {
    INTEGER(shape, id),
    ENUM(shape, kind, op_kinds),
    TEXT(shape, name),
    INTEGER(shape, grid_x),
    INTEGER(shape, grid_y),
    INTEGER(shape, grid_z),
    INTEGER(shape, block_x),
    INTEGER(shape, block_y),
    INTEGER(shape, block_z),
    INTEGER(shape, cluster_blocks),
    INTEGER(shape, registers),
    INTEGER(shape, static_shared),
    INTEGER(shape, dynamic_shared),
    INTEGER(shape, carveout),
    ENUM(shape, direction, directions),
    ENUM(shape, source, memory_kinds),
    ENUM(shape, destination, memory_kinds),
    INTEGER(shape, graph),
    INTEGER_SINCE(2, shape, local_bytes),
};
static const gs_column api_calls[] = {
    INTEGER(call, start_ns),    INTEGER(call, end_ns), INTEGER(call, thread), INTEGER(call, name),
    INTEGER(call, correlation), INTEGER(call, result), INTEGER(call, stack),
};
static const gs_column gpu_ops[] = {
    INTEGER(op, start_ns), INTEGER(op, end_ns),        INTEGER(op, device), INTEGER(op, context),
    INTEGER(op, stream),   INTEGER(op, correlation),   INTEGER(op, shape),  INTEGER(op, bytes),
    INTEGER(op, channel),  INTEGER_SINCE(2, op, node),
};
static const gs_column links[] = {
    INTEGER(link, correlation), ENUM(link, kind, link_kinds), INTEGER(link, context),
    INTEGER(link, stream),      INTEGER(link, event),         INTEGER_SINCE(2, link, flags),
};
static const gs_column allocations[] = {
    INTEGER(allocation, correlation),
    INTEGER(allocation, freed),
    ENUM(allocation, memory, memory_kinds),
    INTEGER(allocation, address),
    INTEGER(allocation, bytes),
    INTEGER_SINCE(2, allocation, pool),
};
static const gs_column submissions[] = {
    INTEGER(submission, correlation),
    INTEGER(submission, queued_ns),
    INTEGER(submission, submitted_ns),
};
static const gs_column ranges[] = {
    INTEGER(range, start_ns),       INTEGER(range, end_ns), INTEGER(range, thread),
    ENUM(range, kind, range_kinds), INTEGER(range, name),
};
static const gs_column delays[] = {
    INTEGER(delay, start_ns),
    INTEGER(delay, end_ns),
    INTEGER(delay, thread),
    ENUM(delay, kind, delay_kinds),
};
static const gs_column holes[] = {
    INTEGER(hole, start_ns),
    INTEGER(hole, end_ns),
    ENUM(hole, reason, hole_reasons),
    INTEGER(hole, lost),
};
static const gs_column migrations[] = {
    INTEGER(migration, start_ns), INTEGER(migration, end_ns),
    INTEGER(migration, device),   ENUM(migration, kind, migration_kinds),
    INTEGER(migration, bytes),    INTEGER(migration, prefetch),
};
static const gs_column thread_states[] = {
    INTEGER(thread_state, time_ns),
    INTEGER(thread_state, thread),
    INTEGER(thread_state, cpu_ns),
    INTEGER(thread_state, system_ns),
    INTEGER(thread_state, run_queue_ns),
    INTEGER(thread_state, voluntary_switches),
    INTEGER(thread_state, involuntary_switches),
    INTEGER(thread_state, minor_faults),
    INTEGER(thread_state, major_faults),
};
static const gs_column throttles[] = {
    INTEGER(throttle, time_ns),
    INTEGER(throttle, periods),
    INTEGER(throttle, throttled_ns),
};
static const gs_column gpu_clocks[] = {
    INTEGER(gpu_clock, time_ns),    INTEGER(gpu_clock, device),  INTEGER(gpu_clock, sm_mhz),
    INTEGER(gpu_clock, memory_mhz), INTEGER(gpu_clock, reasons),
};
static const gs_column host_samples[] = {
    INTEGER(host_sample, time_ns),
    INTEGER(host_sample, thread),
    INTEGER(host_sample, stack),
};
static const gs_column contexts[] = {
    INTEGER(context, id),       INTEGER(context, device), INTEGER(context, parent),
    INTEGER(context, sm_count), INTEGER(context, mps),
};
static const gs_column settings[] = {
    INTEGER(setting, time_ns),
    ENUM(setting, name, setting_names),
    INTEGER(setting, object),
    INTEGER(setting, value),
};
static const gs_column mappings[] = {
    INTEGER(mapping, time_ns), ENUM(mapping, kind, mapping_kinds),
    INTEGER(mapping, freed),   INTEGER(mapping, address),
    INTEGER(mapping, bytes),   INTEGER(mapping, flags),
};
static const gs_column arguments[] = {
    INTEGER(argument, correlation),
    INTEGER(argument, count),
    INTEGER(argument, digest),
    INTEGER(argument, changed),
};
static const gs_column transfers[] = {
    INTEGER(transfer, correlation),  INTEGER(transfer, source),
    INTEGER(transfer, destination),  INTEGER(transfer, width),
    INTEGER(transfer, height),       INTEGER(transfer, depth),
    INTEGER(transfer, source_pitch), INTEGER(transfer, destination_pitch),
    INTEGER(transfer, probe),        INTEGER(transfer, digest),
};
static const gs_column graph_nodes[] = {
    INTEGER(graph_node, id),       INTEGER(graph_node, graph), ENUM(graph_node, kind, node_kinds),
    INTEGER(graph_node, original), INTEGER(graph_node, stack),
};
static const gs_column collections[] = {
    INTEGER(collection, start_ns),   INTEGER(collection, end_ns),    INTEGER(collection, thread),
    INTEGER(collection, generation), INTEGER(collection, collected),
};
static const gs_column gap_samples[] = {
    INTEGER(gap_sample, time_ns),
    INTEGER(gap_sample, thread),
    ENUM(gap_sample, state, thread_activities),
    INTEGER(gap_sample, system_call),
    INTEGER(gap_sample, stack),
};
static const gs_column backward_spans[] = {
    INTEGER(backward_span, start_ns), INTEGER(backward_span, end_ns),
    INTEGER(backward_span, thread),   ENUM(backward_span, kind, backward_span_kinds),
    INTEGER(backward_span, stack),
};

static const gs_table_schema tables[GS_TABLE_COUNT] = {
    [GS_TABLE_META] = TABLE(1, meta, meta, 1),
    [GS_TABLE_STRINGS] = TABLE(1, strings, string, 1),
    [GS_TABLE_DEVICES] = TABLE(1, devices, device, 1),
    [GS_TABLE_STREAMS] = TABLE(1, streams, stream, 2),
    [GS_TABLE_THREADS] = TABLE(1, threads, thread, 1),
    [GS_TABLE_MODULES] = TABLE(1, modules, module, 1),
    [GS_TABLE_FRAMES] = TABLE(1, frames, frame, 1),
    [GS_TABLE_SYMBOLS] = TABLE(1, symbols, symbol, 2),
    [GS_TABLE_SHAPES] = TABLE(1, shapes, shape, 1),
    [GS_TABLE_API_CALLS] = TABLE(1, api_calls, call, 0),
    [GS_TABLE_GPU_OPS] = TABLE(1, gpu_ops, op, 0),
    [GS_TABLE_LINKS] = TABLE(1, links, link, 0),
    [GS_TABLE_ALLOCATIONS] = TABLE(1, allocations, allocation, 0),
    [GS_TABLE_SUBMISSIONS] = TABLE(1, submissions, submission, 0),
    [GS_TABLE_RANGES] = TABLE(1, ranges, range, 0),
    [GS_TABLE_DELAYS] = TABLE(1, delays, delay, 0),
    [GS_TABLE_HOLES] = TABLE(1, holes, hole, 0),
    [GS_TABLE_MIGRATIONS] = TABLE(1, migrations, migration, 0),
    [GS_TABLE_THREAD_STATES] = TABLE(1, thread_states, thread_state, 0),
    [GS_TABLE_THROTTLES] = TABLE(1, throttles, throttle, 0),
    [GS_TABLE_GPU_CLOCKS] = TABLE(1, gpu_clocks, gpu_clock, 0),
    [GS_TABLE_HOST_SAMPLES] = TABLE(1, host_samples, host_sample, 0),
    [GS_TABLE_CONTEXTS] = TABLE(2, contexts, context, 1),
    [GS_TABLE_SETTINGS] = TABLE(2, settings, setting, 0),
    [GS_TABLE_MAPPINGS] = TABLE(2, mappings, mapping, 0),
    [GS_TABLE_ARGUMENTS] = TABLE(2, arguments, argument, 0),
    [GS_TABLE_TRANSFERS] = TABLE(2, transfers, transfer, 0),
    [GS_TABLE_GRAPH_NODES] = TABLE(2, graph_nodes, graph_node, 1),
    [GS_TABLE_COLLECTIONS] = TABLE(2, collections, collection, 0),
    [GS_TABLE_GAP_SAMPLES] = TABLE(2, gap_samples, gap_sample, 0),
    [GS_TABLE_BACKWARD_SPANS] = TABLE(3, backward_spans, backward_span, 0),
};

const gs_table_schema *gs_schema_table(gs_table table)
{
    return &tables[table];
}

bool gs_schema_has_text(const gs_table_schema *table)
{
    for (size_t i = 0; i < table->column_count; i++)
        if (table->columns[i].type == GS_COLUMN_TEXT)
            return true;
    return false;
}

const char *gs_column_label(const gs_column *column, int64_t value)
{
    return value >= 0 && (size_t)value < column->label_count ? column->labels[value] : NULL;
}

int64_t gs_column_value(const gs_column *column, const char *label)
{
    for (size_t i = 0; label && i < column->label_count; i++)
        if (strcmp(column->labels[i], label) == 0)
            return (int64_t)i;
    return -1;
}
