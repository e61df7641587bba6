#include "cupti/gaps/board.h"

/* All threads beyond the limit share the last. */
static gs_post posts[GS_POST_LIMIT + 1];
static atomic_bool is_taken[GS_POST_LIMIT + 1];
static _Atomic size_t used;

gs_post *gs_post_open(int64_t thread, const gs_stack_cache *stacks)
{
    size_t index = 0;
    while (index < GS_POST_LIMIT && (is_taken[index] || atomic_exchange(&is_taken[index], true)))
        index++;
    gs_post *post = &posts[index];
    clockid_t cpu_clock = 0;
    pthread_getcpuclockid(pthread_self(), &cpu_clock);
    post->thread = (pid_t)thread;
    post->cpu_clock = cpu_clock;
    post->handle = pthread_self();
    post->stack_bottom = (uintptr_t)stacks->bottom;
    post->stack_top = (uintptr_t)stacks->top;
    post->python_read_at = 0;
    for (size_t count = used; count <= index && index < GS_POST_LIMIT;)
        if (atomic_compare_exchange_weak(&used, &count, index + 1))
            break;
    return post;
}

void gs_post_close(gs_post *post)
{
    post->gap_start = 0;
    is_taken[post - posts] = false;
}

const gs_post *gs_board_posts(size_t *count)
{
    *count = used;
    return posts;
}
