#include "trial/family.h"

#include <dirent.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define POLL (10 * GS_MS)
#define TERM_PATIENCE (2 * GS_SECOND)
/* A process that is stuck in the driver cannot even be killed. */
#define KILL_PATIENCE (30 * GS_SECOND)

int64_t gs_family_clock(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * GS_SECOND + now.tv_nsec;
}

/* 0 for what is no process. */
static uint32_t parent_of(uint32_t pid)
{
    char text[512];
    snprintf(text, sizeof text, "/proc/%u/stat", pid);
    FILE *file = fopen(text, "re");
    if (!file)
        return 0;
    text[fread(text, 1, sizeof text - 1, file)] = '\0';
    fclose(file);
    const char *after_name = strrchr(text, ')');
    size_t state = strlen(") S");
    return after_name && strlen(after_name) > state
               ? (uint32_t)strtoul(after_name + state, NULL, 10)
               : 0;
}

static bool descends(const gs_map *parents, uint32_t pid, const gs_indexes *spared)
{
    uint32_t self = (uint32_t)getpid();
    /* Numbers are used again, so parents that were read one by one could form a ring. */
    for (size_t i = 0; i < parents->count && pid != GS_NONE && !gs_indexes_have(spared, pid); i++) {
        pid = gs_map_get(parents, pid);
        if (pid == self)
            return true;
    }
    return false;
}

static gs_indexes list_descendants(const gs_indexes *spared)
{
    gs_indexes all = {0}, own = {0};
    gs_map parents = {0};
    DIR *folder = opendir("/proc");
    for (const struct dirent *entry; folder && (entry = readdir(folder));) {
        uint32_t pid = (uint32_t)strtoul(entry->d_name, NULL, 10);
        if (!pid)
            continue;
        GS_PUSH(all, pid);
        gs_map_set(&parents, pid, parent_of(pid));
    }
    if (folder)
        closedir(folder);
    GS_EACH(pid, all)
        if (descends(&parents, *pid, spared))
            GS_PUSH(own, *pid);
    gs_indexes_sort(&own);
    free(all.at);
    gs_map_free(&parents);
    return own;
}

gs_indexes gs_family_adopt(void)
{
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    return list_descendants(&(gs_indexes){0});
}

/* False once there is no child at all. */
static bool reap(void)
{
    pid_t ended;
    while ((ended = waitpid(-1, NULL, WNOHANG)) > 0)
        continue;
    return ended == 0;
}

/* Each gets the signal once, even one that is started meanwhile. True if none is left. */
static bool outlast(const gs_indexes *spared, int signal, int64_t patience)
{
    gs_map told = {0};
    size_t left = 0;
    int64_t deadline = gs_family_clock() + patience;
    do {
        gs_indexes alive = reap() ? list_descendants(spared) : (gs_indexes){0};
        GS_EACH(pid, alive) {
            if (signal && gs_map_get(&told, *pid) == GS_NONE)
                kill((pid_t)*pid, signal);
            gs_map_set(&told, *pid, 0);
        }
        left = alive.count;
        free(alive.at);
        if (left)
            nanosleep(&(struct timespec){.tv_nsec = POLL}, NULL);
    } while (left && gs_family_clock() < deadline);
    gs_map_free(&told);
    return !left;
}

void gs_family_stop(const gs_indexes *spared, int64_t patience)
{
    if (!outlast(spared, 0, patience) && !outlast(spared, SIGTERM, TERM_PATIENCE))
        outlast(spared, SIGKILL, KILL_PATIENCE);
}
