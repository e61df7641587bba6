#include "trial/input.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define CHUNK 65536

static int cannot_keep(gs_error *error)
{
    return gs_fail(error, GS_BAD_CALL,
                   "cannot keep standard input for each run: %s. Redirect it from a file, or set "
                   "TMPDIR to a folder with more room.",
                   strerror(errno));
}

int gs_relay_open(gs_input_relay *relay, const char *folder, gs_error *error)
{
    *relay = (gs_input_relay){.copy = -1, .pipe = {-1, -1}};
    struct stat status;
    /* Where it is closed, the next file that is opened would take its place. */
    if (fstat(STDIN_FILENO, &status) != 0)
        return open("/dev/null", O_RDONLY) < 0 ? cannot_keep(error) : 0;
    relay->start = lseek(STDIN_FILENO, 0, SEEK_CUR);
    if (relay->start >= 0 && !isatty(STDIN_FILENO))
        return 0;
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/stdin", folder);
    relay->copy = open(path, O_RDWR | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR);
    return relay->copy < 0 ? cannot_keep(error) : 0;
}

int gs_relay_begin(gs_input_relay *relay, gs_error *error)
{
    if (relay->copy < 0) {
        lseek(STDIN_FILENO, relay->start, SEEK_SET);
        return STDIN_FILENO;
    }
    relay->sent = 0;
    /* The reading end stays open here too, so that a write never raises SIGPIPE. */
    if (pipe2(relay->pipe, O_CLOEXEC) != 0 || fcntl(relay->pipe[1], F_SETFL, O_NONBLOCK) != 0)
        return cannot_keep(error);
    return relay->pipe[0];
}

static void close_end(int *end)
{
    if (*end >= 0)
        close(*end);
    *end = -1;
}

/* A job in the background that reads its terminal is stopped. */
static bool may_read(void)
{
    pid_t foreground = tcgetpgrp(STDIN_FILENO);
    return foreground <= 0 || foreground == getpgrp();
}

struct pollfd gs_relay_wish(gs_input_relay *relay)
{
    if (relay->sent < relay->kept)
        return (struct pollfd){relay->pipe[1], POLLOUT};
    if (relay->ended)
        close_end(&relay->pipe[1]);
    return (struct pollfd){relay->pipe[1] >= 0 && may_read() ? STDIN_FILENO : -1, POLLIN};
}

int gs_relay_step(gs_input_relay *relay, gs_error *error)
{
    char bytes[CHUNK];
    if (relay->sent < relay->kept) {
        ssize_t size = pread(relay->copy, bytes, sizeof bytes, relay->sent);
        if (size <= 0)
            return cannot_keep(error);
        size = write(relay->pipe[1], bytes, (size_t)size);
        relay->sent += size > 0 ? size : 0;
        return 0;
    }
    if (!may_read())
        return 0;
    ssize_t size = read(STDIN_FILENO, bytes, sizeof bytes);
    relay->ended = size == 0 || (size < 0 && errno != EAGAIN && errno != EINTR);
    for (ssize_t done = 0, more; done < size; done += more) {
        more = pwrite(relay->copy, bytes + done, (size_t)(size - done), relay->kept);
        if (more <= 0)
            return cannot_keep(error);
        relay->kept += more;
    }
    return 0;
}

void gs_relay_end(gs_input_relay *relay)
{
    close_end(&relay->pipe[0]);
    close_end(&relay->pipe[1]);
}

void gs_relay_close(gs_input_relay *relay)
{
    gs_relay_end(relay);
    close_end(&relay->copy);
}
