/* Call stacks, taken on the program's threads. Each distinct one is sent to the collector once. */
#ifndef GS_CUPTI_STACK_H
#define GS_CUPTI_STACK_H

#include "cupti/trail.h"

typedef struct {
    uint64_t key;
    uint32_t unwinds;
    gs_trail *trail; /* made once the stack repeats */
} gs_native_stack;

/* What one thread remembers of its stacks. */
typedef struct {
    const uintptr_t *bottom, *top; /* of the thread's own stack */
    uint64_t previous;
    gs_native_stack natives[2048];
    uint16_t guesses[16384]; /* by circumstances: which of `natives` came the last time */
    uint64_t sent[8192];     /* keys of stacks and of Python frames */
} gs_stack_cache;

/* Loads and warms the unwinder. False if there is only glibc's, which is slower and is not safe in
 * a signal handler. */
bool gs_stack_start(const char *home, bool python_lines);
/* Takes a zeroed cache, on the thread that it is for. */
void gs_stack_cache_open(gs_stack_cache *cache);
void gs_stack_cache_close(gs_stack_cache *cache);
/* The key of the stack from which this thread called `function`, or 0. Sets `is_new` if it had to
 * do more than usual. */
uint64_t gs_stack_capture(gs_stack_cache *cache, uint32_t function, bool *is_new);
/* The same from a signal handler, where Python's frames may be half built and are left out. */
uint64_t gs_stack_sample(gs_stack_cache *cache);

#endif
