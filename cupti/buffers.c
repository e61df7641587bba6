#include "cupti/buffers.h"

#include "cupti/caller.h"
#include "cupti/clock.h"
#include "cupti/placement.h"
#include "cupti/pool.h"
#include "cupti/system.h"
#include "cupti/tracing.h"

/* A fiftieth of CUPTI's default. The launch that fills one waits while CUPTI clears memory of that
 * size for the next. The limit on their number rises to match. */
#define DEVICE_BUFFER_SIZE 64000
#define DEVICE_BUFFER_LIMIT 12500

/* Operations inside conditional nodes have one buffer of GPU memory. CUPTI 13.0 never empties it,
 * and the GPU writes past its end. This is 16 times the default. */
#define CONDITION_BUFFER_SIZE (256 << 20)
#define CONDITION_RECORD_SIZE 48

/* CUPTI_ACTIVITY_ATTR_DEVICE_BUFFER_SIZE_DEVICE_GRAPHS, which older headers lack. */
enum {
    CONDITION_BUFFER_ATTRIBUTE = 10
};

static gs_block *_Atomic returned; /* newest first */
static _Atomic int64_t lost;
static atomic_bool is_flushing;

static void CUPTIAPI lend(uint8_t **buffer, size_t *size, size_t *max_records)
{
    gs_block *block = gs_pool_take();
    *buffer = block ? block->data : NULL;
    *size = block ? GS_BLOCK_SIZE : 0;
    *max_records = 0;
    if (block)
        block->lent_at = gs_now();
}

static void count_as_lost(const CUpti_Activity *record)
{
    (void)record;
    lost++;
}

static void consume(gs_block *block, void (*take)(const CUpti_Activity *))
{
    CUpti_Activity *record = NULL;
    CUptiResult result = CUPTI_ERROR_MAX_LIMIT_REACHED;
    while (block->used &&
           (result = gs_cupti.ActivityGetNextRecord(block->data, block->used, &record)) == 0)
        take(record);
    if (result != CUPTI_ERROR_MAX_LIMIT_REACHED)
        lost++; /* at least the record that could not be read */
    block->lent_at = 0;
    gs_pool_give(block, GS_BLOCK_SIZE);
}

/* NULL for another client's buffer. */
static gs_block *block_of(const uint8_t *buffer)
{
    for (uint32_t number = 1; number <= gs_pool_count(); number++) {
        gs_block *block = gs_pool_block(number);
        if (block && block->data == buffer)
            return block;
    }
    return NULL;
}

static void CUPTIAPI take_back(CUcontext context, uint32_t stream, uint8_t *buffer, size_t size,
                               size_t used)
{
    (void)context, (void)stream, (void)size;
    if (!buffer || !gs_system_is_ours())
        return;
    gs_block *block = block_of(buffer);
    if (!block) {
        gs_tracing_abandon(GS_HOLE_OTHER_CLIENT);
        return;
    }
    /* A flush is served by a thread of CUPTI's own. */
    if (is_flushing && !gs_caller_existing())
        gs_placement_adopt();
    block->used = used;
    /* Refusing CUPTI a buffer crashes it before CUDA 12.9, so a backlog is dropped at this end. */
    if (gs_pool_is_strained()) {
        consume(block, count_as_lost);
    } else {
        gs_block *newest = returned;
        do
            block->next = newest;
        while (!atomic_compare_exchange_weak(&returned, &newest, block));
    }
}

static CUptiResult set_attribute(CUpti_ActivityAttribute attribute, void *value, size_t size)
{
    return gs_cupti.ActivitySetAttribute(attribute, &size, value);
}

int gs_buffers_start(gs_error *error)
{
    uint8_t zeroed = 1;
    size_t size = DEVICE_BUFFER_SIZE, limit = DEVICE_BUFFER_LIMIT;
    set_attribute(CUPTI_ACTIVITY_ATTR_ZEROED_OUT_ACTIVITY_BUFFER, &zeroed, sizeof zeroed);
    set_attribute(CUPTI_ACTIVITY_ATTR_DEVICE_BUFFER_SIZE, &size, sizeof size);
    set_attribute(CUPTI_ACTIVITY_ATTR_DEVICE_BUFFER_POOL_LIMIT, &limit, sizeof limit);
    gs_pool_stock();
    CUptiResult result = gs_cupti.ActivityRegisterCallbacks(lend, take_back);
    if (result != CUPTI_SUCCESS)
        return gs_fail(error, GS_BAD_CALL,
                       "CUPTI refuses to trace (error %d). `gapscope doctor` may say why.",
                       (int)result);
    return 0;
}

int64_t gs_buffers_reserve_for_conditions(void)
{
    size_t size = CONDITION_BUFFER_SIZE;
    return set_attribute((CUpti_ActivityAttribute)CONDITION_BUFFER_ATTRIBUTE, &size, sizeof size)
               ? 0
               : CONDITION_BUFFER_SIZE / CONDITION_RECORD_SIZE;
}

void gs_buffers_flush(bool force)
{
    if (gs_tracing_is_abandoned())
        return;
    is_flushing = true;
    gs_cupti.ActivityFlushAll(force ? CUPTI_ACTIVITY_FLAG_FLUSH_FORCED : 0);
    is_flushing = false;
}

int64_t gs_buffers_out_since(void)
{
    int64_t since = INT64_MAX;
    for (uint32_t number = 1; number <= gs_pool_count(); number++) {
        const gs_block *block = gs_pool_block(number);
        int64_t lent_at = block ? block->lent_at : 0;
        if (lent_at)
            since = gs_min(since, lent_at);
    }
    return since;
}

void gs_buffers_drain(void (*take)(const CUpti_Activity *record))
{
    gs_block *oldest = NULL;
    for (gs_block *block = atomic_exchange(&returned, NULL), *next; block; block = next) {
        next = block->next;
        block->next = oldest;
        oldest = block;
    }
    for (gs_block *next; oldest; oldest = next) {
        next = oldest->next;
        consume(oldest, take);
    }
}

int64_t gs_buffers_count_lost(void)
{
    size_t dropped = 0;
    if (!gs_tracing_is_abandoned())
        gs_cupti.ActivityGetNumDroppedRecords(NULL, 0, &dropped);
    return (int64_t)dropped + atomic_exchange(&lost, 0);
}
