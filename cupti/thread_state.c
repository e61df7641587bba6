#include "cupti/thread_state.h"

#include "cupti/clock.h"
#include "cupti/lane.h"
#include "cupti/placement.h"

#include <fcntl.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Opening the file takes 10 us after a sleep, and keeping it open takes one of the program's
 * descriptors. So it stays open only for the first few threads that read it often. */
enum {
    KEPT_LIMIT = 4,
    OFTEN = 32
};

/* Switches and page faults between two readings are put down to the long gap that ends them. So the
 * readings come often while there are any, and ever more rarely while there are none. */
#define SHORTEST_INTERVAL (200 * GS_US)
#define LONGEST_INTERVAL (3200 * GS_US)

static _Atomic int kept_count;

void gs_thread_meter_open(gs_thread_meter *meter, int64_t thread)
{
    *meter =
        (gs_thread_meter){.last = {.thread = thread, .voluntary_switches = -1}, .schedstat = -1};
}

static void keep(gs_thread_meter *meter, int file)
{
    if (kept_count++ < KEPT_LIMIT)
        meter->schedstat = fcntl(file, F_DUPFD_CLOEXEC, GS_FLOOR_THREADS);
    if (meter->schedstat < 0)
        kept_count--;
    else
        meter->identity = gs_descriptor_identity(file);
}

/* The kernel makes the file up in memory: the thread's CPU time, then its run-queue delay. The
 * first tells whether a descriptor is still ours, for the program may have closed it. Unlike libc's
 * functions, bare system calls do not let a thread be cancelled here, inside CUDA. */
static int64_t read_run_queue(gs_thread_meter *meter)
{
    char text[80], *rest;
    bool is_kept = meter->schedstat >= 0;
    int file = is_kept ? meter->schedstat
                       : (int)syscall(SYS_openat, AT_FDCWD, "/proc/thread-self/schedstat",
                                      O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return -1;
    text[gs_max(syscall(SYS_pread64, file, text, sizeof text - 1, 0), 0)] = '\0';
    if (!is_kept && ++meter->openings % OFTEN == 0)
        keep(meter, file);
    if (!is_kept)
        syscall(SYS_close, file);
    int64_t cpu = strtoll(text, &rest, 10);
    bool is_ours =
        *rest == ' ' && cpu >= meter->last.cpu_ns && cpu < meter->last.cpu_ns + GS_SECOND;
    return is_ours ? strtoll(rest, NULL, 10) : -1;
}

void gs_thread_meter_read(gs_thread_meter *meter, int64_t now)
{
    gs_thread_state_row *state = &meter->last;
    state->time_ns = now;
    meter->stale_at = now + LONGEST_INTERVAL;
    gs_placement_note_caller(now);
    /* The times of getrusage advance only with the scheduler's tick. */
    state->cpu_ns = gs_clock_read(CLOCK_THREAD_CPUTIME_ID);
    struct rusage usage;
    if (getrusage(RUSAGE_THREAD, &usage) < 0)
        return;
    /* A thread that has not left its processor cannot have waited for one. */
    bool has_left = usage.ru_nvcsw != state->voluntary_switches ||
                    usage.ru_nivcsw != state->involuntary_switches;
    if (has_left)
        state->run_queue_ns = read_run_queue(meter);
    bool is_quiet = !has_left && usage.ru_minflt == state->minor_faults &&
                    usage.ru_majflt == state->major_faults;
    meter->interval = is_quiet ? gs_min(2 * meter->interval, LONGEST_INTERVAL) : SHORTEST_INTERVAL;
    meter->stale_at = now + meter->interval;
    state->system_ns = usage.ru_stime.tv_sec * GS_SECOND + usage.ru_stime.tv_usec * GS_US;
    state->voluntary_switches = usage.ru_nvcsw;
    state->involuntary_switches = usage.ru_nivcsw;
    state->minor_faults = usage.ru_minflt;
    state->major_faults = usage.ru_majflt;
    gs_lane_put(GS_TABLE_THREAD_STATES, state, sizeof *state);
}

void gs_thread_meter_close(gs_thread_meter *meter)
{
    if (meter->schedstat < 0)
        return;
    if (gs_descriptor_is(meter->schedstat, meter->identity))
        close(meter->schedstat);
    kept_count--;
}
