#include "cupti/snapshot.h"

#include "cupti/clock.h"
#include "cupti/gaps/sample.h"
#include "cupti/lane.h"
#include "cupti/loader.h"
#include "cupti/readable.h"
#include "cupti/store.h"
#include "util/numbers.h"

#include <stdlib.h>
#include <string.h>

enum {
    WORD_LIMIT = 4000,
    POSTPONED_LIMIT = 512,
    RED_ZONE_WORDS = 16 /* below the stack pointer, where an epilogue leaves saved registers */
};

/* A queue from the collector to the gap watcher, in which NULL is a free place. */
static gs_snapshot_event *_Atomic postponed[POSTPONED_LIMIT];

static gs_registers registers_of(const mcontext_t *machine)
{
#ifdef __aarch64__
    return (gs_registers){machine->pc, machine->sp, machine->regs[29], machine->regs[30]};
#else
    return (gs_registers){(uintptr_t)machine->gregs[REG_RIP], (uintptr_t)machine->gregs[REG_RSP],
                          (uintptr_t)machine->gregs[REG_RBP], 0};
#endif
}

GS_READS_OTHERS_MEMORY void gs_snapshot_send(const gs_stack_cache *cache, int64_t thread,
                                             const ucontext_t *interrupted)
{
    gs_registers registers = registers_of(&interrupted->uc_mcontext);
    const volatile uintptr_t *low = (const uintptr_t *)registers.sp - RED_ZONE_WORDS;
    size_t count =
        low >= cache->bottom && low < cache->top ? (size_t)gs_min(cache->top - low, WORD_LIMIT) : 0;
    gs_snapshot_event *event =
        gs_lane_reserve(GS_EVENT_SNAPSHOT, sizeof *event + count * sizeof *low);
    if (!event)
        return;
    *event = (gs_snapshot_event){
        gs_now(),
        thread,
        {registers, (uintptr_t)low, (uintptr_t)(low + count), event->words, gs_loader_unloads()},
    };
    for (size_t i = 0; i < count; i++)
        event->words[i] = low[i];
    gs_lane_publish();
}

static gs_sample sample_of(const gs_snapshot_event *snapshot)
{
    return (gs_sample){GS_TABLE_HOST_SAMPLES, snapshot->time, snapshot->thread};
}

static bool postpone(const gs_snapshot_event *snapshot)
{
    static size_t next;
    size_t size = sizeof *snapshot + (snapshot->from.end - snapshot->from.start);
    gs_snapshot_event *kept = postponed[next] ? NULL : malloc(size);
    if (!kept)
        return false;
    memcpy(kept, snapshot, size);
    kept->from.copy = kept->words;
    postponed[next] = kept;
    next = (next + 1) % POSTPONED_LIMIT;
    return true;
}

void gs_snapshot_take(const gs_snapshot_event *snapshot)
{
    gs_sample sample = sample_of(snapshot);
    if (!gs_sample_try(&sample, &snapshot->from) && !postpone(snapshot))
        gs_store_add(GS_TABLE_HOST_SAMPLES, &(gs_host_sample_row){sample.time, sample.thread, 0});
}

void gs_snapshots_catch_up(void)
{
    static size_t next;
    for (; postponed[next]; next = (next + 1) % POSTPONED_LIMIT) {
        gs_snapshot_event *snapshot = atomic_exchange(&postponed[next], NULL);
        gs_sample sample = sample_of(snapshot);
        gs_sample_send(&sample, &snapshot->from, NULL);
        free(snapshot);
    }
}
