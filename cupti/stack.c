#include "cupti/stack.h"

#include "cupti/cfi.h"
#include "cupti/clock.h"
#include "cupti/lane.h"
#include "cupti/loader.h"
#include "cupti/unwind.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

/* A thread that has seen more forgets them all, which costs only time. */
enum {
    REMEMBERED_LIMIT = 1 << 16
};

typedef struct {
    uint64_t native[GS_NATIVE_DEPTH];
    gs_python_frame python[GS_PYTHON_DEPTH];
    uint32_t native_count, python_count;
} stack;

static bool has_python;

bool gs_stack_start(bool reads_python)
{
    has_python = reads_python;
    return gs_cfi_start();
}

static uint64_t join_keys(uint64_t native, uint64_t python)
{
    return gs_hash_fold(native, python) | 1;
}

uint64_t gs_stack_key(const uint64_t *places, uint32_t count)
{
    return gs_hash_bytes(0, places, count * sizeof *places) | 1;
}

static uint64_t take_python(stack *frames)
{
    frames->python_count =
        has_python ? (uint32_t)gs_python_capture(frames->python, GS_PYTHON_DEPTH) : 0;
    uint64_t key = 0;
    for (uint32_t i = 0; i < frames->python_count; i++)
        key = gs_hash_fold(key, frames->python[i].key);
    return key;
}

static bool send_python_frame(gs_stack_cache *cache, const gs_python_frame *frame)
{
    if (gs_map_get(&cache->sent, frame->key) != GS_NONE)
        return true;
    gs_python_frame_event *event = gs_lane_reserve(GS_EVENT_PYTHON_FRAME, sizeof *event);
    if (!event)
        return false;
    event->key = frame->key;
    event->line = frame->line;
    gs_python_describe(frame, &event->names);
    gs_lane_publish();
    gs_map_put(&cache->sent, frame->key, 0);
    return true;
}

static bool send_stack(gs_stack_cache *cache, const stack *frames, uint64_t key)
{
    for (uint32_t i = 0; i < frames->python_count; i++)
        if (!send_python_frame(cache, &frames->python[i]))
            return false;
    size_t count = frames->native_count + frames->python_count;
    gs_stack_event *event =
        gs_lane_reserve(GS_EVENT_STACK, sizeof *event + count * sizeof *event->frames);
    if (!event)
        return false;
    *event = (gs_stack_event){key, frames->native_count, frames->python_count};
    memcpy(event->frames, frames->native, frames->native_count * sizeof *event->frames);
    for (uint32_t i = 0; i < frames->python_count; i++)
        event->frames[frames->native_count + i] = frames->python[i].key;
    gs_lane_publish();
    gs_map_put(&cache->sent, key, 0);
    return true;
}

static gs_trail *trail_at(const gs_stack_cache *cache, size_t index)
{
    return (gs_trail *)(cache->trails + index);
}

static void forget_trails(gs_stack_cache *cache)
{
    gs_map_free(&cache->guesses);
    gs_map_free(&cache->known);
    cache->used = 0;
}

/* GS_NONE without memory. */
static uint32_t trail_for(gs_stack_cache *cache, const gs_marks *marks, uint64_t native)
{
    /* Frames that change their size give one stack several trails. */
    uint64_t shape = gs_hash_bytes(gs_hash_fold(native, (uintptr_t)marks->base), marks->places,
                                   marks->count * sizeof *marks->places);
    uint32_t index = gs_map_get(&cache->known, shape);
    if (index == GS_NONE) {
        size_t needed = cache->used + gs_marks_room(marks);
        if (needed > cache->capacity) {
            uint64_t *grown = reallocarray(cache->trails, 2 * needed, sizeof *grown);
            if (!grown)
                return GS_NONE;
            cache->trails = grown;
            cache->capacity = 2 * needed;
        }
        index = (uint32_t)cache->used;
        cache->used = needed;
        gs_map_put(&cache->known, shape, index);
    }
    gs_trail_make(trail_at(cache, index), marks, native);
    return index;
}

/* `base` is a frame record: the caller's frame pointer, then the return address. */
static uint64_t walk(gs_stack_cache *cache, stack *frames, const uintptr_t *base, uintptr_t sp,
                     uint64_t python, uint64_t circumstances, int64_t *slow_since)
{
    int64_t start = gs_now();
    if (cache->guesses.count > REMEMBERED_LIMIT || cache->known.count > REMEMBERED_LIMIT)
        forget_trails(cache);
    if (cache->sent.count > REMEMBERED_LIMIT)
        gs_map_free(&cache->sent);
    const uintptr_t *top = base >= cache->bottom && base < cache->top ? cache->top : base;
    gs_marks marks = {.base = base, .top = top};
    gs_marks_add(&marks, (uintptr_t)&base[1]);
    gs_walk_start from = {{base[1], sp, base[0], 0}, (uintptr_t)base, (uintptr_t)top, NULL, 0};
    gs_walk found =
        gs_unwind(&from, frames->native,
                  frames->python_count ? GS_NATIVE_DEPTH_UNDER_PYTHON : GS_NATIVE_DEPTH, &marks);
    frames->native_count = found.count;
    uint64_t native = gs_stack_key(frames->native, found.count), key = join_keys(native, python);
    bool is_sent = gs_map_get(&cache->sent, key) != GS_NONE;
    if (found.was_slow || !is_sent)
        *slow_since = start;
    if (!is_sent && !send_stack(cache, frames, key))
        return 0;
    uint32_t trail = marks.is_spoilt ? GS_NONE : trail_for(cache, &marks, native);
    uint32_t displaced = gs_map_get(&cache->guesses, circumstances);
    if (trail != GS_NONE && displaced != GS_NONE && displaced != trail)
        gs_map_put(&cache->guesses, circumstances + 1, displaced);
    if (trail != GS_NONE)
        gs_map_put(&cache->guesses, circumstances, trail);
    return key;
}

__attribute__((noinline)) uint64_t gs_stack_capture(gs_stack_cache *cache, uint32_t function,
                                                    int64_t *slow_since)
{
    const uintptr_t *base = __builtin_frame_address(0);
    stack frames;
    uint64_t python = take_python(&frames);
    if (cache->unloads != gs_loader_unloads()) {
        cache->unloads = gs_loader_unloads();
        forget_trails(cache);
    }
    /* The depth of the stack alone tells most paths through a framework apart. */
    uint64_t circumstances = gs_hash_fold(
        gs_hash_fold(gs_hash_fold(python, function), (uintptr_t)base), cache->previous);
    for (uint64_t way = 0; way < 2; way++) {
        uint32_t guess = gs_map_get(&cache->guesses, circumstances + way);
        if (guess != GS_NONE && gs_trail_matches(trail_at(cache, guess), base))
            return cache->previous = join_keys(trail_at(cache, guess)->key, python);
    }
    cache->previous = walk(cache, &frames, base, (uintptr_t)__builtin_dwarf_cfa(), python,
                           circumstances, slow_since);
    return cache->previous;
}

void gs_stack_cache_open(gs_stack_cache *cache)
{
    pthread_attr_t attributes;
    if (pthread_getattr_np(pthread_self(), &attributes) != 0)
        return;
    void *bottom;
    size_t size;
    if (pthread_attr_getstack(&attributes, &bottom, &size) == 0) {
        cache->bottom = bottom;
        cache->top = cache->bottom + size / sizeof *cache->top;
    }
    pthread_attr_destroy(&attributes);
}

void gs_stack_cache_close(gs_stack_cache *cache)
{
    forget_trails(cache);
    gs_map_free(&cache->sent);
    free(cache->trails);
}
