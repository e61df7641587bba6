#include "cupti/caller.h"

#include "cupti/clock.h"
#include "cupti/tracing.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <unistd.h>

#define SAMPLE_PERIOD (500 * GS_US) /* the kernel rounds it up to its tick */

static _Thread_local gs_caller *mine;
static pthread_key_t at_thread_exit;
static int sample_signal;

static void take_sample(int number)
{
    (void)number;
    gs_caller *caller = mine;
    unsigned period = gs_tracing_period();
    if (!caller || !period || caller->open_in == period || !gs_lane_is_ready())
        return;
    int saved = errno;
    gs_host_sample_row sample = {gs_now(), caller->call.row.thread, 0};
    sample.stack = (int64_t)gs_stack_sample(&caller->stacks);
    gs_lane_put(GS_TABLE_HOST_SAMPLES, &sample, sizeof sample);
    errno = saved;
}

bool gs_callers_sample(void)
{
    for (int number = SIGRTMAX - 4; number > SIGRTMIN + 4 && !sample_signal; number--) {
        struct sigaction old, ours = {.sa_handler = take_sample, .sa_flags = SA_RESTART};
        if (sigaction(number, NULL, &old) == 0 && old.sa_handler == SIG_DFL &&
            gs_system_shim()->stand_in(number, &ours))
            sample_signal = number;
    }
    return sample_signal != 0;
}

/* The timer counts the thread's CPU time, so it never cuts a sleep short. */
static void start_timer(gs_caller *caller)
{
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = sample_signal};
    event.sigev_value.sival_int = GS_OUR_TIMER;
    event._sigev_un._tid = (pid_t)caller->call.row.thread;
    const struct itimerspec period = {{0, SAMPLE_PERIOD}, {0, SAMPLE_PERIOD}};
    caller->has_timer = timer_create(CLOCK_THREAD_CPUTIME_ID, &event, &caller->timer) == 0;
    if (caller->has_timer)
        timer_settime(caller->timer, 0, &period, NULL);
}

static void release(void *ending)
{
    gs_caller *caller = ending;
    mine = NULL;
    if (caller->has_timer && gs_system_is_ours())
        timer_delete(caller->timer);
    gs_thread_meter_close(&caller->meter);
    gs_stack_cache_close(&caller->stacks);
    free(caller);
}

__attribute__((constructor)) static void create_key(void)
{
    pthread_key_create(&at_thread_exit, release);
}

static gs_caller *create(void)
{
    int64_t start = gs_now();
    gs_caller *caller = calloc(1, sizeof *caller);
    if (!caller)
        return NULL;
    gs_thread_event thread = {.id = gettid()};
    prctl(PR_GET_NAME, thread.name);
    gs_lane_put(GS_EVENT_THREAD, &thread, sizeof thread);
    caller->call.row.thread = thread.id;
    gs_thread_meter_open(&caller->meter, thread.id);
    pthread_setspecific(at_thread_exit, caller);
    gs_stack_cache_open(&caller->stacks);
    gs_system_shim()->lend_signal_stack();
    if (sample_signal)
        start_timer(caller);
    gs_lane_put_delay(GS_DELAY_TRACER, thread.id, start, gs_now());
    return mine = caller;
}

gs_caller *gs_caller_mine(void)
{
    return mine ? mine : create();
}

bool gs_caller_exists(void)
{
    return mine != NULL;
}
