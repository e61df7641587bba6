#include "launch/child.h"

#include "util/text.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

/* The signal state that this process was started with, which its children get too. */
static struct {
    bool saved;
    sigset_t mask;
    struct sigaction on_child_end;
} original;

static int refuse(const char *program, int cause, gs_error *error)
{
    const char *remedy = "Is it a program, with permission to run (chmod +x)?";
    if (cause == ENOENT && !strchr(program, '/') && access(program, F_OK) == 0)
        remedy = "It is in this folder, which is not on PATH: put ./ before its name.";
    else if (cause == ENOENT && access(program, F_OK) == 0)
        remedy = "The file is there, but the interpreter that it names is not.";
    else if (cause == ENOENT)
        remedy = "Check its spelling and your PATH.";
    gs_fail(error, GS_BAD_CALL, "cannot run '%s': %s. %s", program, strerror(cause), remedy);
    return cause == ENOENT ? GS_EXIT_NOT_FOUND : GS_EXIT_CANNOT_RUN;
}

/* The errno that exec would give, or 0. */
static int obstacle(const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0 || access(path, X_OK) != 0)
        return errno;
    return S_ISDIR(status.st_mode) ? EISDIR : 0;
}

/* The same, after a search of PATH. `path` is the last one that was tried. */
static int search(gs_arena *arena, const char *program, const char **path)
{
    *path = program;
    if (strchr(program, '/'))
        return obstacle(program);
    const char *folders = getenv("PATH");
    int cause = ENOENT;
    for (char *rest = gs_arena_copy(arena, folders ? folders : "/bin:/usr/bin"); rest && cause;) {
        const char *folder = strsep(&rest, ":");
        *path = gs_arena_print(arena, "%s/%s", *folder ? folder : ".", program);
        int here = obstacle(*path);
        if (here == 0 || (here == EACCES && access(*path, F_OK) == 0))
            cause = here;
    }
    return cause;
}

const char *gs_child_locate(gs_arena *arena, const char *program)
{
    const char *path;
    return search(arena, program, &path) ? NULL : path;
}

int gs_child_check(const char *program, gs_error *error)
{
    gs_arena arena = {0};
    const char *path;
    int cause = search(&arena, program, &path);
    gs_arena_free(&arena);
    return cause ? refuse(program, cause, error) : 0;
}

int gs_child_become(char *const *command, gs_error *error)
{
    execvp(command[0], command);
    return refuse(command[0], errno, error);
}

/* All but job control, which the terminal applies to both processes. */
static sigset_t handled_signals(void)
{
    sigset_t signals;
    sigfillset(&signals);
    sigdelset(&signals, SIGTSTP);
    sigdelset(&signals, SIGTTIN);
    sigdelset(&signals, SIGTTOU);
    return signals;
}

static pid_t start_child(void)
{
    sigset_t signals = handled_signals();
    if (!original.saved) {
        sigprocmask(SIG_BLOCK, &signals, &original.mask);
        sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &original.on_child_end);
        original.saved = true;
    }
    /* What is pending was meant for a child that has ended. */
    while (sigtimedwait(&signals, NULL, &(struct timespec){0}) > 0)
        continue;
    fflush(NULL);
    pid_t parent = getpid(), child = fork();
    if (child == 0) {
        /* SIGKILL cannot be passed on. */
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        if (getppid() != parent)
            raise(SIGKILL);
        sigaction(SIGCHLD, &original.on_child_end, NULL);
        sigprocmask(SIG_SETMASK, &original.mask, NULL);
    }
    return child;
}

static bool must_pass_on(const siginfo_t *signal, pid_t child)
{
    /* The terminal signals the whole group, except that a hang-up goes to the session's leader. */
    if (signal->si_code == SI_KERNEL)
        return signal->si_signo == SIGALRM || (signal->si_signo == SIGHUP && getsid(0) == getpid());
    return signal->si_signo != SIGCHLD && signal->si_pid != child && signal->si_pid != getpid();
}

static int wait_for(pid_t child)
{
    sigset_t signals = handled_signals();
    int status = 0;
    while (waitpid(child, &status, WNOHANG) == 0) {
        siginfo_t signal;
        if (sigwaitinfo(&signals, &signal) > 0 && must_pass_on(&signal, child))
            kill(child, signal.si_signo);
    }
    return status;
}

static int refuse_start(gs_error *error)
{
    gs_fail(error, GS_BAD_CALL, "cannot start a process: %s. Check the limits in 'ulimit -a'.",
            strerror(errno));
    return GS_EXIT_LAUNCH_FAILED;
}

int gs_child_run(char *const *command, gs_child_end *end, gs_error *error)
{
    int failure[2], cause = 0;
    if (pipe2(failure, O_CLOEXEC) != 0)
        return refuse_start(error);
    pid_t child = start_child();
    if (child == 0) {
        execvp(command[0], command);
        cause = errno;
        _exit(write(failure[1], &cause, sizeof cause) > 0 ? GS_EXIT_CANNOT_RUN
                                                          : GS_EXIT_LAUNCH_FAILED);
    }
    int result = child < 0 ? refuse_start(error) : 0;
    close(failure[1]);
    if (read(failure[0], &cause, sizeof cause) == sizeof cause)
        result = refuse(command[0], cause, error);
    close(failure[0]);
    if (child > 0)
        *end = (gs_child_end){child, wait_for(child)};
    return result;
}

void gs_child_call(void (*work)(const void *), const void *argument)
{
    pid_t child = start_child();
    if (child <= 0)
        work(argument);
    if (child == 0)
        exit(0);
    int status = child > 0 ? wait_for(child) : 0;
    if (WIFSIGNALED(status) && WTERMSIG(status) != SIGPIPE)
        gs_say("stopped after the program's end (%s). What was recorded is kept.",
               strsignal(WTERMSIG(status)));
}

int gs_child_end_alike(int wait_status)
{
    if (!WIFSIGNALED(wait_status))
        return WEXITSTATUS(wait_status);
    int number = WTERMSIG(wait_status);
    /* Our core file would replace the program's. */
    prctl(PR_SET_DUMPABLE, 0);
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, number);
    signal(number, SIG_DFL);
    raise(number);
    sigprocmask(SIG_UNBLOCK, &only, NULL);
    return 128 + number; /* a container's first process cannot be killed from within */
}
