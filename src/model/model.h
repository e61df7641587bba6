/* What is worked out once about a trace, for all rules. Nothing in the model does I/O. */
#ifndef GS_MODEL_MODEL_H
#define GS_MODEL_MODEL_H

#include "model/costs.h"
#include "model/idle.h"
#include "model/loops.h"
#include "model/sites.h"
#include "model/waits.h"

/* What --range found. */
typedef struct {
    int64_t occurrences;
    int64_t between; /* the time from the first to the last that lies in none */
    bool single;     /* the window is one of them, not all */
} gs_range_choice;

typedef struct gs_model {
    const gs_trace *trace;
    const gs_settings *settings;
    const gs_spans *foreign; /* for each device, when other processes kept it busy; or NULL */

    gs_span window;
    gs_range_choice range;
    uint32_t first_call, end_call; /* the calls that start in the window */
    uint32_t first_op, end_op;     /* the operations that start in it */
    gs_spans holes;                /* merged */
    gs_indexes unmatched;          /* launches, in order, whose work is not in the trace */

    gs_sites sites;
    uint32_t *previous; /* for each call, the one before it on its thread */
    uint32_t *handover; /* for each call, the other thread's call that its thread was waiting for */
    gs_spans *busy;     /* for each device, merged, over the whole trace */
    gs_spans *tracer;   /* for each thread, the tracer's own delays, merged */
    gs_spans *first_use; /* for each thread, context creation, loading and compiling, merged */
    int64_t tolerance;   /* how far the host's clock and the GPU's disagree */
    uint32_t *blocker;   /* for each operation, the last to end of those it is ordered after */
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

/* For each thread, its delays of these kinds, merged. Release them with gs_spans_free_all. */
gs_spans *gs_model_delays(const gs_model *model, gs_delay_kind first, gs_delay_kind last);
/* GS_NONE in a trace with no device. */
uint32_t gs_model_busiest_device(const gs_model *model, gs_span span);
/* Whether the call begins an iteration of a paced loop, so that the time before it is pacing. */
bool gs_model_is_paced_start(const gs_model *model, uint32_t call);
/* When another process last left the operation's device before it started, if that was after
 * `since`; else `since`. */
int64_t gs_model_foreign_until(const gs_model *model, const gs_op *op, int64_t since);
/* When the work that the operation queued behind ended, even if that has no launch in the trace; or
 * 0. */
int64_t gs_model_queued_until(const gs_model *model, uint32_t op);
/* NULL where the trace has none for the call. */
const gs_submission *gs_model_submission(const gs_model *model, uint32_t call);

/* The call that had to end before this one could begin, on whichever thread. */
static inline uint32_t gs_model_predecessor(const gs_model *model, uint32_t call)
{
    return model->handover[call] != GS_NONE ? model->handover[call] : model->previous[call];
}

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

/* Whether a context was created, or something loaded or compiled, during the call. */
static inline bool gs_model_is_first_use(const gs_model *model, uint32_t index)
{
    const gs_call *call = &model->trace->calls.at[index];
    return gs_spans_overlap(&model->first_use[call->thread], (gs_span){call->start, call->end}) > 0;
}

#endif
