#include "cupti/stack.h"

#include "config/libraries.h"
#include "cupti/lane.h"
#include "cupti/system.h"
#include "util/numbers.h"

#include <dlfcn.h>
#include <execinfo.h>
#include <pthread.h>
#include <stdlib.h>

/* Under Python the user's line is a Python frame, and the outer native ones are the interpreter's.
 */
enum {
    NATIVE_DEPTH = 128,
    NATIVE_DEPTH_UNDER_PYTHON = 48,
    PYTHON_DEPTH = 128,
    PROBES = 4
};

typedef struct {
    void *native[NATIVE_DEPTH];
    gs_python_frame python[PYTHON_DEPTH];
    uint32_t native_count, python_count;
} stack;

static gs_backtrace *unwind;
static bool has_python;

bool gs_stack_start(const char *home, bool python_lines)
{
    const char *problem;
    has_python = python_lines && gs_python_start(&problem);
    /* On first use libunwind opens a pipe, which it goes on reading and writing by number. */
    gs_fillers fillers;
    gs_descriptors_fill(&fillers, GS_FLOOR_UNWINDER);
    /* It locks a mutex after ThreadSanitizer has let go of an ending thread, which crashes. */
    gs_backtrace *fast = dlsym(RTLD_DEFAULT, "__tsan_init") ? NULL : gs_unwinder_load(home);
    unwind = fast ? fast : backtrace;
    void *addresses[NATIVE_DEPTH];
    unwind(addresses, NATIVE_DEPTH);
    gs_descriptors_release(&fillers);
    return fast != NULL;
}

/* The slot that holds the key, or the one that it is to take. Forgetting a key costs only time. */
static uint64_t *slot_of(gs_stack_cache *cache, uint64_t key)
{
    for (size_t probe = 0; probe < PROBES; probe++) {
        uint64_t *slot = &cache->sent[((key >> 8) + probe) % GS_COUNT(cache->sent)];
        if (*slot == key || !*slot)
            return slot;
    }
    return &cache->sent[((key >> 8) + (key >> 1) % PROBES) % GS_COUNT(cache->sent)];
}

/* Cheaper than gs_hash_mix for each frame, since this runs in every call. */
static uint64_t fold(uint64_t key, uint64_t value)
{
    return ((key << 23 | key >> 41) ^ value) * 0x9e3779b97f4a7c15U;
}

static uint64_t join_keys(uint64_t native, uint64_t python)
{
    return gs_hash_mix(native, python) | 1;
}

/* Returns the key of the native frames. */
static uint64_t take_native(stack *frames)
{
    int depth = frames->python_count ? NATIVE_DEPTH_UNDER_PYTHON : NATIVE_DEPTH;
    frames->native_count = (uint32_t)gs_max(0, unwind(frames->native, depth));
    uint64_t key = 0;
    for (uint32_t i = 0; i < frames->native_count; i++)
        key = fold(key, (uintptr_t)frames->native[i]);
    return key;
}

static uint64_t take_python(stack *frames)
{
    frames->python_count =
        has_python ? (uint32_t)gs_python_capture(frames->python, PYTHON_DEPTH) : 0;
    uint64_t key = 0;
    for (uint32_t i = 0; i < frames->python_count; i++)
        key = fold(key, frames->python[i].key);
    return key;
}

static bool send_python_frame(gs_stack_cache *cache, const gs_python_frame *frame)
{
    uint64_t *slot = slot_of(cache, frame->key);
    if (*slot == frame->key)
        return true;
    gs_python_frame_event *event = gs_lane_reserve(GS_EVENT_PYTHON_FRAME, sizeof *event);
    if (!event)
        return false;
    event->key = *slot = frame->key;
    event->line = frame->line;
    gs_python_describe(frame, &event->names);
    gs_lane_publish();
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
    for (uint32_t i = 0; i < frames->native_count; i++)
        event->frames[i] = (uintptr_t)frames->native[i];
    for (uint32_t i = 0; i < frames->python_count; i++)
        event->frames[frames->native_count + i] = frames->python[i].key;
    gs_lane_publish();
    *slot_of(cache, key) = key;
    return true;
}

/* A stack's place among the natives. With no room, it takes that of the least used. */
static gs_native_stack *native_of(gs_stack_cache *cache, uint64_t key)
{
    gs_native_stack *least = NULL;
    for (size_t probe = 0; probe < PROBES; probe++) {
        gs_native_stack *each = &cache->natives[((key >> 32) + probe) % GS_COUNT(cache->natives)];
        if (each->key == key)
            return each;
        if (!least || each->unwinds < least->unwinds)
            least = each;
    }
    *least = (gs_native_stack){.key = key, .trail = least->trail};
    if (least->trail)
        least->trail->base = NULL;
    return least;
}

/* Learning costs more than unwinding, so it is done ever more rarely where it does not help. True
 * if it was done. `caller` is the first return address above `base`. */
static bool update_trail(const gs_stack_cache *cache, gs_native_stack *native, const stack *frames,
                         const uintptr_t *base, const void *caller)
{
    uint32_t unwinds = ++native->unwinds;
    if (native->trail && native->trail->base == base) {
        gs_trail_prune(native->trail);
        return false;
    }
    bool is_due = unwinds > 1 && !(unwinds & (unwinds - 1));
    if (!is_due || base < cache->bottom || base >= cache->top)
        return false;
    if (!native->trail)
        native->trail = malloc(sizeof *native->trail);
    uint32_t own = 0;
    while (own < frames->native_count && frames->native[own] != caller)
        own++;
    if (native->trail)
        gs_trail_learn(native->trail, base, cache->top, frames->native + own,
                       frames->native_count - own);
    return true;
}

static uint16_t *guess_for(gs_stack_cache *cache, uint64_t circumstances)
{
    return &cache->guesses[(circumstances >> 32) % GS_COUNT(cache->guesses)];
}

__attribute__((noinline)) uint64_t gs_stack_capture(gs_stack_cache *cache, uint32_t function,
                                                    bool *is_new)
{
    const uintptr_t *base = __builtin_frame_address(0);
    stack frames;
    uint64_t python = take_python(&frames);
    /* The depth of the stack alone tells most paths through a framework apart. */
    uint64_t place = fold(fold(python, function), (uintptr_t)base);
    uint16_t *guesses[] = {guess_for(cache, fold(place, cache->previous)), guess_for(cache, place)};
    *is_new = false;
    for (size_t i = 0; i < GS_COUNT(guesses); i++) {
        const gs_native_stack *guess = &cache->natives[*guesses[i]];
        uint64_t key = join_keys(guess->key, python);
        if (guess->trail && gs_trail_matches(guess->trail, base) && *slot_of(cache, key) == key)
            return cache->previous = key;
    }

    gs_native_stack *native = native_of(cache, take_native(&frames));
    *guesses[0] = *guesses[1] = (uint16_t)(native - cache->natives);
    *is_new = update_trail(cache, native, &frames, base, __builtin_return_address(0));
    uint64_t key = cache->previous = join_keys(native->key, python);
    if (*slot_of(cache, key) == key)
        return key;
    *is_new = true;
    return send_stack(cache, &frames, key) ? key : 0;
}

uint64_t gs_stack_sample(gs_stack_cache *cache)
{
    stack frames;
    frames.python_count = 0;
    uint64_t key = join_keys(take_native(&frames), 0);
    return *slot_of(cache, key) == key || send_stack(cache, &frames, key) ? key : 0;
}

void gs_stack_cache_open(gs_stack_cache *cache)
{
    /* The unwinder's first use on a thread allocates, which a signal handler must not. */
    void *addresses[NATIVE_DEPTH];
    unwind(addresses, NATIVE_DEPTH);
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
    for (size_t i = 0; i < GS_COUNT(cache->natives); i++)
        free(cache->natives[i].trail);
}
