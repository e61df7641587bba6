#include "trial/preload/ticker.h"

#include "trial/preload/process.h"
#include "util/numbers.h"

#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>

#define REST_AFTER (20 * GS_MS)

static _Atomic int64_t last_roused;
static bool is_started, is_resting; /* under the lock */
static sem_t alarm_bell;

static void rest(int64_t roused)
{
    gs_process_lock();
    bool rests = is_resting = roused == last_roused;
    gs_process_unlock();
    while (rests && sem_wait(&alarm_bell) != 0)
        continue;
}

static void *run(void *argument)
{
    gs_tick *tick = (gs_tick *)argument;
    prctl(PR_SET_TIMERSLACK, 1);
    prctl(PR_SET_NAME, "gapscope-apply");
    for (;;) {
        int64_t roused = last_roused, now = gs_process_now(), next = tick(now);
        if (now - roused > REST_AFTER)
            rest(roused);
        else
            clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME,
                            &(struct timespec){next / GS_SECOND, next % GS_SECOND}, NULL);
    }
    return NULL;
}

/* On the one processor of a thread that spins, it would run late, and take that thread's time. */
static void keep_apart(pthread_t thread)
{
    cpu_set_t own, others;
    if (sched_getaffinity(0, sizeof own, &own) != 0 || CPU_COUNT(&own) > 1)
        return;
    memset(&others, UCHAR_MAX, sizeof others);
    CPU_XOR(&others, &others, &own);
    pthread_setaffinity_np(thread, sizeof others, &others);
}

static bool start(gs_tick *tick)
{
    sigset_t all, before;
    pthread_t thread;
    sem_init(&alarm_bell, 0, 0);
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int problem = pthread_create(&thread, NULL, run, (void *)tick);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (problem)
        return false;
    keep_apart(thread);
    pthread_detach(thread);
    return true;
}

bool gs_ticker_rouse(gs_tick *tick, int64_t now)
{
    last_roused = now;
    if (is_resting)
        sem_post(&alarm_bell);
    is_resting = false;
    return is_started || (is_started = start(tick));
}
