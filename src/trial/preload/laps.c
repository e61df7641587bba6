#include "trial/preload/laps.h"

#include "trial/preload/process.h"
#include "trial/preload/waits.h"
#include "util/numbers.h"

#include <stdlib.h>

enum {
    MOST_BURSTS = 1 << 14
};

/* A burst is one thread's calls between two pauses. */
typedef struct {
    int64_t start;
    atomic_bool is_paced; /* and running */
    int64_t burst_count, bursts[MOST_BURSTS];
} lap_state;

static lap_state laps[GS_MOST_LAPS];
static atomic_int paced_laps;
static _Thread_local int64_t loading, last_left, burst_starts[GS_MOST_LAPS];

/* Waiting would end a capture with an error. */
static int64_t mark(const gs_lap *lap)
{
    if (lap->waits && !gs_process.captures)
        gs_waits_drain();
    return gs_process_now();
}

static void begin(size_t index)
{
    const gs_lap *lap = &gs_process.orders.laps[index];
    int64_t now = mark(lap);
    gs_process_lock();
    laps[index].start = now - (lap->through ? loading : 0);
    laps[index].is_paced = lap->pause > 0;
    paced_laps += lap->pause > 0;
    gs_process_unlock();
    burst_starts[index] = last_left = now;
}

static int compare(const void *a, const void *b)
{
    return GS_ORDER(*(const int64_t *)a, *(const int64_t *)b);
}

/* As if each had taken the median, which is what a report gives for a paced loop. */
static int64_t total_of_bursts(lap_state *state)
{
    size_t kept = (size_t)gs_min(state->burst_count, MOST_BURSTS);
    qsort(state->bursts, kept, sizeof *state->bursts, compare);
    return state->bursts[kept / 2] * state->burst_count;
}

static void end(size_t index)
{
    lap_state *state = &laps[index];
    int64_t now = mark(&gs_process.orders.laps[index]);
    gs_process_lock();
    if (state->start)
        gs_process.tally->times[index] =
            state->burst_count ? total_of_bursts(state) : now - state->start;
    paced_laps -= state->is_paced;
    state->is_paced = false;
    gs_process_unlock();
}

int64_t gs_laps_count(gs_counted kind)
{
    if (!*gs_process.orders.folder)
        return 0;
    int64_t number = __atomic_fetch_add(&gs_process.tally->counts[kind], 1, __ATOMIC_RELAXED);
    for (size_t i = 0; i < gs_process.orders.lap_count; i++) {
        const gs_lap *lap = &gs_process.orders.laps[i];
        if (lap->counted == kind && number == lap->last && !lap->through)
            end(i);
        if (lap->counted == kind && number == lap->first)
            begin(i);
    }
    loading = 0;
    return number;
}

void gs_laps_add_loading(int64_t ns)
{
    loading += ns;
}

void gs_laps_counted(gs_counted kind, int64_t number, bool succeeded)
{
    if (!succeeded && *gs_process.orders.folder)
        gs_process_count(&gs_process.tally->counts[kind], -1);
    for (size_t i = 0; succeeded && i < gs_process.orders.lap_count; i++) {
        const gs_lap *lap = &gs_process.orders.laps[i];
        if (lap->counted == kind && number == lap->last && lap->through)
            end(i);
    }
}

void gs_laps_enter_call(void)
{
    int64_t now = paced_laps ? gs_process_now() : 0;
    for (size_t i = 0; now && i < gs_process.orders.lap_count; i++) {
        if (!laps[i].is_paced || now - last_left < gs_process.orders.laps[i].pause)
            continue;
        if (burst_starts[i]) {
            gs_process_lock();
            laps[i].bursts[laps[i].burst_count++ % MOST_BURSTS] = last_left - burst_starts[i];
            gs_process_unlock();
        }
        burst_starts[i] = now;
    }
}

void gs_laps_leave_call(void)
{
    if (paced_laps)
        last_left = gs_process_now();
}
