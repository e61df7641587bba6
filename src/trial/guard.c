#include "trial/guard.h"

#include "launch/child.h"
#include "trial/family.h"

#include <errno.h>
#include <ftw.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#define OPEN_FOLDERS 8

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

int gs_guard(gs_guarded_work *work, void *context, gs_error *error)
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
