#include "job/workers.h"

#include "util/numbers.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

enum {
    MAX_WORKERS = 16, /* each holds a whole trace */
    TICKS_A_SECOND = 4,
    QUIET_TICKS = 2, /* quick work shows no progress */
};

typedef struct {
    gs_worker_task *task;
    void *context;
    size_t count;
    atomic_size_t next, done;
} work;

static void *run_tasks(void *context)
{
    work *shared = context;
    for (size_t index; (index = shared->next++) < shared->count; shared->done++)
        shared->task(shared->context, index);
    return NULL;
}

static size_t count_processors(void)
{
    cpu_set_t allowed;
    return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? (size_t)CPU_COUNT(&allowed) : 1;
}

/* Returns whether the thread ended within a tick. */
static bool join_in_a_tick(pthread_t thread)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    int64_t ns = now.tv_nsec + GS_SECOND / TICKS_A_SECOND;
    struct timespec until = {now.tv_sec + ns / GS_SECOND, ns % GS_SECOND};
    return pthread_timedjoin_np(thread, NULL, &until) == 0;
}

static void show_progress(const work *shared, const pthread_t *threads, size_t count,
                          const char *activity)
{
    int ticks = 0;
    int width = 0;
    for (size_t joined = 0; joined < count;) {
        if (join_in_a_tick(threads[joined])) {
            joined++;
        } else if (++ticks >= QUIET_TICKS) {
            int seconds = ticks / TICKS_A_SECOND;
            width = shared->count == 1
                        ? fprintf(stderr, "\rgapscope: %s the trace (%d s)", activity, seconds)
                        : fprintf(stderr, "\rgapscope: %s, %zu of %zu done (%d s)", activity,
                                  (size_t)shared->done, shared->count, seconds);
        }
    }
    if (width > 0)
        fprintf(stderr, "\r%*s\r", width, "");
}

void gs_workers_run(gs_worker_task *task, void *context, size_t count, const char *activity)
{
    work shared = {.task = task, .context = context, .count = count};
    bool watched = isatty(STDERR_FILENO);
    size_t wanted =
        (size_t)gs_min(gs_min((int64_t)count, (int64_t)count_processors()), MAX_WORKERS);
    pthread_t threads[MAX_WORKERS];
    size_t started = 0;
    /* Unless it has progress to show, this thread is one of the workers. */
    while (started + !watched < wanted &&
           pthread_create(&threads[started], NULL, run_tasks, &shared) == 0)
        started++;
    if (watched && started) {
        show_progress(&shared, threads, started, activity);
        return;
    }
    run_tasks(&shared);
    while (started)
        pthread_join(threads[--started], NULL);
}
