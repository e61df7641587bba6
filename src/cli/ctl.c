#include "cli/command.h"
#include "config/control.h"
#include "util/numbers.h"
#include "util/quantity.h"
#include "util/spelling.h"
#include "util/text.h"

#include <errno.h>
#include <glob.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

/* A script may call right after it started the program, before the recorder listens. */
#define START_PATIENCE (3 * GS_SECOND)
#define START_POLL (50 * GS_MS)

typedef GS_LIST(pid_t) process_list;

static int check_action(const char *action, gs_error *error)
{
    static const char *const actions[] = {GS_CONTROL_START, GS_CONTROL_STOP, GS_CONTROL_DUMP, NULL};
    gs_spelling spelling = {.typed = action};
    for (const char *const *each = actions; *each; each++) {
        if (strcmp(action, *each) == 0)
            return 0;
        gs_spelling_offer(&spelling, *each);
    }
    return gs_fail(error, GS_BAD_CALL, "ctl cannot '%s'. %s", action, gs_spelling_hint(&spelling));
}

static int read_pid(const char *text, pid_t *pid, gs_error *error)
{
    int64_t number;
    if (gs_count_parse("PID", text, &number, error) < 0 || number < 1 || number > INT_MAX)
        return gs_fail(error, GS_BAD_CALL,
                       "'%s' is not a process id. The form is: gapscope ctl PID start|stop|dump",
                       text);
    *pid = (pid_t)number;
    if (kill(*pid, 0) == 0)
        return 0;
    return gs_fail(error, GS_BAD_CALL,
                   errno == EPERM ? "process %d is another user's. Run ctl as that user."
                                  : "there is no process %d.",
                   *pid);
}

/* -1 where that process has no recorder. Anyone can take an abstract name, hence the check. */
static int connect_to(pid_t pid)
{
    struct sockaddr_un address;
    struct ucred peer;
    struct timeval patience = {.tv_sec = GS_CONTROL_TIMEOUT_SECONDS};
    socklen_t length = gs_control_address(&address, pid), peer_size = sizeof peer;
    int channel = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
    if (channel < 0)
        return -1;
    setsockopt(channel, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience);
    setsockopt(channel, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
    if (connect(channel, (struct sockaddr *)&address, length) == 0 &&
        getsockopt(channel, SOL_SOCKET, SO_PEERCRED, &peer, &peer_size) == 0 && peer.pid == pid)
        return channel;
    close(channel);
    return -1;
}

/* Prints the answer. False unless the recorder did as asked. */
static bool ask(int channel, pid_t pid, const char *action)
{
    char answer[GS_CONTROL_PACKET_SIZE + 1] = "";
    if (send(channel, action, strlen(action), MSG_NOSIGNAL) < 0 ||
        recv(channel, answer, GS_CONTROL_PACKET_SIZE, 0) <= 0) {
        gs_say("process %d did not answer. It may be stopped, ending, or another user's.", pid);
    } else if (*answer != GS_CONTROL_DONE) {
        gs_say("process %d: %s", pid, answer + 1);
    } else {
        printf("process %d: ", pid);
        gs_text_put(stdout, answer + 1);
        putchar('\n');
    }
    return *answer == GS_CONTROL_DONE;
}

/* 0 where the process has ended. Its name, in brackets, may hold any character. */
static pid_t read_parent(const char *stat_path)
{
    char line[256] = "";
    FILE *file = fopen(stat_path, "r");
    if (!file)
        return 0;
    const char *name_end = fread(line, 1, sizeof line - 1, file) ? strrchr(line, ')') : NULL;
    fclose(file);
    return name_end && strlen(name_end) > 4 ? (pid_t)strtol(name_end + 4, NULL, 10) : 0;
}

/* The process, then its descendants. */
static process_list list_family(pid_t head)
{
    process_list family = {0}, parents = {0};
    glob_t stats = {0};
    glob("/proc/[0-9]*/stat", 0, NULL, &stats);
    for (size_t i = 0; i < stats.gl_pathc; i++)
        GS_PUSH(parents, read_parent(stats.gl_pathv[i]));
    GS_PUSH(family, head);
    for (size_t member = 0; member < family.count; member++)
        for (size_t i = 0; i < parents.count; i++)
            if (parents.at[i] == family.at[member]) {
                GS_PUSH(family, (pid_t)strtol(stats.gl_pathv[i] + strlen("/proc/"), NULL, 10));
                parents.at[i] = 0;
            }
    free(parents.at);
    globfree(&stats);
    return family;
}

/* Returns how many recorders there were, and counts in `done` those that did as asked. */
static int ask_family(pid_t head, const char *action, int *done)
{
    process_list family = list_family(head);
    int asked = 0;
    GS_EACH(member, family) {
        int channel = connect_to(*member);
        if (channel < 0)
            continue;
        asked++;
        *done += ask(channel, *member, action);
        close(channel);
    }
    free(family.at);
    return asked;
}

static int control(const gs_arguments *arguments, gs_error *error)
{
    const char *action = arguments->operands[1];
    pid_t pid = 0;
    if (read_pid(arguments->operands[0], &pid, error) < 0 || check_action(action, error) < 0)
        return -1;
    int done = 0, asked = ask_family(pid, action, &done);
    for (int64_t waited = 0; asked == 0 && waited < START_PATIENCE; waited += START_POLL) {
        nanosleep(&(struct timespec){.tv_nsec = START_POLL}, NULL);
        asked = ask_family(pid, action, &done);
    }
    if (asked == 0)
        return gs_fail(error, GS_BAD_CALL,
                       "neither process %d nor a child of it has a recorder. One starts when a "
                       "program under 'gapscope record' first uses CUDA. For a container, run ctl "
                       "inside it.",
                       pid);
    return done == asked ? GS_OK : GS_BAD_CALL;
}

const gs_command gs_ctl_command = {
    .name = "ctl",
    .operands = "PID start|stop|dump",
    .summary = "steer the recorder in a running program",
    .description = "Starts or stops recording, or saves what --ring holds, in process PID and its\n"
                   "children. PID can thus be that of 'gapscope record' or of a launcher.\n",
    .examples = "  gapscope record --paused -- ./server &\n"
                "  gapscope ctl $! start; sleep 5; gapscope ctl $! stop\n",
    .min_operands = 2,
    .max_operands = 2,
    .run = control,
};
