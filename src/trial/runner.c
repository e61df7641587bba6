#include "trial/runner.h"

#include "trial/family.h"
#include "util/death.h"
#include "util/text.h"
#include "util/units.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    /* The limit is this many times the longest unchanged run, and this many seconds more. Taking
     * digests can make the second unchanged run far longer than the first. */
    TRIAL_PATIENCE = 10,
    UNCHANGED_PATIENCE = 60,
    SHOWN_BYTES = 4096,
    SHOWN_LINES = 15,
    QUOTED_BYTES = 200,
    TICK_MS = 500,
};

/* For processes that the program leaves behind. */
#define LINGERING (2 * GS_SECOND)

/* What a child sends back where it cannot become the program. */
typedef struct {
    int status;
    gs_error error;
} refusal;

int gs_runner_open(gs_runner *runner, char *const *command, const char *folder, int64_t timeout,
                   gs_error *error)
{
    *runner = (gs_runner){.command = command, .folder = folder, .timeout = timeout};
    free(gs_family_adopt().at);
    return gs_relay_open(&runner->input, folder, error);
}

void gs_runner_close(gs_runner *runner)
{
    gs_relay_close(&runner->input);
}

static int refuse_start(gs_error *error)
{
    gs_fail(error, GS_BAD_CALL,
            "cannot start a run: %s. Check TMPDIR, and the limits in 'ulimit -a'.",
            strerror(errno));
    return GS_EXIT_LAUNCH_FAILED;
}

static int open_output(const gs_runner *runner, const char *name, int flags)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", runner->folder, name);
    return open(path, flags | O_CLOEXEC, S_IRUSR | S_IWUSR);
}

/* Returns only on failure. With no terminal of its own, the program is never stopped for using one.
 */
static int become_program(const gs_runner *runner, int input, gs_error *error)
{
    int flags = O_WRONLY | O_CREAT | O_TRUNC | O_APPEND;
    setsid();
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    if (dup2(input, STDIN_FILENO) < 0 ||
        dup2(open_output(runner, "stdout", flags), STDOUT_FILENO) < 0 ||
        dup2(open_output(runner, "stderr", flags), STDERR_FILENO) < 0)
        return refuse_start(error);
    return gs_child_become(runner->command, error);
}

/* With no `runner`, the child ends after its set-up. */
static int start(const gs_runner *runner, const gs_run_request *request, int input, pid_t *child,
                 gs_error *error)
{
    int channel[2];
    refusal answer = {0};
    if (pipe2(channel, O_CLOEXEC) != 0)
        return refuse_start(error);
    fflush(NULL);
    *child = fork();
    if (*child == 0) {
        if (request->setup(request->context, &answer.error) < 0)
            answer.status = GS_EXIT_LAUNCH_FAILED;
        else if (runner)
            answer.status = become_program(runner, input, &answer.error);
        _exit(write(channel[1], &answer, sizeof answer) > 0 ? 0 : GS_EXIT_LAUNCH_FAILED);
    }
    int status = *child < 0 ? refuse_start(error) : 0;
    close(channel[1]);
    if (read(channel[0], &answer, sizeof answer) == sizeof answer) {
        waitpid(*child, NULL, 0);
        *error = answer.error;
        status = answer.status;
    }
    close(channel[0]);
    return status;
}

int gs_runner_rehearse(gs_run_setup *setup, const void *context, gs_error *error)
{
    pid_t child;
    gs_run_request request = {.setup = setup, .context = context};
    return start(NULL, &request, STDIN_FILENO, &child, error) ? -1 : 0;
}

static int64_t find_limit(const gs_runner *runner, bool unchanged)
{
    if (runner->timeout || !runner->longest)
        return runner->timeout;
    return (unchanged ? UNCHANGED_PATIENCE : TRIAL_PATIENCE) * (runner->longest + GS_SECOND);
}

/* On a terminal it is one line that is written over, and `width` is what it has covered. */
static void show_progress(const gs_runner *runner, const char *label, int64_t elapsed, int *width)
{
    char total[32] = "", seconds[32] = "";
    bool terminal = isatty(STDERR_FILENO);
    if (runner->planned)
        snprintf(total, sizeof total, " of %" PRId64, runner->planned);
    if (elapsed >= GS_SECOND)
        snprintf(seconds, sizeof seconds, " (%" PRId64 " s)", elapsed / GS_SECOND);
    if (terminal)
        *width = fprintf(stderr, "\rgapscope: run %" PRId64 "%s: %s%s", runner->runs, total, label,
                         seconds);
    else if (elapsed == 0)
        gs_say("run %" PRId64 "%s: %s", runner->runs, total, label);
}

/* Passes input on until the program ends or its time is up. */
static int attend(gs_runner *runner, const gs_run_request *request, int64_t began, gs_run *run,
                  int *width, gs_error *error)
{
    sigset_t ending, original;
    sigemptyset(&ending);
    sigaddset(&ending, SIGCHLD);
    sigprocmask(SIG_BLOCK, &ending, &original);
    int signals = signalfd(-1, &ending, SFD_CLOEXEC);
    int status = signals < 0 ? refuse_start(error) : 0;
    int64_t limit = find_limit(runner, request->unchanged);
    while (!status && !run->limit && waitpid(run->end.pid, &run->end.wait_status, WNOHANG) == 0) {
        int64_t elapsed = gs_family_clock() - began;
        if (limit && elapsed >= limit) {
            run->limit = limit;
            continue;
        }
        struct pollfd waits[] = {{signals, POLLIN}, gs_relay_wish(&runner->input)};
        int64_t pause = limit ? gs_min(TICK_MS, (limit - elapsed) / GS_MS + 1) : TICK_MS;
        struct signalfd_siginfo signal;
        if (poll(waits, GS_COUNT(waits), (int)pause) == 0)
            show_progress(runner, request->label, gs_family_clock() - began, width);
        if (waits[0].revents && read(signals, &signal, sizeof signal) < 0)
            status = refuse_start(error);
        if (waits[1].revents && gs_relay_step(&runner->input, error) < 0)
            status = GS_EXIT_LAUNCH_FAILED;
    }
    run->wall = gs_family_clock() - began;
    if (signals >= 0)
        close(signals);
    sigprocmask(SIG_SETMASK, &original, NULL);
    return status;
}

int gs_runner_run(gs_runner *runner, const gs_run_request *request, gs_run *run, gs_error *error)
{
    int width = 0;
    *run = (gs_run){0};
    runner->runs++;
    show_progress(runner, request->label, 0, &width);
    int64_t began = gs_family_clock();
    int input = gs_relay_begin(&runner->input, error);
    int status =
        input < 0 ? GS_EXIT_LAUNCH_FAILED : start(runner, request, input, &run->end.pid, error);
    if (!status)
        status = attend(runner, request, began, run, &width, error);
    gs_relay_end(&runner->input);
    gs_family_stop(&(gs_indexes){0}, status || run->limit ? 0 : LINGERING);
    if (request->unchanged)
        runner->longest = gs_max(runner->longest, run->wall);
    if (width > 0)
        fprintf(stderr, "\r%*s\r", width, "");
    return status;
}

const char *gs_run_end_text(const gs_run *run, gs_arena *arena)
{
    int status = run->end.wait_status;
    if (run->limit)
        return gs_arena_print(arena, "was stopped after %s", gs_time_text(run->limit).text);
    if (WIFSIGNALED(status))
        return gs_arena_print(arena, "died of %s", gs_signal_name(WTERMSIG(status)));
    return gs_arena_print(arena, "exited with status %d", WEXITSTATUS(status));
}

/* Without the last newline. */
static char *read_last_lines(const gs_runner *runner, int lines, gs_arena *arena)
{
    char *text = gs_arena_alloc(arena, SHOWN_BYTES + 1);
    int file = open_output(runner, "stderr", O_RDONLY);
    if (file < 0)
        return text;
    ssize_t size =
        pread(file, text, SHOWN_BYTES, gs_max(0, lseek(file, 0, SEEK_END) - SHOWN_BYTES));
    close(file);
    for (ssize_t i = 0; i < size; i++)
        if (!text[i])
            text[i] = '?';
    while (size > 0 && text[size - 1] == '\n')
        text[--size] = '\0';
    while (size > 0 && (text[size - 1] != '\n' || --lines > 0))
        size--;
    return text + gs_max(0, size);
}

const char *gs_runner_last_words(const gs_runner *runner, gs_arena *arena)
{
    const char *line = read_last_lines(runner, 1, arena);
    return *line ? gs_arena_print(arena, "%.*s", QUOTED_BYTES, line) : NULL;
}

void gs_runner_show_errors(const gs_runner *runner)
{
    gs_arena arena = {0};
    char *rest = read_last_lines(runner, SHOWN_LINES, &arena);
    if (*rest)
        gs_say("the end of its standard error:");
    while (rest && *rest)
        fprintf(stderr, "    %s\n", gs_text_printable(&arena, strsep(&rest, "\n")));
    gs_arena_free(&arena);
}

int gs_runner_give_up(const gs_runner *runner, const gs_run *run, const char *occasion)
{
    gs_arena arena = {0};
    gs_say("with no fix in it, %s %s %s. %s", runner->command[0], gs_run_end_text(run, &arena),
           occasion,
           run->limit ? "Allow it more with --timeout, or give it less to do."
                      : "Fixes can only be tried on a program that succeeds each time.");
    gs_arena_free(&arena);
    gs_runner_show_errors(runner);
    return run->limit ? GS_EXIT_TIMED_OUT : gs_child_end_alike(run->end.wait_status);
}
