#include "cupti/monitor.h"

#include "config/control.h"
#include "cupti/clock.h"
#include "cupti/collector.h"
#include "cupti/lane.h"
#include "cupti/output.h"
#include "cupti/system.h"
#include "cupti/throttle.h"
#include "cupti/tracing.h"

#include <poll.h>
#include <string.h>
#include <unistd.h>

enum {
    QUOTA_PERIOD_MS = 10,
    SEARCH_PERIOD_MS = 500,
    CLIENT_PATIENCE_MS = 1000
};

#define DUMP_PATIENCE (10 * GS_SECOND)

static int listen_for_clients(void)
{
    struct sockaddr_un address;
    socklen_t length = gs_control_address(&address, getpid());
    gs_fillers fillers;
    gs_descriptors_isolate(&fillers, GS_FLOOR_MONITOR);
    int listener = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    gs_descriptors_release(&fillers);
    if (listener >= 0 &&
        (bind(listener, (struct sockaddr *)&address, length) < 0 || listen(listener, 8) < 0)) {
        close(listener);
        return -1;
    }
    return listener;
}

static void reply(int client, char outcome, const char *sentence, const char *detail)
{
    char packet[GS_CONTROL_PACKET_SIZE];
    snprintf(packet, sizeof packet, "%c%s%s", outcome, sentence, detail);
    send(client, packet, strlen(packet), MSG_NOSIGNAL);
}

/* CUPTI needs the driver's descriptors, which this thread does not have. */
static void switch_recording(int client, bool on)
{
    if (gs_tracing_is_stopped())
        reply(client, GS_CONTROL_REFUSED,
              "Recording has stopped for good. Start the program again.", "");
    else if (!gs_collector_switch(on, DUMP_PATIENCE))
        reply(client, GS_CONTROL_REFUSED, "CUPTI does not answer. Try again.", "");
    else
        reply(client, GS_CONTROL_DONE, on ? "Recording to " : "Paused. The trace is ",
              gs_output_path());
}

static void dump(int client)
{
    if (!gs_collector_save(false, DUMP_PATIENCE))
        reply(client, GS_CONTROL_REFUSED, "The disk does not answer. Rows still wait for ",
              gs_output_path());
    else if (gs_output_failure())
        reply(client, GS_CONTROL_REFUSED, "Nothing was saved: ", gs_output_failure());
    else
        reply(client, GS_CONTROL_DONE, "Saved to ", gs_output_path());
}

static void serve(int client)
{
    /* The command is read even from a stranger: closing on unread data would lose the answer. */
    char command[16] = "";
    if (poll(&(struct pollfd){client, POLLIN, 0}, 1, CLIENT_PATIENCE_MS) <= 0 ||
        recv(client, command, sizeof command - 1, 0) <= 0)
        return;
    struct ucred peer;
    socklen_t size = sizeof peer;
    if (getsockopt(client, SOL_SOCKET, SO_PEERCRED, &peer, &size) < 0 || peer.uid != geteuid())
        reply(client, GS_CONTROL_REFUSED,
              "The process is another user's. Run gapscope ctl as that user.", "");
    else if (strcmp(command, GS_CONTROL_START) == 0 || strcmp(command, GS_CONTROL_STOP) == 0)
        switch_recording(client, strcmp(command, GS_CONTROL_START) == 0);
    else if (strcmp(command, GS_CONTROL_DUMP) == 0)
        dump(client);
    else
        reply(client, GS_CONTROL_REFUSED, "This recorder knows start, stop and dump.", "");
}

/* Stores the first reading, and those on both sides of each change. True if there is a quota. */
static bool watch_quota(void)
{
    static char path[PATH_MAX];
    static gs_throttle_row last;
    static bool is_last_stored;
    gs_throttle_row row = {.time_ns = gs_now()};
    if (!gs_tracing_period() ||
        (!last.time_ns && !gs_throttle_find(path, "/proc/self/cgroup", "/sys/fs/cgroup")) ||
        !gs_throttle_read(&row, path)) {
        last.time_ns = 0;
        return false;
    }
    bool is_news =
        !last.time_ns || row.periods != last.periods || row.throttled_ns != last.throttled_ns;
    if (is_news && last.time_ns && !is_last_stored)
        gs_lane_put(GS_TABLE_THROTTLES, &last, sizeof last);
    if (is_news)
        gs_lane_put(GS_TABLE_THROTTLES, &row, sizeof row);
    last = row;
    is_last_stored = is_news;
    return true;
}

static void *run(void *unused)
{
    struct pollfd listener = {listen_for_clients(), POLLIN, 0};
    for (;;) {
        if (poll(&listener, 1, watch_quota() ? QUOTA_PERIOD_MS : SEARCH_PERIOD_MS) <= 0)
            continue;
        if (listener.revents & POLLNVAL) {
            listener.fd = -1; /* the program has closed it */
            continue;
        }
        int client = accept4(listener.fd, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);
        if (client < 0) {
            gs_sleep(QUOTA_PERIOD_MS * GS_MS);
            continue;
        }
        serve(client);
        close(client);
    }
    return unused;
}

int gs_monitor_start(gs_error *error)
{
    return gs_thread_start("gapscope-watch", run, error);
}
