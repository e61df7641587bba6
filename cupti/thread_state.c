#include "cupti/thread_state.h"

#include "cupti/clock.h"
#include "cupti/lane.h"
#include "cupti/placement.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

void gs_thread_meter_open(gs_thread_meter *meter, int64_t thread)
{
    *meter = (gs_thread_meter){.last = {.thread = thread, .voluntary_switches = -1}};
}

/* The kernel makes the file up in memory: the thread's CPU time, then its run-queue delay. Keeping
 * it open would cost the program a descriptor for each thread. Unlike libc's functions, bare system
 * calls do not let a thread be cancelled here, inside CUDA. */
static int64_t read_run_queue(void)
{
    char text[80];
    int file =
        (int)syscall(SYS_openat, AT_FDCWD, "/proc/thread-self/schedstat", O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return -1;
    ssize_t length = syscall(SYS_read, file, text, sizeof text - 1);
    syscall(SYS_close, file);
    text[gs_max(length, 0)] = '\0';
    const char *second = strchr(text, ' ');
    return second ? strtoll(second, NULL, 10) : -1;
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
        state->run_queue_ns = read_run_queue();
    state->system_ns = usage.ru_stime.tv_sec * GS_SECOND + usage.ru_stime.tv_usec * GS_US;
    state->voluntary_switches = usage.ru_nvcsw;
    state->involuntary_switches = usage.ru_nivcsw;
    state->minor_faults = usage.ru_minflt;
    state->major_faults = usage.ru_majflt;
    gs_lane_put(GS_TABLE_THREAD_STATES, state, sizeof *state);
}
