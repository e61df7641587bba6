#include "trial/preload/process.h"

#include "cupti/warning.h"
#include "util/numbers.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

static gs_process_tally unread;
gs_trial_process gs_process = {.tally = &unread};

static pthread_mutex_t lock = PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP;
static _Thread_local bool is_locked_here;
static _Atomic CUresult kept_error;

/* Locks are left alone, since the driver's own handlers may hold what their holder waits for. */
static void enter_child(void)
{
    gs_process.is_forked = gs_process.has_begun;
}

bool gs_process_start(void)
{
    if (!gs_orders_import(&gs_process.orders))
        return false;
    for (size_t i = 0; i < gs_process.orders.place_count; i++)
        gs_process.runs[gs_process.orders.places[i].kind] = true;
    gs_process.runs[GS_EXPERIMENT_SETTINGS] = gs_process.orders.settings != 0;
    gs_process.defers = gs_process.runs[GS_EXPERIMENT_GRAPH] ||
                        gs_process.runs[GS_EXPERIMENT_REUSE] ||
                        gs_process.runs[GS_EXPERIMENT_NO_WAIT];
    gs_warnings_start();
    pthread_atfork(NULL, NULL, enter_child);
    return true;
}

static void open_tally(void)
{
    char path[PATH_MAX + 32];
    snprintf(path, sizeof path, "%s/%d-XXXXXX" GS_TALLY_SUFFIX, gs_process.orders.folder, getpid());
    int file = mkostemps(path, sizeof GS_TALLY_SUFFIX - 1, O_CLOEXEC);
    if (file < 0)
        return;
    void *tally = posix_fallocate(file, 0, sizeof unread) == 0
                      ? mmap(NULL, sizeof unread, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0)
                      : MAP_FAILED;
    close(file);
    if (tally == MAP_FAILED)
        unlink(path);
    else
        gs_process.tally = tally;
}

void gs_process_begin(void)
{
    gs_process_lock();
    if (!gs_process.has_begun && *gs_process.orders.folder)
        open_tally();
    gs_process.has_begun = true;
    gs_process_unlock();
}

void gs_process_lock(void)
{
    is_locked_here = true;
    pthread_mutex_lock(&lock);
}

void gs_process_unlock(void)
{
    pthread_mutex_unlock(&lock);
    is_locked_here = false;
}

bool gs_process_is_locked_here(void)
{
    return is_locked_here;
}

uint64_t gs_process_thread(void)
{
    static _Atomic uint64_t threads;
    static _Thread_local uint64_t number;
    if (!number)
        number = ++threads;
    return number;
}

void gs_process_keep_error(CUresult result)
{
    if (result != CUDA_SUCCESS)
        atomic_compare_exchange_strong(&kept_error, &(CUresult){CUDA_SUCCESS}, result);
}

CUresult gs_process_report(CUresult result)
{
    CUresult kept = kept_error;
    if (kept == CUDA_SUCCESS || (result != CUDA_SUCCESS && result != kept))
        return result;
    return atomic_compare_exchange_strong(&kept_error, &kept, CUDA_SUCCESS) ? kept : result;
}

void gs_process_warn(gs_experiment_kind kind, gs_hindrance why)
{
    static atomic_bool warned[GS_EXPERIMENT_KINDS];
    if (!atomic_exchange(&warned[kind], true))
        gs_warn("%s goes back to plain calls, since %s. The program goes on; 'gapscope try' makes "
                "a new plan.",
                gs_experiment_name(kind), gs_hindrance_text(why));
}

void gs_process_give_up(gs_experiment_kind kind, gs_hindrance why)
{
    if (!atomic_exchange(&gs_process.runs[kind], false))
        return;
    gs_process_count_left(kind, why, 1);
    gs_process_warn(kind, why);
}

int64_t gs_process_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * GS_SECOND + now.tv_nsec;
}
