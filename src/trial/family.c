#include "trial/family.h"

#include "launch/child.h"

#include <dirent.h>
#include <errno.h>
#include <ftw.h>
#include <limits.h>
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
#define OPEN_FOLDERS 8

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

static int make_folder(char *path, gs_error *error)
{
    const char *parent = getenv("TMPDIR");
    if (!parent || *parent != '/')
        parent = "/tmp";
    snprintf(path, PATH_MAX, "%s/gapscope-try-XXXXXX", parent);
    if (mkdtemp(path))
        return 0;
    return gs_fail(error, GS_BAD_CALL,
                   "cannot make a temporary folder in %s: %s. Set TMPDIR to a folder that can be "
                   "written.",
                   parent, strerror(errno));
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk)
{
    (void)status, (void)type, (void)walk;
    remove(path);
    return 0;
}

static int attend(pid_t child, const sigset_t *signals)
{
    int status = 0;
    while (waitpid(child, &status, WNOHANG) == 0) {
        int number = sigwaitinfo(signals, NULL);
        if (number > 0 && number != SIGCHLD)
            kill(child, number);
    }
    return status;
}

int gs_family_guard(gs_family_work *work, void *context, gs_error *error)
{
    static const int handled[] = {SIGCHLD, SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2};
    sigset_t signals, original;
    sigemptyset(&signals);
    for (size_t i = 0; i < GS_COUNT(handled); i++)
        sigaddset(&signals, handled[i]);
    sigprocmask(SIG_BLOCK, &signals, &original);
    signal(SIGCHLD, SIG_DFL);
    char folder[PATH_MAX];
    if (make_folder(folder, error) < 0)
        return -1;
    gs_indexes spared = gs_family_adopt();
    fflush(NULL);
    pid_t parent = getpid(), child = fork();
    if (child == 0) {
        free(spared.at);
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        sigprocmask(SIG_SETMASK, &original, NULL);
        exit(getppid() == parent ? work(folder, context) : GS_EXIT_LAUNCH_FAILED);
    }
    if (child < 0)
        gs_fail(error, GS_BAD_CALL, "cannot start a process: %s. Check the limits in 'ulimit -a'.",
                strerror(errno));
    int status = child > 0 ? attend(child, &signals) : 0;
    gs_family_stop(&spared, 0);
    free(spared.at);
    nftw(folder, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS);
    return child > 0 ? gs_child_end_alike(status) : -1;
}
