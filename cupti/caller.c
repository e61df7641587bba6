#include "cupti/caller.h"

#include "cupti/clock.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <unistd.h>

/* Not _Thread_local, which in a library that was opened late goes through the loader. That is slow
 * after each further dlopen, and not safe in a signal handler. */
static pthread_key_t mine;

static void release(void *ending)
{
    gs_caller *caller = ending;
    gs_post_close(caller->post);
    gs_sampler_close(&caller->sampler);
    gs_stack_cache_close(&caller->stacks);
    free(caller);
}

__attribute__((constructor)) static void create_key(void)
{
    pthread_key_create(&mine, release);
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
    gs_stack_cache_open(&caller->stacks);
    caller->post = gs_post_open(thread.id, &caller->stacks);
    pthread_setspecific(mine, caller);
    gs_sampler_open(&caller->sampler, thread.id);
    gs_lane_put_delay(GS_DELAY_TRACER, thread.id, start, gs_now());
    return caller;
}

gs_caller *gs_caller_mine(void)
{
    gs_caller *caller = pthread_getspecific(mine);
    return caller ? caller : create();
}

gs_caller *gs_caller_existing(void)
{
    return pthread_getspecific(mine);
}
