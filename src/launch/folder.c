#include "launch/folder.h"

#include "trace/rows.h"
#include "util/numbers.h"
#include "util/text.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define RANK_PATIENCE (10 * GS_SECOND)
#define RANK_POLL (20 * GS_MS)

static bool answers_for(const gs_rank *job, const char *name)
{
    int64_t rank = gs_rank_of_trace(name);
    bool stray = rank < 0 || (job->size > 0 && rank >= job->size);
    return job->rank < 0 || rank == job->rank || (job->rank == 0 && stray);
}

bool gs_any_trace(const gs_rank *job, const char *name)
{
    (void)job, (void)name;
    return true;
}

bool gs_trace_of_rank_0(const gs_rank *job, const char *name)
{
    (void)job;
    return gs_rank_of_trace(name) == 0;
}

bool gs_trace_of_host(const gs_rank *job, const char *name)
{
    char host[HOST_NAME_MAX + 1] = "";
    gethostname(host, sizeof host - 1);
    return job->rank < 0 || (gs_text_starts_with(name, host) && name[strlen(host)] == '.');
}

bool gs_trace_of_own_rank(const gs_rank *job, const char *name)
{
    return gs_rank_of_trace(name) == job->rank && gs_trace_of_host(job, name);
}

static int is_trace(const struct dirent *entry)
{
    return gs_text_ends_with(entry->d_name, GS_TRACE_SUFFIX);
}

gs_paths gs_folder_list(const gs_folder *folder, gs_trace_filter *select, gs_arena *arena)
{
    gs_paths traces = {0};
    struct dirent **entries = NULL;
    int count = scandir(folder->path, &entries, is_trace, alphasort);
    for (int i = 0; i < count; i++) {
        if (select(&folder->job, entries[i]->d_name))
            GS_PUSH(traces, gs_arena_print(arena, "%s/%s", folder->path, entries[i]->d_name));
        free(entries[i]);
    }
    free(entries);
    return traces;
}

bool gs_folder_holds(const gs_folder *folder, gs_trace_filter *select)
{
    gs_arena arena = {0};
    gs_paths traces = gs_folder_list(folder, select, &arena);
    free(traces.at);
    gs_arena_free(&arena);
    return traces.count > 0;
}

/* Ranks must all come to the same name; a lone process takes the first that is free. */
static const char *invent_name(gs_folder *folder)
{
    const char *job = folder->job.job;
    if (folder->job.rank >= 0 && !*job)
        return GS_DEFAULT_FOLDER;
    if (folder->job.rank >= 0 && !job[strspn(job, "0123456789.")])
        return gs_arena_print(&folder->arena, GS_DEFAULT_FOLDER "-%s", job);
    if (folder->job.rank >= 0)
        return gs_arena_print(&folder->arena, GS_DEFAULT_FOLDER "-%08" PRIx32,
                              (uint32_t)gs_hash_text(0, job));
    const char *name = GS_DEFAULT_FOLDER;
    for (unsigned number = 2; mkdir(name, ACCESSPERMS) != 0 && errno == EEXIST; number++)
        name = gs_arena_print(&folder->arena, GS_DEFAULT_FOLDER "-%u", number);
    return name;
}

static int make_folders(char *path)
{
    for (char *slash = path; (slash = strchr(slash + 1, '/'));) {
        *slash = 0;
        mkdir(path, ACCESSPERMS);
        *slash = '/';
    }
    return mkdir(path, ACCESSPERMS) == 0 || errno == EEXIST ? 0 : -1;
}

/* access() says yes to root even in /proc, so a file is made. */
static int try_writing(gs_folder *folder)
{
    char *probe = gs_arena_print(&folder->arena, "%s/.probe-XXXXXX", folder->name);
    int file = mkstemp(probe);
    if (file < 0)
        return -1;
    close(file);
    return unlink(probe);
}

/* A journal that stayed would be applied to a later file of the same name. */
static int remove_trace(gs_folder *folder, const char *path, gs_error *error)
{
    static const char *const suffixes[] = {"-wal", "-shm", "-journal", ""};
    for (size_t i = 0; i < GS_COUNT(suffixes); i++)
        if (unlink(gs_arena_print(&folder->arena, "%s%s", path, suffixes[i])) && errno != ENOENT)
            return gs_fail(error, GS_BAD_CALL, "cannot remove %s%s: %s. Choose another folder.",
                           path, suffixes[i], strerror(errno));
    return 0;
}

static int clear_old_traces(gs_folder *folder, bool replace, gs_error *error)
{
    gs_paths old = gs_folder_list(folder, answers_for, &folder->arena);
    int result = 0;
    if (old.count > 0 && !replace)
        result = gs_fail(error, GS_BAD_CALL,
                         "%s already holds a trace (%s). Choose another folder with -o, or replace "
                         "its traces with --force.",
                         folder->name, basename(old.at[0]));
    for (size_t i = 0; i < old.count && result == 0; i++)
        result = remove_trace(folder, old.at[i], error);
    free(old.at);
    return result;
}

/* Programs that are recorded into one folder at the same time make one run: the first clears it.
 * Where the file system has no locks, each counts as the first. */
static int claim(gs_folder *folder, bool replace, gs_error *error)
{
    bool joins =
        folder->job.rank < 0 && flock(folder->lock, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
    if (joins)
        gs_say("another program is being recorded into %s; they will be reported together.",
               folder->name);
    else if (clear_old_traces(folder, replace, error) < 0)
        return -1;
    flock(folder->lock, LOCK_SH);
    return 0;
}

int gs_folder_open(gs_folder *folder, const char *name, bool replace, gs_error *error)
{
    *folder = (gs_folder){.job = gs_rank_of_process(), .invented = !*name, .lock = -1};
    if (folder->job.size == 1)
        folder->job.rank = -1;
    char *own_name = gs_arena_copy(&folder->arena, *name ? name : invent_name(folder));
    char path[PATH_MAX];
    folder->name = own_name;
    if (make_folders(own_name) < 0 || try_writing(folder) < 0 || !realpath(own_name, path))
        return gs_fail(error, GS_BAD_CALL,
                       "cannot write to the folder %s: %s. Choose another with -o DIR.", own_name,
                       strerror(errno));
    folder->path = gs_arena_copy(&folder->arena, path);
    folder->lock = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder->lock < 0)
        return gs_fail(error, GS_BAD_CALL,
                       "cannot read the folder %s: %s. Choose another with -o DIR.", own_name,
                       strerror(errno));
    return claim(folder, replace, error);
}

bool gs_folder_leave(const gs_folder *folder)
{
    flock(folder->lock, LOCK_UN);
    for (int64_t left = folder->job.rank == 0 ? RANK_PATIENCE : 0;; left -= RANK_POLL) {
        if (flock(folder->lock, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK)
            return true;
        if (left <= 0)
            return false;
        nanosleep(&(struct timespec){.tv_nsec = RANK_POLL}, NULL);
    }
}

void gs_folder_release(const gs_folder *folder)
{
    flock(folder->lock, LOCK_UN);
}

void gs_folder_close(gs_folder *folder)
{
    if (folder->lock >= 0)
        close(folder->lock);
    if (folder->invented && folder->job.rank < 0 && folder->path)
        rmdir(folder->path);
    gs_arena_free(&folder->arena);
}
