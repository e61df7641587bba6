/* The calls and operations of one iteration. Finding them takes no time for other threads'. */
#ifndef GS_MODEL_ITERATION_H
#define GS_MODEL_ITERATION_H

#include "model/model.h"

/* Replaces the contents of `calls`, in order. */
void gs_iteration_calls(gs_indexes *calls, const gs_model *model, const gs_loop *loop,
                        const gs_iteration *iteration);

/* The operations that it issued, whenever they ran. The caller frees `at`. */
gs_indexes gs_iteration_ops(const gs_model *model, const gs_loop *loop,
                            const gs_iteration *iteration);

/* Whether a thread's calls in its time are the iteration's. */
static inline bool gs_iteration_has_thread(const gs_model *model, const gs_loop *loop,
                                           const gs_iteration *iteration, uint32_t thread)
{
    return thread == gs_iteration_thread(model->trace, iteration) ||
           gs_indexes_have(&loop->helpers, thread);
}

#endif
