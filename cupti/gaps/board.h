/* Where each thread that calls CUDA posts whether it is inside a call, for the gap watcher. A post
 * is never freed, so the watcher may read it whatever has become of its thread. */
#ifndef GS_CUPTI_GAPS_BOARD_H
#define GS_CUPTI_GAPS_BOARD_H

#include "cupti/stack.h"
#include "util/numbers.h"

#include <pthread.h>
#include <stdalign.h>
#include <stdatomic.h>

/* Further threads are not watched. */
#define GS_POST_LIMIT 16384
#define GS_POST_IN_CALL (-1)

/* It has a cache line to itself, so a look at it takes nothing else from its thread. */
typedef struct {
    /* When the last call ended, or GS_POST_IN_CALL; 0 before the first and without a thread. */
    alignas(64) _Atomic int64_t gap_start;
    _Atomic pid_t thread;
    _Atomic clockid_t cpu_clock;
    _Atomic pthread_t handle;
    _Atomic uintptr_t stack_bottom, stack_top;
    const void *_Atomic python;
    _Atomic int64_t python_read_at;
} gs_post;

/* For the calling thread, whose cache that is. Never NULL. */
gs_post *gs_post_open(int64_t thread, const gs_stack_cache *stacks);
void gs_post_close(gs_post *post);

static inline void gs_post_call(gs_post *post)
{
    atomic_store_explicit(&post->gap_start, GS_POST_IN_CALL, memory_order_relaxed);
}

static inline void gs_post_gap(gs_post *post, int64_t start)
{
    if (start - atomic_load_explicit(&post->python_read_at, memory_order_relaxed) > GS_MS) {
        atomic_store_explicit(&post->python_read_at, start, memory_order_relaxed);
        atomic_store_explicit(&post->python, gs_python_thread(), memory_order_relaxed);
    }
    atomic_store_explicit(&post->gap_start, start, memory_order_relaxed);
}

/* All posts that have ever had a thread. */
const gs_post *gs_board_posts(size_t *count);

#endif
