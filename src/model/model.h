/* What is worked out once about a trace, for all rules. Nothing in the model does I/O. */
#ifndef GS_MODEL_MODEL_H
#define GS_MODEL_MODEL_H

#include "model/costs.h"
#include "model/idle.h"
#include "model/loops.h"
#include "model/sites.h"
#include "model/waits.h"

typedef struct gs_model {
    const gs_trace *trace;
    const gs_settings *settings;
    const gs_spans *foreign; /* for each device, when other processes kept it busy; or NULL */

    gs_span window;
    uint32_t first_call, end_call; /* the calls that start in the window */
    uint32_t first_op, end_op;     /* the operations that start in it */
    gs_spans holes;                /* merged */

    gs_sites sites;
    uint32_t *previous; /* for each call, the one before it on its thread */
    uint32_t *handover; /* for each call, the other thread's call that its thread was waiting for */
    gs_spans *busy;     /* for each device, merged, over the whole trace */
    gs_spans *tracer;   /* for each thread, the tracer's own delays, merged */
    gs_spans *first_use; /* for each thread, context creation, loading and compiling, merged */
    int64_t tolerance;   /* how far the host's clock and the GPU's disagree */
    gs_wait *waits;      /* for each call */
    gs_costs costs;
    gs_loops loops;
    gs_account *accounts; /* for each device, over the window */
} gs_model;

/* `trace`, `settings` and `foreign` (merged spans on this trace's clock) outlive the model. Fails
 * for a window or a loop that the trace does not have; the model must be freed even then. */
int gs_model_build(gs_model *model, const gs_trace *trace, const gs_settings *settings,
                   const gs_spans *foreign, gs_error *error);
void gs_model_free(gs_model *model);

/* NULL where there is none. */
static inline const gs_loop *gs_model_main_loop(const gs_model *model)
{
    return model->loops.has_main ? model->loops.list.at : NULL;
}

static inline const gs_site *gs_model_site(const gs_model *model, uint32_t call)
{
    return &model->sites.list.at[gs_sites_index(&model->sites, model->trace->calls.at[call].stack)];
}

/* The time outside CUDA that ends with this call; empty for a thread's first. */
static inline gs_span gs_model_gap(const gs_model *model, uint32_t call)
{
    const gs_call *calls = model->trace->calls.at;
    uint32_t previous = model->previous[call];
    return (gs_span){previous == GS_NONE ? calls[call].start : calls[previous].end,
                     calls[call].start};
}

#endif
