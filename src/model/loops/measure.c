#include "model/loops/measure.h"

#include "model/iteration.h"
#include "model/loops/arrivals.h"
#include "model/loops/pace.h"
#include "model/thresholds.h"

#include <stdlib.h>
#include <string.h>

/* Medians are taken over at most this many iterations, evenly spread. */
enum {
    SAMPLE = 1024
};

/* Where workers' calls lie end to end, an iteration stops with its thread's last call. */
static gs_stretch on_one_thread(const gs_sequence *sequence, gs_stretch stretch)
{
    uint32_t thread = gs_sequence_call(sequence, stretch.first)->thread;
    while (gs_sequence_call(sequence, stretch.end - 1)->thread != thread)
        stretch.end--;
    return stretch;
}

static gs_iteration iteration_of(const gs_sequence *sequence, gs_stretch own,
                                 const gs_stretch *next)
{
    const gs_call *first = gs_sequence_call(sequence, own.first);
    gs_iteration iteration = {.first_call = sequence->entries.at[own.first].call,
                              .end_call = sequence->entries.at[own.end - 1].call + 1,
                              .start = first->start,
                              .period =
                                  gs_sequence_call(sequence, own.end - 1)->end - first->start};
    if (!next)
        return iteration;
    const gs_call *following = gs_sequence_call(sequence, next->first);
    iteration.period = gs_max(iteration.period, following->start - first->start);
    if (following->thread == first->thread)
        iteration.end_call = sequence->entries.at[next->first].call;
    return iteration;
}

gs_loop gs_loop_of_stretches(const gs_sequence *sequence, const gs_stretches *iterations)
{
    gs_loop loop = {.parent = GS_NONE, .candidate = GS_NONE};
    loop.iterations.at = gs_alloc(iterations->count, sizeof(gs_iteration));
    loop.iterations.capacity = iterations->count;
    GS_EACH(stretch, *iterations) {
        bool followed =
            stretch + 1 < iterations->at + iterations->count && stretch[1].first == stretch->end;
        gs_stretch own = on_one_thread(sequence, *stretch);
        if (gs_exceeds(own.end - own.first, GS_MUCH, stretch->end - stretch->first))
            loop.iterations.at[loop.iterations.count++] =
                iteration_of(sequence, own, followed ? stretch + 1 : NULL);
    }
    gs_loop_measure(&loop, sequence->model);
    return loop;
}

/* Kernels that launch kernels hide GPU work, but none of the calls that loops are made of. */
static void drop_holes(gs_loop *loop, const gs_trace *trace)
{
    gs_spans holes = {0};
    GS_EACH(hole, trace->holes) {
        if (hole->reason != GS_HOLE_DEVICE_LAUNCH)
            GS_PUSH(holes, (gs_span){hole->start_ns, hole->end_ns});
    }
    gs_spans_merge(&holes);
    size_t kept = 0;
    GS_EACH(iteration, loop->iterations) {
        size_t next = gs_spans_find(&holes, iteration->start);
        if (next == holes.count || holes.at[next].start >= iteration->start + iteration->period)
            loop->iterations.at[kept++] = *iteration;
    }
    loop->iterations.count = kept;
    free(holes.at);
}

static bool has_recorded_work(const gs_loop *loop, const gs_model *model)
{
    gs_indexes ops =
        gs_iteration_ops(model, loop, &loop->iterations.at[loop->iterations.count / 2]);
    free(ops.at);
    return ops.count > 0;
}

/* Iterations that lack GPU records would pass for idle ones. Where nearly all lack some and have
 * others, they stay. */
static void drop_unmatched(gs_loop *loop, const gs_model *model)
{
    size_t whole = 0;
    GS_EACH(iteration, loop->iterations)
        whole += !gs_unmatched_between(&model->holes, iteration->first_call, iteration->end_call);
    bool nearly_all =
        whole < 2 || !gs_reaches((int64_t)whole, GS_NOTABLE, (int64_t)loop->iterations.count);
    if (whole == loop->iterations.count || (nearly_all && has_recorded_work(loop, model)))
        return;
    size_t kept = 0;
    GS_EACH(iteration, loop->iterations)
        if (!gs_unmatched_between(&model->holes, iteration->first_call, iteration->end_call))
            loop->iterations.at[kept++] = *iteration;
    loop->iterations.count = kept;
}

static void measure_iteration(gs_iteration *iteration, const gs_indexes *calls,
                              const gs_trace *trace, gs_spans *work)
{
    int64_t end = iteration->start;
    work->count = 0;
    GS_EACH(index, *calls) {
        const gs_call *call = &trace->calls.at[*index];
        gs_api_class class = gs_call_api(trace, call)->class;
        /* What readies the next iteration, such as cudaSetDevice, may come after a long pause. */
        if (class != GS_API_OTHER && class != GS_API_INQUIRY)
            end = gs_max(end, call->end);
        for (uint32_t op = call->op; op != GS_NONE; op = trace->ops.at[op].next) {
            GS_PUSH(*work, (gs_span){trace->ops.at[op].start, trace->ops.at[op].end});
            end = gs_max(end, trace->ops.at[op].end);
        }
    }
    if (work->count > 1)
        gs_spans_merge(work);
    iteration->gpu_time = 0;
    GS_EACH(span, *work)
        iteration->gpu_time += span->end - span->start;
    iteration->latency = end - iteration->start;
}

/* A range that marks a step may hold the pause as well. */
static void start_at_first_calls(gs_loop *loop, const gs_trace *trace)
{
    GS_EACH(iteration, loop->iterations) {
        int64_t lead = trace->calls.at[iteration->first_call].start - iteration->start;
        if (iteration > loop->iterations.at &&
            iteration[-1].start + iteration[-1].period == iteration->start)
            iteration[-1].period += lead;
        iteration->start += lead;
        iteration->period -= lead;
        iteration->latency -= lead;
    }
}

static int64_t count_calls(const gs_loop *loop, const gs_iteration *iteration)
{
    (void)loop;
    return iteration->end_call - iteration->first_call;
}

static int64_t steady_median(const gs_loop *loop,
                             int64_t (*value)(const gs_loop *, const gs_iteration *))
{
    gs_values values = {0};
    /* An odd stride does not keep step with iterations that alternate. */
    size_t stride = (loop->iterations.count / SAMPLE) | 1;
    for (size_t i = loop->warm_up; i < loop->iterations.count; i += stride)
        GS_PUSH(values, value(loop, &loop->iterations.at[i]));
    int64_t median = gs_values_quantile(&values, 0.5, 0);
    free(values.at);
    return median;
}

static size_t count_warm_up(const gs_loop *loop, const gs_model *model)
{
    int64_t median = steady_median(loop, gs_iteration_time);
    int64_t slow = gs_scale(median, model->settings->slow_factor);
    size_t most = (size_t)gs_clamp(gs_scale((int64_t)loop->iterations.count, GS_MUCH), 1, GS_MANY);
    size_t count = 0;
    for (; count < most && count + 1 < loop->iterations.count; count++) {
        const gs_iteration *iteration = &loop->iterations.at[count];
        int64_t time = gs_iteration_time(loop, iteration);
        int64_t first_use =
            gs_spans_overlap(&model->first_use[gs_iteration_thread(model->trace, iteration)],
                             (gs_span){iteration->start, iteration->start + time});
        if (time <= slow && (!gs_exceeds(first_use, GS_NOTABLE, median) || time <= median))
            break;
        /* It takes evidence to excuse more than the first iteration from a deadline, or any request
         * from a distribution in which some kinds are always slow. */
        if ((loop->on_request || (model->settings->deadline && count > 0)) && first_use == 0)
            break;
    }
    return count;
}

static size_t find_typical(const gs_loop *loop)
{
    int64_t time = steady_median(loop, gs_iteration_time);
    int64_t calls = steady_median(loop, count_calls);
    size_t best = loop->warm_up;
    double least = 0;
    /* The last has no period of its own. */
    for (size_t i = loop->warm_up; i + 1 < loop->iterations.count; i++) {
        const gs_iteration *iteration = &loop->iterations.at[i];
        int64_t other_calls = llabs(count_calls(loop, iteration) - calls);
        double distance = gs_share(llabs(gs_iteration_time(loop, iteration) - time), time) +
                          gs_share(other_calls, calls) + (other_calls ? GS_SLIGHT : 0);
        if (i == loop->warm_up || distance < least) {
            best = i;
            least = distance;
        }
    }
    return best;
}

/* A host that runs ahead begins the loop while the GPU is still at earlier work. */
static gs_span find_steady_span(const gs_loop *loop, const gs_model *model)
{
    const gs_iteration *first = &loop->iterations.at[loop->warm_up];
    gs_span span = {first->start, loop->span.end};
    gs_indexes ops = gs_iteration_ops(model, loop, first);
    int64_t ahead = ops.count ? gs_model_queued_until(model, ops.at[0]) : 0;
    free(ops.at);
    if (ahead < span.end)
        span.start = gs_max(span.start, ahead);
    return span;
}

/* Fills in what follows from the iterations and the warm-up. */
static void summarize(gs_loop *loop, const gs_model *model)
{
    gs_map workers = {0};
    loop->workers.count = 0;
    loop->span = (gs_span){loop->iterations.at[0].start, 0};
    GS_EACH(iteration, loop->iterations) {
        uint32_t thread = gs_iteration_thread(model->trace, iteration);
        if (gs_map_number(&workers, thread) == loop->workers.count)
            GS_PUSH(loop->workers, thread);
        loop->span.end = gs_max(loop->span.end,
                                iteration->start + gs_max(iteration->latency, iteration->period));
    }
    gs_map_free(&workers);
    gs_indexes_sort(&loop->workers);
    loop->serves = loop->on_request || (gs_loop_is_paced(loop) && loop->workers.count > 1 &&
                                        gs_arrivals_are_possible(model));
    loop->typical = find_typical(loop);
    loop->steady = find_steady_span(loop, model);
}

static int by_first_call(const void *a, const void *b)
{
    return GS_ORDER(((const gs_iteration *)a)->first_call, ((const gs_iteration *)b)->first_call);
}

static void put_in_order(gs_loop *loop, const gs_model *model)
{
    GS_SORT(loop->iterations, by_first_call);
    loop->warm_up = 0;
    loop->warm_up = count_warm_up(loop, model);
    summarize(loop, model);
}

void gs_loop_measure(gs_loop *loop, const gs_model *model)
{
    drop_holes(loop, model->trace);
    drop_unmatched(loop, model);
    if (!loop->iterations.count)
        return;
    gs_indexes calls = {0};
    gs_spans work = {0};
    GS_EACH(iteration, loop->iterations) {
        gs_iteration_calls(&calls, model, loop, iteration);
        measure_iteration(iteration, &calls, model->trace, &work);
    }
    free(calls.at);
    free(work.at);

    gs_pacing_judge(loop, model);
    if (gs_loop_is_paced(loop))
        start_at_first_calls(loop, model->trace);
    put_in_order(loop, model);
}

void gs_loop_join(gs_loop *loop, const gs_loop *other, const gs_model *model)
{
    gs_loop_evidence evidence = loop->evidence;
    evidence.iterations += other->evidence.iterations;
    evidence.calls += other->evidence.calls;
    GS_EACH(iteration, other->iterations)
        GS_PUSH(loop->iterations, *iteration);
    if (!loop->name || !other->name || strcmp(loop->name, other->name) != 0)
        loop->name = NULL;
    put_in_order(loop, model);
    gs_loop_weigh(loop, model, evidence);
}

void gs_loop_clip(gs_loop *loop, const gs_model *model, const gs_window *window)
{
    size_t kept = 0;
    size_t warm_up = 0;
    for (size_t i = 0; i < loop->iterations.count; i++) {
        gs_iteration iteration = loop->iterations.at[i];
        if (iteration.first_call < window->first_call || iteration.end_call > window->end_call)
            continue;
        iteration.period = gs_min(iteration.period, window->span.end - iteration.start);
        warm_up += i < loop->warm_up;
        loop->iterations.at[kept++] = iteration;
    }
    loop->iterations.count = kept;
    if (!kept)
        return;
    loop->warm_up = warm_up < kept ? warm_up : 0;
    summarize(loop, model);
}

void gs_loop_weigh(gs_loop *loop, const gs_model *model, gs_loop_evidence evidence)
{
    const gs_iteration *typical = &loop->iterations.at[loop->typical];
    int64_t deadline = model->settings->deadline;
    int64_t gpu_time = 0;
    int64_t on_time = 0;
    GS_EACH(iteration, loop->iterations) {
        gpu_time = gs_add(gpu_time, iteration->gpu_time);
        on_time +=
            !gs_exceeds(llabs(iteration->period - typical->period), GS_NOTABLE, typical->period);
    }
    evidence.calls =
        gs_scale(evidence.calls, gs_share((int64_t)loop->iterations.count, evidence.iterations));
    evidence.iterations = (int64_t)loop->iterations.count;
    /* Its warm-up counts as usual iterations do. */
    evidence.time = loop->steady.end - loop->steady.start +
                    (int64_t)loop->warm_up * gs_min(typical->period, loop->iterations.at->period);
    evidence.gpu = gs_share(gs_min(gpu_time, evidence.time), evidence.time);
    evidence.marked = loop->name != NULL;
    evidence.real_time = gs_loop_is_paced(loop) ||
                         (typical->latency <= typical->period && typical->period <= deadline &&
                          gs_exceeds(typical->period, GS_MUCH, deadline));
    evidence.on_beat =
        evidence.real_time && gs_reaches(on_time, GS_BODY_SHARE, evidence.iterations);
    loop->evidence = evidence;
}
