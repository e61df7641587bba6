#include "analysis/slowdown.h"

#include "model/thresholds.h"
#include "model/tracer_cost.h"

#include <math.h>

/* What is replayed may be a busier stretch than the loop as a whole, which took `length`. In the
 * rest the same part of the tracer's cost is taken to be on the critical path. */
static double replayed_slowdown(const gs_replay_summary *replay, const gs_subject *subject,
                                int64_t length)
{
    const gs_model *model = subject->model;
    const gs_loop *loop = subject->loop;
    double replayed = gs_share(replay->replayed, replay->untraced);
    if (!loop || gs_loop_is_paced(loop) || gs_reaches(replay->traced, GS_MOST, length))
        return replayed;
    double part = gs_tracer_cost_of_calls(model, replay->first_call, replay->end_call);
    double whole =
        gs_tracer_cost_of_calls(model, loop->iterations.at[loop->warm_up].first_call,
                                loop->iterations.at[loop->iterations.count - 1].end_call);
    double added = (double)(replay->replayed - replay->untraced) * whole / fmax(part, 1);
    return fmin(replayed, (double)length / fmax((double)length - added, 1));
}

/* A replay keeps the recorded pace of threads that start late or run beside the loop, and so misses
 * what tracing cost them. The time that the GPU idled for the tracer shows it. Tracing can also
 * change how threads take turns on the GPU, but a small gain is the replay's error. */
double gs_slowdown_of(const gs_replay_summary *replay, const gs_ledger *book)
{
    const gs_model *model = book->subject->model;
    int64_t length =
        book->length - book->by_cause[GS_IDLE_PACING] - book->by_cause[GS_IDLE_MISSING];
    double replayed = replayed_slowdown(replay, book->subject, length);
    gs_span span = book->subject->span;
    int64_t ops =
        gs_trace_find_op(model->trace, span.end) - gs_trace_find_op(model->trace, span.start);
    int64_t gpu_needs = book->busy + ops * gs_max(0, model->costs.stream_gap);
    double idled = gs_share(length, gs_max(length - book->by_cause[GS_IDLE_TRACER], gpu_needs));
    return replayed < 1 - GS_NOTABLE - GS_SLIGHT ? replayed : fmax(fmax(replayed, idled), 1);
}
