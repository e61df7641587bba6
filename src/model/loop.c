#include "model/loop.h"

#include <stdlib.h>

void gs_loop_free(gs_loop *loop)
{
    free(loop->iterations.at);
    free(loop->workers.at);
    free(loop->helpers.at);
    *loop = (gs_loop){.parent = GS_NONE, .candidate = GS_NONE};
}

void gs_loops_free(gs_loops *loops)
{
    GS_EACH(loop, loops->list)
        gs_loop_free(loop);
    free(loops->list.at);
    free(loops->paced_starts.at);
    free(loops->candidates.at);
    *loops = (gs_loops){0};
}

bool gs_loop_has_thread(const gs_loop *loop, uint32_t thread)
{
    return gs_indexes_have(&loop->workers, thread) || gs_indexes_have(&loop->helpers, thread);
}

bool gs_loops_pause_before(const gs_loops *loops, uint32_t call)
{
    return gs_indexes_have(&loops->paced_starts, call);
}
