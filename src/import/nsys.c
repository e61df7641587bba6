#include "import/nsys.h"

#include "import/nsys_tables.h"
#include "trace/limits.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char *const activity_tables[] = {
    GS_NSYS_CUPTI("RUNTIME"), GS_NSYS_CUPTI("KERNEL"),      GS_NSYS_CUPTI("MEMCPY"),
    GS_NSYS_CUPTI("MEMSET"),  GS_NSYS_CUPTI("GRAPH_TRACE"),
};

bool gs_nsys_recognises(gs_database *database)
{
    return gs_database_has_table(database, "StringIds") ||
           gs_database_has_column(database, GS_NSYS_CUPTI("KERNEL"), "globalPid") ||
           gs_database_has_column(database, GS_NSYS_CUPTI("RUNTIME"), "globalTid");
}

typedef struct {
    gs_database *database;
    gs_values *ids;
    gs_map seen;
    int64_t latest;
} process_list;

static int add_process(void *context, gs_row row)
{
    process_list *list = context;
    int64_t id = gs_row_number(row, 0) >> 24 & GS_NSYS_ID_MASK;
    if (id == list->latest || !gs_row_has(row, 0))
        return 0;
    list->latest = id;
    if (gs_map_number(&list->seen, (uint64_t)id) == list->ids->count)
        GS_PUSH(*list->ids, id);
    if (list->ids->count > GS_MAX_PROCESSES)
        return gs_fail(list->database->error, GS_BAD_TRACE,
                       "%s holds more than %d processes, which is the limit for one file. If it is "
                       "not damaged, profile each node into a file of its own.",
                       list->database->path, GS_MAX_PROCESSES);
    return 0;
}

static int by_id(const void *a, const void *b)
{
    return GS_ORDER(*(const int64_t *)a, *(const int64_t *)b);
}

int gs_nsys_list_processes(gs_database *database, gs_values *processes)
{
    process_list list = {.database = database, .ids = processes, .latest = -1};
    int result = 0;
    for (size_t i = 0; i < GS_COUNT(activity_tables) && result == 0; i++)
        result =
            gs_database_scan(database, (gs_query){activity_tables[i], "globalPid|globalTid", NULL},
                             add_process, &list);
    gs_map_free(&list.seen);
    GS_SORT(*processes, by_id);
    return result;
}

static bool is_activity(const char *table)
{
    for (size_t i = 0; i < GS_COUNT(activity_tables); i++)
        if (strcmp(table, activity_tables[i]) == 0)
            return true;
    return false;
}

static int scan_table(gs_nsys *nsys, const char *table, const char *columns, gs_row_visitor *visit)
{
    static const struct {
        const char *name;
        int shift;
    } owners[] = {{"globalPid", 24}, {"globalTid", 24}, {"processId", 0}, {"pid", 0}};
    char condition[96];
    gs_query query = {table, columns, NULL};
    for (size_t i = 0; i < GS_COUNT(owners) && !(nsys->alone && is_activity(table)); i++) {
        if (!query.condition && gs_database_has_column(nsys->database, table, owners[i].name)) {
            snprintf(condition, sizeof condition, "coalesce((%s >> %d & %d) = %" PRId64 ", %d)",
                     owners[i].name, owners[i].shift, GS_NSYS_ID_MASK, nsys->pid, nsys->alone);
            query.condition = condition;
        }
    }
    return gs_database_scan(nsys->database, query, visit, nsys);
}

int gs_nsys_scan(gs_nsys *nsys, const gs_nsys_table *tables)
{
    for (; tables->name; tables++)
        if (scan_table(nsys, tables->name, tables->columns, tables->visit) < 0)
            return -1;
    return 0;
}

static int add_string(void *context, gs_row row)
{
    gs_nsys *nsys = context;
    if (gs_map_number(&nsys->string_numbers, (uint64_t)gs_row_number(row, 0)) ==
        nsys->strings.count)
        GS_PUSH(nsys->strings, gs_arena_copy(&nsys->arena, gs_row_text(row, 1)));
    return 0;
}

const char *gs_nsys_string(const gs_nsys *nsys, gs_row row, int column)
{
    uint32_t number = gs_map_get(&nsys->string_numbers, (uint64_t)gs_row_number(row, column));
    return number == GS_NONE || !gs_row_has(row, column) ? "" : nsys->strings.at[number];
}

static int add_version(void *context, gs_row row)
{
    gs_nsys *nsys = context;
    if (strcmp(gs_row_text(row, 0), "EXPORT_PRODUCT_VERSION") == 0)
        gs_emit_meta(&nsys->emitter, "producer_version", gs_row_text(row, 1));
    return nsys->emitter.result;
}

static int add_epoch(void *context, gs_row row)
{
    gs_nsys *nsys = context;
    gs_emit_number(&nsys->emitter, "epoch_ns", gs_row_number(row, 0));
    gs_emit_number(&nsys->emitter, "wall_clock", gs_row_number(row, 0) > 0);
    return nsys->emitter.result;
}

static int add_rank(void *context, gs_row row)
{
    gs_nsys *nsys = context;
    if (gs_row_has(row, 0))
        gs_emit_number(&nsys->emitter, "rank", gs_row_number(row, 0));
    return nsys->emitter.result;
}

static int copy_session(gs_nsys *nsys)
{
    static const gs_nsys_table tables[] = {
        {"META_DATA_EXPORT", "name,value", add_version},
        {"EXPORT_META_DATA", "name,value", add_version},
        {"TARGET_INFO_SESSION_START_TIME", "utcEpochNs", add_epoch},
        {"MPI_RANKS", "rank", add_rank},
        {"StringIds", "id,value", add_string},
        {0},
    };
    gs_emit_meta(&nsys->emitter, "producer", "nsys");
    gs_emit_number(&nsys->emitter, "pid", nsys->pid);
    gs_emit_number(&nsys->emitter, "complete", 1);
    return gs_nsys_scan(nsys, tables);
}

static const char *describe_stacks(const gs_nsys *nsys)
{
    if (nsys->scopes.spans.count)
        return "This export names operators but no source lines; `gapscope record` gives lines.";
    if (nsys->chains.count)
        return "This export names functions but no source lines; `gapscope record` gives lines.";
    return "This export has no call stacks; `gapscope record` gives each call's source line.";
}

static int copy_notes(gs_nsys *nsys)
{
    gs_emitter *emitter = &nsys->emitter;
    gs_emit_number(emitter, "migrations", nsys->has_migrations);
    gs_emit_number(emitter, "graph_nodes", nsys->has_nodes);
    gs_emit_meta(emitter, "note.stacks", describe_stacks(nsys));
    if (!nsys->strings.count)
        gs_emit_meta(emitter, "note.names",
                     "This export lacks its table StringIds, so calls and kernels have no names.");
    if (!nsys->has_devices)
        gs_emit_meta(emitter, "note.devices", GS_NOTE_NO_DEVICES);
    if (nsys->has_waits && !nsys->has_records)
        gs_emit_meta(emitter, "note.links",
                     "This export does not say where events were recorded (--cuda-event-trace), so "
                     "waits for them are judged from timing.");
    return emitter->result;
}

static void release(gs_nsys *nsys)
{
    gs_emitter_finish(&nsys->emitter);
    gs_gradients_free(&nsys->gradients);
    gs_scopes_free(&nsys->scopes);
    gs_map_free(&nsys->string_numbers);
    gs_map_free(&nsys->context_devices);
    gs_map_free(&nsys->cuda_ids);
    gs_map_free(&nsys->streams);
    gs_map_free(&nsys->names);
    gs_map_free(&nsys->chains);
    gs_map_free(&nsys->whole_ranges);
    free(nsys->strings.at);
    free(nsys->frames.at);
    free(nsys->open_ranges.at);
    gs_arena_free(&nsys->arena);
}

int gs_nsys_copy(gs_database *database, const gs_values *processes, size_t process, gs_sink *sink)
{
    static int (*const steps[])(gs_nsys *) = {
        copy_session,      gs_nsys_copy_operations, gs_nsys_copy_devices,
        gs_nsys_copy_host, gs_nsys_copy_links,      copy_notes,
    };
    gs_nsys nsys = {
        .database = database,
        .emitter.sink = sink,
        .pid = processes->at[process],
        .alone = processes->count == 1,
    };
    int result = 0;
    for (size_t i = 0; i < GS_COUNT(steps) && result == 0; i++)
        result = steps[i](&nsys);
    release(&nsys);
    return result;
}
