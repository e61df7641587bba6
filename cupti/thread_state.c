#include "cupti/thread_state.h"

#include "cupti/clock.h"
#include "cupti/lane.h"
#include "cupti/placement.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

void gs_thread_meter_open(gs_thread_meter *meter, int64_t thread)
{
    *meter =
        (gs_thread_meter){.last = {.thread = thread, .voluntary_switches = -1}, .schedstat = -1};
    int low = open("/proc/thread-self/schedstat", O_RDONLY | O_CLOEXEC);
    if (low < 0)
        return;
    meter->schedstat = fcntl(low, F_DUPFD_CLOEXEC, GS_FLOOR_THREADS);
    meter->identity = gs_descriptor_identity(low);
    close(low);
}

/* The kernel makes the file up in memory: the thread's CPU time, then its run-queue delay. The
 * first tells whether the descriptor is still ours, for the program may have closed it. */
static int64_t read_run_queue(const gs_thread_meter *meter)
{
    char text[80], *rest;
    ssize_t length = pread(meter->schedstat, text, sizeof text - 1, 0);
    if (length <= 0)
        return -1;
    text[length] = '\0';
    int64_t cpu = strtoll(text, &rest, 10);
    bool is_ours =
        *rest == ' ' && cpu >= meter->last.cpu_ns && cpu < meter->last.cpu_ns + GS_SECOND;
    return is_ours ? strtoll(rest, NULL, 10) : -1;
}

void gs_thread_meter_read(gs_thread_meter *meter, int64_t now)
{
    gs_thread_state_row *state = &meter->last;
    state->time_ns = now;
    gs_placement_note_caller(now);
    /* The times of getrusage advance only with the scheduler's tick. */
    state->cpu_ns = gs_clock_read(CLOCK_THREAD_CPUTIME_ID);
    struct rusage usage;
    if (getrusage(RUSAGE_THREAD, &usage) < 0)
        return;
    /* A thread that has not left its processor cannot have waited for one. */
    if (usage.ru_nvcsw != state->voluntary_switches ||
        usage.ru_nivcsw != state->involuntary_switches)
        state->run_queue_ns = read_run_queue(meter);
    state->system_ns = usage.ru_stime.tv_sec * GS_SECOND + usage.ru_stime.tv_usec * GS_US;
    state->voluntary_switches = usage.ru_nvcsw;
    state->involuntary_switches = usage.ru_nivcsw;
    state->minor_faults = usage.ru_minflt;
    state->major_faults = usage.ru_majflt;
    gs_lane_put(GS_TABLE_THREAD_STATES, state, sizeof *state);
}

void gs_thread_meter_close(gs_thread_meter *meter)
{
    if (gs_descriptor_is(meter->schedstat, meter->identity))
        close(meter->schedstat);
}
