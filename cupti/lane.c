#include "cupti/lane.h"

#include "cupti/clock.h"
#include "cupti/pool.h"

#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    uint32_t kind, size; /* of the header and the event, a multiple of 8 */
} header;

/* A chain of blocks. The thread writes to the last and the collector reads from the first. */
typedef struct lane {
    gs_block *last;
    size_t reserved; /* where the event that is being written ends */
    volatile sig_atomic_t writing;
    _Atomic int64_t lost, lost_since;
    atomic_bool retired;
    alignas(64) gs_block *first;
    size_t read;
    struct lane *next;
} lane;

static lane *_Atomic lanes;
static pthread_key_t mine;
static bool abandoned;

static void retire(void *ending)
{
    ((lane *)ending)->retired = true;
}

__attribute__((constructor)) static void create_key(void)
{
    pthread_key_create(&mine, retire);
}

static lane *open_lane(void)
{
    lane *opened = aligned_alloc(alignof(lane), sizeof *opened);
    gs_block *block = opened ? gs_pool_take() : NULL;
    if (!block) {
        free(opened);
        return NULL;
    }
    *opened = (lane){.last = block, .first = block, .next = lanes};
    while (!atomic_compare_exchange_weak(&lanes, &opened->next, opened))
        continue;
    pthread_setspecific(mine, opened);
    return opened;
}

static bool extend(lane *own)
{
    gs_block *block = gs_pool_is_strained() ? NULL : gs_pool_take();
    if (!block) {
        if (!own->lost)
            own->lost_since = gs_now();
        own->lost++;
        return false;
    }
    gs_block *full = own->last;
    own->last = block;
    own->reserved = 0;
    full->next = block;
    return true;
}

void *gs_lane_reserve(int kind, size_t size)
{
    lane *own = pthread_getspecific(mine);
    if (abandoned || (!own && !(own = open_lane())))
        return NULL;
    own->writing = true;
    atomic_signal_fence(memory_order_seq_cst);
    size = sizeof(header) + ((size + 7) & ~(size_t)7);
    if (own->reserved + size > GS_BLOCK_SIZE && !extend(own)) {
        own->writing = false;
        return NULL;
    }
    header *event = (header *)(own->last->data + own->reserved);
    *event = (header){(uint32_t)kind, (uint32_t)size};
    own->reserved += size;
    return event + 1;
}

void gs_lane_publish(void)
{
    lane *own = pthread_getspecific(mine);
    atomic_store_explicit(&own->last->used, own->reserved, memory_order_release);
    atomic_signal_fence(memory_order_seq_cst);
    own->writing = false;
}

bool gs_lane_put(int kind, const void *event, size_t size)
{
    void *room = gs_lane_reserve(kind, size);
    if (!room)
        return false;
    memcpy(room, event, size);
    gs_lane_publish();
    return true;
}

void gs_lane_put_delay(gs_delay_kind kind, int64_t thread, int64_t start, int64_t end)
{
    gs_delay_row delay = {start, end, thread, kind};
    gs_lane_put(GS_TABLE_DELAYS, &delay, sizeof delay);
}

bool gs_lane_is_ready(void)
{
    const lane *own = pthread_getspecific(mine);
    return own && !own->writing;
}

static void drain(lane *from, void (*take)(int, const void *))
{
    for (;;) {
        gs_block *block = from->first, *next = block->next; /* once set, `used` is final */
        for (size_t used = block->used; from->read < used;) {
            const header *event = (const header *)(block->data + from->read);
            take((int)event->kind, event + 1);
            from->read += event->size;
        }
        if (!next)
            break;
        gs_pool_give(block, from->read);
        from->first = next;
        from->read = 0;
    }
    if (from->lost) {
        gs_hole_row hole = {.start_ns = from->lost_since, .reason = GS_HOLE_DROPPED};
        hole.lost = atomic_exchange(&from->lost, 0);
        hole.end_ns = gs_now();
        take(GS_TABLE_HOLES, &hole);
    }
}

void gs_lanes_drain(void (*take)(int kind, const void *event))
{
    lane *previous = NULL;
    for (lane *each = lanes, *next; each; each = next) {
        next = each->next;
        bool retired = each->retired;
        drain(each, take);
        /* The head is left in place: new threads link themselves to it. */
        if (retired && previous) {
            previous->next = next;
            gs_pool_give(each->first, each->read);
            free(each);
        } else {
            previous = each;
        }
    }
}

void gs_lanes_abandon(void)
{
    abandoned = true;
}
