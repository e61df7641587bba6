/* What all experiments in a process share: the orders, the tally and one lock. */
#ifndef GS_TRIAL_PRELOAD_PROCESS_H
#define GS_TRIAL_PRELOAD_PROCESS_H

#include "trial/orders.h"
#include "trial/preload/driver.h"

#include <stdatomic.h>

typedef struct {
    gs_orders orders;
    gs_process_tally *tally;
    atomic_bool runs[GS_EXPERIMENT_KINDS]; /* ordered, and not given up */
    bool defers;                           /* one is ordered that holds work or puts off waits */
    atomic_bool has_begun;                 /* the program has called the driver */
    bool is_forked;                        /* after that, so CUDA is of no use here */
    atomic_int captures;                   /* that the program has open */
} gs_trial_process;

extern gs_trial_process gs_process;

/* False where there are no orders. */
bool gs_process_start(void);
/* Before the program's first call. */
void gs_process_begin(void);

/* It guards the state of every experiment. Nobody waits for the GPU while holding it, except for
 * room in a launch queue. */
void gs_process_lock(void);
void gs_process_unlock(void);
/* True in a signal handler that has interrupted the holder. */
bool gs_process_is_locked_here(void);
/* No two threads ever get the same, and none gets 0. */
uint64_t gs_process_thread(void);

/* The failure of a call that was made late. The program gets it from its next launch, copy or wait.
 */
void gs_process_keep_error(CUresult result);
/* `result` if that is a failure, else the one that was kept. */
CUresult gs_process_report(CUresult result);

static inline void gs_process_count(int64_t *counter, int64_t amount)
{
    __atomic_fetch_add(counter, amount, __ATOMIC_RELAXED);
}

static inline void gs_process_count_changed(gs_experiment_kind kind, int64_t calls)
{
    gs_process_count(&gs_process.tally->changed[kind], calls);
}

static inline void gs_process_count_left(gs_experiment_kind kind, gs_hindrance why, int64_t calls)
{
    gs_process_count(&gs_process.tally->left[kind][why], calls);
}

/* Tells the user, once for each experiment, that calls go out as they are. */
void gs_process_warn(gs_experiment_kind kind, gs_hindrance why);
/* The same, and the experiment ends. */
void gs_process_give_up(gs_experiment_kind kind, gs_hindrance why);

int64_t gs_process_now(void);

#endif
