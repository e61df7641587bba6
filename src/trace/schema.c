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
    "event-record", "stream-wait", "event-sync", "stream-sync", "context-sync",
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

_Static_assert(GS_COUNT(delay_kinds) == GS_DELAY_TRACER + 1, "a label for each kind of delay");
_Static_assert(GS_COUNT(hole_reasons) == GS_HOLE_FAULT + 1, "a label for each reason for a hole");

/* clang-format off */
#define INTEGER(row, member) {#member, GS_COLUMN_INTEGER, offsetof(gs_##row##_row, member), NULL, 0}
#define TEXT(row, member) {#member, GS_COLUMN_TEXT, offsetof(gs_##row##_row, member), NULL, 0}
#define ENUM(row, member, labels) \
    {#member, GS_COLUMN_ENUM, offsetof(gs_##row##_row, member), labels, GS_COUNT(labels)}
#define TABLE(name, row, keys) {#name, name, GS_COUNT(name), keys, sizeof(gs_##row##_row)}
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
    TEXT(symbol, file),     INTEGER(symbol, line),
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
};
static const gs_column api_calls[] = {
    INTEGER(call, start_ns),    INTEGER(call, end_ns), INTEGER(call, thread), INTEGER(call, name),
    INTEGER(call, correlation), INTEGER(call, result), INTEGER(call, stack),
};
static const gs_column gpu_ops[] = {
    INTEGER(op, start_ns), INTEGER(op, end_ns), INTEGER(op, device),
    INTEGER(op, context),  INTEGER(op, stream), INTEGER(op, correlation),
    INTEGER(op, shape),    INTEGER(op, bytes),  INTEGER(op, channel),
};
static const gs_column links[] = {
    INTEGER(link, correlation), ENUM(link, kind, link_kinds), INTEGER(link, context),
    INTEGER(link, stream),      INTEGER(link, event),
};
static const gs_column allocations[] = {
    INTEGER(allocation, correlation),
    INTEGER(allocation, freed),
    ENUM(allocation, memory, memory_kinds),
    INTEGER(allocation, address),
    INTEGER(allocation, bytes),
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

static const gs_table_schema tables[GS_TABLE_COUNT] = {
    [GS_TABLE_META] = TABLE(meta, meta, 1),
    [GS_TABLE_STRINGS] = TABLE(strings, string, 1),
    [GS_TABLE_DEVICES] = TABLE(devices, device, 1),
    [GS_TABLE_STREAMS] = TABLE(streams, stream, 2),
    [GS_TABLE_THREADS] = TABLE(threads, thread, 1),
    [GS_TABLE_MODULES] = TABLE(modules, module, 1),
    [GS_TABLE_FRAMES] = TABLE(frames, frame, 1),
    [GS_TABLE_SYMBOLS] = TABLE(symbols, symbol, 2),
    [GS_TABLE_SHAPES] = TABLE(shapes, shape, 1),
    [GS_TABLE_API_CALLS] = TABLE(api_calls, call, 0),
    [GS_TABLE_GPU_OPS] = TABLE(gpu_ops, op, 0),
    [GS_TABLE_LINKS] = TABLE(links, link, 0),
    [GS_TABLE_ALLOCATIONS] = TABLE(allocations, allocation, 0),
    [GS_TABLE_SUBMISSIONS] = TABLE(submissions, submission, 0),
    [GS_TABLE_RANGES] = TABLE(ranges, range, 0),
    [GS_TABLE_DELAYS] = TABLE(delays, delay, 0),
    [GS_TABLE_HOLES] = TABLE(holes, hole, 0),
    [GS_TABLE_MIGRATIONS] = TABLE(migrations, migration, 0),
    [GS_TABLE_THREAD_STATES] = TABLE(thread_states, thread_state, 0),
    [GS_TABLE_THROTTLES] = TABLE(throttles, throttle, 0),
    [GS_TABLE_GPU_CLOCKS] = TABLE(gpu_clocks, gpu_clock, 0),
    [GS_TABLE_HOST_SAMPLES] = TABLE(host_samples, host_sample, 0),
};

const char *const gs_schema_views[] = {
    "CREATE VIEW calls AS\n"
    "  SELECT c.start_ns, c.end_ns, c.end_ns - c.start_ns AS duration_ns, c.thread,\n"
    "         s.text AS name, c.correlation, c.result, c.stack\n"
    "  FROM api_calls c LEFT JOIN strings s ON s.id = c.name",

    "CREATE VIEW operations AS\n"
    "  SELECT o.start_ns, o.end_ns, o.end_ns - o.start_ns AS duration_ns, o.device, o.context,\n"
    "         o.stream, o.correlation, s.kind, s.name, o.bytes, o.shape\n"
    "  FROM gpu_ops o JOIN shapes s ON s.id = o.shape",

    "CREATE VIEW kernels AS\n"
    "  SELECT start_ns, end_ns, duration_ns, device, context, stream, correlation, s.name,\n"
    "         grid_x, grid_y, grid_z, block_x, block_y, block_z,\n"
    "         registers, static_shared, dynamic_shared, graph\n"
    "  FROM operations o JOIN shapes s ON s.id = o.shape WHERE s.kind = 'kernel'",

    "CREATE VIEW copies AS\n"
    "  SELECT start_ns, end_ns, duration_ns, device, context, stream, correlation,\n"
    "         bytes, direction, source, destination, graph\n"
    "  FROM operations o JOIN shapes s ON s.id = o.shape WHERE s.kind = 'copy'",

    "CREATE VIEW memsets AS\n"
    "  SELECT start_ns, end_ns, duration_ns, device, context, stream, correlation,\n"
    "         bytes, destination, graph\n"
    "  FROM operations o JOIN shapes s ON s.id = o.shape WHERE s.kind = 'memset'",

    "CREATE VIEW graphs AS\n"
    "  SELECT start_ns, end_ns, duration_ns, device, context, stream, correlation, graph\n"
    "  FROM operations o JOIN shapes s ON s.id = o.shape WHERE s.kind = 'graph'",

    "CREATE VIEW nvtx AS\n"
    "  SELECT r.start_ns, r.end_ns, r.end_ns - r.start_ns AS duration_ns, r.thread,\n"
    "         s.text AS name\n"
    "  FROM ranges r LEFT JOIN strings s ON s.id = r.name WHERE r.kind = 'nvtx'",

    "CREATE VIEW stack_lines AS\n"
    "  WITH RECURSIVE walk(stack, level, frame) AS (\n"
    "    SELECT id, 0, id FROM frames\n"
    "    UNION ALL\n"
    "    SELECT stack, level + 1, parent FROM walk JOIN frames ON id = frame\n"
    "    WHERE parent > 0 AND parent < id)\n"
    "  SELECT stack, level, coalesce(s.depth, 0) AS depth, f.kind, s.function, s.file, s.line,\n"
    "         m.path AS module, f.address\n"
    "  FROM walk JOIN frames f ON f.id = walk.frame\n"
    "  LEFT JOIN symbols s ON s.frame = f.id LEFT JOIN modules m ON m.id = f.module",

    NULL,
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
