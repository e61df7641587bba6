/* Call stacks, taken on the program's threads. Each distinct one is sent to the collector once. */
#ifndef GS_CUPTI_STACK_H
#define GS_CUPTI_STACK_H

#include "cupti/python.h"
#include "util/map.h"

/* Under Python the user's line is a Python frame, and the outer native ones are the interpreter's.
 */
enum {
    GS_NATIVE_DEPTH = 128,
    GS_NATIVE_DEPTH_UNDER_PYTHON = 48,
    GS_PYTHON_DEPTH = 128
};

/* What one thread remembers of its stacks. */
typedef struct {
    const uintptr_t *bottom, *top; /* of the thread's own stack */
    uint64_t previous;
    unsigned unloads;
    uint64_t *trails; /* one after another */
    size_t used, capacity;
    gs_map guesses; /* by circumstances: the trails that came the last two times */
    gs_map known;   /* trails by their stack and base */
    gs_map sent;    /* keys of stacks and of Python frames */
} gs_stack_cache;

/* False without memory. */
bool gs_stack_start(bool reads_python);
/* Takes a zeroed cache, on the thread that it is for. */
void gs_stack_cache_open(gs_stack_cache *cache);
void gs_stack_cache_close(gs_stack_cache *cache);
/* The key of the stack from which this thread called `function`, or 0. If that took work that is
 * done only once, `slow_since` becomes the time at which the work began. */
uint64_t gs_stack_capture(gs_stack_cache *cache, uint32_t function, int64_t *slow_since);
/* The key of a stack of these native frames. */
uint64_t gs_stack_key(const uint64_t *places, uint32_t count);

#endif
