#include "breakdown/blocks.h"

#include "util/text.h"

#include <stdlib.h>

typedef struct {
    int64_t time;
    const gs_allocation *allocation; /* NULL for a reset */
} change;

typedef struct {
    gs_blocks blocks;
    gs_map latest;     /* by key: the latest block that may be alive, plus one; or 0 */
    gs_indexes hidden; /* for each block, the entry of `latest` that it replaced */
    size_t first_alive;
} pairing;

/* A block with no address is known by its size. Of several such, the latest goes first. */
static uint64_t key_of(const gs_allocation *allocation)
{
    return allocation->address ? allocation->address
                               : gs_hash_mix(allocation->memory, (uint64_t)allocation->bytes);
}

static gs_memory_block *take_alive(pairing *p, uint64_t key)
{
    uint32_t entry = gs_map_get(&p->latest, key);
    if (!entry || entry > p->hidden.count)
        return NULL;
    gs_map_set(&p->latest, key, p->hidden.at[entry - 1]);
    gs_memory_block *block = &p->blocks.list.at[entry - 1];
    return block->life.end == INT64_MAX ? block : NULL;
}

static void take(pairing *p, const gs_allocation *allocation, int64_t time)
{
    uint64_t key = key_of(allocation);
    /* An address that is given out again was freed unseen, as during a pause. */
    gs_memory_block *earlier = allocation->freed || allocation->address ? take_alive(p, key) : NULL;
    if (earlier) {
        earlier->freed = allocation->call;
        earlier->life.end = time;
    }
    if (allocation->freed) {
        p->blocks.strangers += !earlier;
        return;
    }
    uint32_t hidden = gs_map_get(&p->latest, key);
    GS_PUSH(p->hidden, hidden == GS_NONE ? 0 : hidden);
    GS_PUSH(
        p->blocks.list,
        (gs_memory_block){
            allocation->call, GS_NONE, {time, INT64_MAX}, allocation->bytes, allocation->memory});
    gs_map_set(&p->latest, key, (uint32_t)p->blocks.list.count);
}

/* With several GPUs, the trace does not say whose blocks a reset took. */
static bool resets(const gs_trace *trace, const gs_call *call)
{
    const gs_api *api = gs_call_api(trace, call);
    return api->class == GS_API_CONTEXT && trace->devices.count <= 1 && !call->result &&
           gs_text_ends_with(api->name, "Reset");
}

static int in_order(const void *a, const void *b)
{
    const change *left = a;
    const change *right = b;
    return left->time != right->time
               ? GS_ORDER(left->time, right->time)
               : GS_ORDER((uintptr_t)left->allocation, (uintptr_t)right->allocation);
}

/* A block is the program's from just before its allocation returns until its free begins. In that
 * order, threads that pass an address between them cannot seem to hold it at once. */
gs_blocks gs_blocks_find(const gs_trace *trace)
{
    GS_LIST(change) changes = {0};
    GS_EACH(allocation, trace->allocations) {
        const gs_call *call = &trace->calls.at[allocation->call];
        GS_PUSH(changes,
                (change){allocation->freed ? call->start : gs_max(call->start, call->end - 1),
                         allocation});
    }
    GS_EACH(call, trace->calls)
        if (resets(trace, call))
            GS_PUSH(changes, (change){call->start, NULL});
    GS_SORT(changes, in_order);

    pairing p = {0};
    GS_EACH(next, changes) {
        if (next->allocation)
            take(&p, next->allocation, next->time);
        for (; !next->allocation && p.first_alive < p.blocks.list.count; p.first_alive++) {
            int64_t *end = &p.blocks.list.at[p.first_alive].life.end;
            *end = gs_min(*end, next->time);
        }
    }
    free(changes.at);
    gs_map_free(&p.latest);
    free(p.hidden.at);
    return p.blocks;
}

static int frees_first(const void *a, const void *b)
{
    const gs_memory_level *left = a;
    const gs_memory_level *right = b;
    return left->time != right->time ? GS_ORDER(left->time, right->time)
                                     : GS_ORDER(left->bytes, right->bytes);
}

gs_memory_level gs_blocks_peak(const gs_blocks *blocks, gs_span window, bool on_gpu)
{
    GS_LIST(gs_memory_level) changes = {0};
    GS_EACH(block, blocks->list) {
        int64_t start = gs_max(block->life.start, window.start);
        if (gs_block_is_on_gpu(block) != on_gpu || start > window.end || block->life.end <= start)
            continue;
        GS_PUSH(changes, (gs_memory_level){start, block->bytes});
        GS_PUSH(changes, (gs_memory_level){block->life.end, -block->bytes});
    }
    GS_SORT(changes, frees_first);
    gs_memory_level peak = {window.start, 0};
    int64_t held = 0;
    GS_EACH(step, changes) {
        held = gs_add(held, step->bytes);
        if (held > peak.bytes)
            peak = (gs_memory_level){step->time, held};
    }
    free(changes.at);
    return peak;
}
