#include "cupti/deadline.h"

#include "cupti/clock.h"
#include "cupti/store.h"

#include <stdlib.h>
#include <string.h>

/* A kernel's record comes well after its launch, which is then looked up among the recent calls. */
enum {
    RECENT_CALLS = 1 << 18,
    THREADS = 64,
    STEPS = 1024
};

#define AFTERMATH_LIMIT GS_SECOND

/* The last three values, whose median is the usual one. */
typedef struct {
    int64_t values[3];
    unsigned count;
} history;

/* The move from one call site to the next. */
typedef struct {
    uint64_t key;
    history gaps;
    int64_t weight; /* the usual gap, summed over all the times that it came */
} step;

typedef struct {
    int64_t thread, last_stack, last_end;
    step steps[STEPS];
    const step *pause;     /* where the thread spends most time outside CUDA: a paced loop's wait */
    int64_t began, paused; /* of the present iteration */
    history periods;
} watch;

static const char *range_name, *kernel_name;
static int64_t deadline, aftermath;
static watch *watches; /* NULL unless calls are watched */
static gs_map kernel_shapes, kernel_sites;
static struct recent_call {
    uint32_t correlation, stack;
} * recent;

static void remember(history *past, int64_t value)
{
    past->values[past->count++ % GS_COUNT(past->values)] = value;
}

static int64_t usual(const history *past)
{
    const int64_t *v = past->values;
    return gs_clamp(v[2], gs_min(v[0], v[1]), gs_max(v[0], v[1]));
}

static void judge(int64_t duration)
{
    if (duration > deadline)
        gs_store_save(gs_now() + aftermath);
}

static const char *after_prefix(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0 ? text + strlen(prefix) : NULL;
}

void gs_deadline_start(const gs_recording *options)
{
    if (!options->ring || !options->deadline || !*options->loop)
        return;
    deadline = options->deadline;
    aftermath = gs_min(options->ring / 2, AFTERMATH_LIMIT);
    range_name = after_prefix(options->loop, "nvtx:");
    if (!range_name)
        watches = calloc(THREADS, sizeof *watches);
    /* With --light there are no kernels, and the loop is found as it is for a site. */
    const char *kernel = options->light ? NULL : after_prefix(options->loop, "kernel:");
    recent = kernel ? calloc(RECENT_CALLS, sizeof *recent) : NULL;
    kernel_name = recent ? kernel : NULL;
}

void gs_deadline_see_range(const gs_range_event *range)
{
    if (range_name && strcmp(range->name, range_name) == 0)
        judge(range->end - range->start);
}

/* A thread past the limit takes the place of the one that has been quiet for longest. */
static watch *watch_of(int64_t thread)
{
    watch *quietest = watches;
    for (watch *each = watches; each < watches + THREADS; each++) {
        if (each->thread == thread)
            return each;
        if (each->last_end < quietest->last_end)
            quietest = each;
    }
    memset(quietest, 0, sizeof *quietest);
    quietest->thread = thread;
    return quietest;
}

/* True if the call ends the thread's usual pause. */
static bool take_step(watch *thread, const gs_call_row *call)
{
    uint64_t key = gs_hash_mix((uint64_t)thread->last_stack, (uint64_t)call->stack);
    int64_t gap = thread->last_end ? call->start_ns - thread->last_end : 0;
    thread->last_stack = call->stack;
    thread->last_end = call->end_ns;
    step *taken = &thread->steps[key % STEPS];
    if (taken->key != key && taken == thread->pause)
        return false;
    if (taken->key != key)
        *taken = (step){.key = key};
    remember(&taken->gaps, gap);
    taken->weight += usual(&taken->gaps);
    if (!thread->pause || taken->weight > thread->pause->weight) {
        thread->pause = taken;
        thread->periods.count = 0;
    }
    if (taken == thread->pause)
        thread->paused += gap;
    return taken == thread->pause;
}

/* The recorder knows no source lines, so for a site an iteration runs from pause to pause. A loop
 * whose usual period exceeds the deadline must be paced, and its pause does not count. */
void gs_deadline_see_call(const gs_call_row *call)
{
    if (!watches)
        return;
    watch *thread = watch_of(call->thread);
    bool begins_iteration = take_step(thread, call);
    if (kernel_name) {
        recent[call->correlation % RECENT_CALLS] =
            (struct recent_call){(uint32_t)call->correlation, (uint32_t)call->stack};
        begins_iteration = gs_map_get(&kernel_sites, (uint64_t)call->stack) != GS_NONE;
    }
    if (!begins_iteration)
        return;
    int64_t period = call->start_ns - thread->began;
    if (thread->periods.count > GS_COUNT(thread->periods.values))
        judge(usual(&thread->periods) > deadline || usual(&thread->pause->gaps) > deadline
                  ? period - thread->paused
                  : period);
    remember(&thread->periods, period);
    thread->began = call->start_ns;
    thread->paused = 0;
}

void gs_deadline_see_shape(const gs_shape_row *shape)
{
    if (kernel_name && shape->name && strstr(shape->name, kernel_name))
        gs_map_put(&kernel_shapes, (uint64_t)shape->id, 0);
}

void gs_deadline_see_op(const gs_op_row *op)
{
    if (!kernel_name || gs_map_get(&kernel_shapes, (uint64_t)op->shape) == GS_NONE)
        return;
    const struct recent_call *launch = &recent[op->correlation % RECENT_CALLS];
    if (launch->correlation == op->correlation)
        gs_map_put(&kernel_sites, launch->stack, 0);
}
