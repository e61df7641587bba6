#include "launch/autopsy.h"

#include "trace/database.h"
#include "trace/writer.h"
#include "util/death.h"
#include "util/text.h"

#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define MOST_TOLD 3

typedef struct {
    gs_arena *arena;
    const char *path, *host, *program;
    int64_t pid;
    bool complete;
    gs_death death;
} process;

typedef GS_LIST(process) processes;

static int read_meta(void *context, gs_row row)
{
    process *read = context;
    const char *key = gs_row_text(row, 0);
    const char *value = gs_arena_copy(read->arena, gs_row_text(row, 1));
    if (strcmp(key, "pid") == 0)
        read->pid = gs_row_number(row, 1);
    else if (strcmp(key, "complete") == 0)
        read->complete = gs_row_number(row, 1) == 1;
    else if (strcmp(key, "host") == 0)
        read->host = value;
    else if (strcmp(key, "program") == 0)
        read->program = value;
    else if (strcmp(key, GS_META_SIGNAL) == 0)
        read->death.signal = value;
    else if (strcmp(key, GS_META_SIGNAL_MODULE) == 0)
        read->death.module = value;
    else if (strcmp(key, GS_META_SIGNAL_CAUSE) == 0)
        read->death.cause = value;
    return 0;
}

/* A trace that cannot be read is left for the report to complain of. */
static processes read_processes(const gs_folder *folder, gs_arena *arena)
{
    processes all = {0};
    gs_paths traces =
        gs_folder_list(folder, folder->job.rank < 0 ? gs_any_trace : gs_trace_of_own_rank, arena);
    GS_EACH(path, traces) {
        gs_error error;
        gs_database database;
        process read = {arena, *path, .host = "", .program = "a program"};
        if (gs_database_open(&database, *path, &error) < 0)
            continue;
        if (gs_database_scan(&database, (gs_query){"meta", "key,value"}, read_meta, &read) == 0)
            GS_PUSH(all, read);
        gs_database_close(&database);
    }
    free(traces.at);
    return all;
}

/* After an exec it has several traces, whose names sort by time. */
static const process *find_child(const processes *all, const gs_child_end *end)
{
    char host[HOST_NAME_MAX + 1] = "";
    gethostname(host, sizeof host - 1);
    const process *last = NULL;
    GS_EACH(each, *all)
        if (each->pid == end->pid && strcmp(each->host, host) == 0)
            last = each;
    return last;
}

void gs_autopsy_store(const gs_folder *folder, const gs_child_end *end)
{
    if (!WIFSIGNALED(end->wait_status))
        return;
    gs_arena arena = {0};
    processes all = read_processes(folder, &arena);
    const process *child = find_child(&all, end);
    if (child && !child->complete && !child->death.signal) {
        gs_error error;
        gs_meta_row row = {GS_META_SIGNAL, gs_signal_name(WTERMSIG(end->wait_status))};
        gs_writer *writer = gs_writer_append(child->path, &error);
        if (writer)
            gs_writer_sink(writer)->add(gs_writer_sink(writer), GS_TABLE_META, &row);
        if (!writer || gs_writer_close(writer, &error) < 0)
            gs_say("the signal was not stored: %s", error.message);
    }
    free(all.at);
    gs_arena_free(&arena);
}

static void tell(const char *who, const gs_death *death)
{
    gs_say("%s died of %s%s%s.%s", who, death->signal, death->module ? " in " : "",
           death->module ? death->module : "", gs_death_remark(death));
}

/* Faults come first: a launcher answers one by ending the other processes. And a program that
 * succeeds may well end its own workers with a signal. */
static void tell_of_others(const processes *all, const process *child, bool failed)
{
    size_t count = 0;
    for (int round = 0; round <= failed; round++) {
        GS_EACH(each, *all) {
            bool faulted = each->death.module || each->death.cause;
            if (each == child || !each->death.signal || faulted == round || count++ >= MOST_TOLD)
                continue;
            tell(gs_arena_print(each->arena, "%s (process %" PRId64 ")", each->program, each->pid),
                 &each->death);
        }
    }
    if (count > MOST_TOLD)
        gs_say("%zu more died of a signal.", count - MOST_TOLD);
}

void gs_autopsy_tell(const gs_folder *folder, const char *program, const gs_child_end *end)
{
    gs_arena arena = {0};
    processes all = read_processes(folder, &arena);
    const process *child = find_child(&all, end);
    if (child && child->death.signal)
        tell(program, &child->death);
    else if (WIFSIGNALED(end->wait_status))
        tell(program, &(gs_death){gs_signal_name(WTERMSIG(end->wait_status))});
    tell_of_others(&all, child, end->wait_status != 0);
    free(all.at);
    gs_arena_free(&arena);
}
