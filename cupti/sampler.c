#include "cupti/sampler.h"

#include "cupti/caller.h"
#include "cupti/snapshot.h"
#include "cupti/tracing.h"
#include "util/numbers.h"

#include <errno.h>
#include <signal.h>

#define SAMPLE_PERIOD (500 * GS_US) /* the kernel rounds it up to its tick */

static int sample_signal;

static void take_sample(int number, siginfo_t *cause, void *interrupted)
{
    if (cause->si_code != SI_TIMER || cause->si_value.sival_int != GS_OUR_TIMER)
        gs_system_shim()->die_of(number); /* the program has left it to its default */
    gs_caller *caller = gs_caller_existing();
    unsigned period = gs_tracing_period();
    if (!caller || !period || caller->open_in == period || !gs_lane_is_ready())
        return;
    int saved = errno;
    gs_snapshot_send(&caller->stacks, caller->call.row.thread, interrupted);
    errno = saved;
}

bool gs_samplers_start(void)
{
    for (int number = SIGRTMAX - 4; number > SIGRTMIN + 4 && !sample_signal; number--) {
        struct sigaction old,
            ours = {.sa_sigaction = take_sample, .sa_flags = SA_RESTART | SA_SIGINFO};
        if (sigaction(number, NULL, &old) == 0 && old.sa_handler == SIG_DFL &&
            gs_system_shim()->stand_in(number, &ours))
            sample_signal = number;
    }
    return sample_signal != 0;
}

/* The timer counts the thread's CPU time, so it never cuts a sleep short. */
void gs_sampler_open(gs_sampler *sampler, int64_t thread)
{
    if (!sample_signal)
        return;
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = sample_signal};
    event.sigev_value.sival_int = GS_OUR_TIMER;
    event._sigev_un._tid = (pid_t)thread;
    const struct itimerspec period = {{0, SAMPLE_PERIOD}, {0, SAMPLE_PERIOD}};
    sampler->is_running = timer_create(CLOCK_THREAD_CPUTIME_ID, &event, &sampler->timer) == 0;
    if (sampler->is_running)
        timer_settime(sampler->timer, 0, &period, NULL);
}

void gs_sampler_close(gs_sampler *sampler)
{
    if (sampler->is_running && gs_system_is_ours())
        timer_delete(sampler->timer);
}
