#include "cupti/snapshot.h"

#include "cupti/catalog.h"
#include "cupti/clock.h"
#include "cupti/loader.h"
#include "cupti/readable.h"
#include "cupti/store.h"
#include "util/numbers.h"

enum {
    WORD_LIMIT = 4000,
    RED_ZONE_WORDS = 16 /* below the stack pointer, where an epilogue leaves saved registers */
};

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

void gs_snapshot_take(const gs_snapshot_event *snapshot)
{
    uint64_t room[sizeof(gs_stack_event) / sizeof(uint64_t) + GS_NATIVE_DEPTH];
    gs_stack_event *stack = (gs_stack_event *)room;
    uint32_t count = gs_unwind(&snapshot->from, stack->frames, GS_NATIVE_DEPTH, NULL).count;
    *stack = (gs_stack_event){gs_stack_key(stack->frames, count), count, 0};
    gs_catalog_add_stack(stack);
    gs_store_add(GS_TABLE_HOST_SAMPLES, &(gs_host_sample_row){snapshot->time, snapshot->thread,
                                                              gs_catalog_stack(stack->key)});
}
