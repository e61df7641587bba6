#include "model/loops/measure.h"

#include "model/holes.h"

#include <stdlib.h>

/* Medians are taken over at most this many iterations, evenly spread. */
#define SAMPLE 1024

bool gs_loop_has_thread(const gs_loop *loop, uint32_t thread)
{
    GS_EACH(helper, loop->helpers) {
        if (*helper == thread)
            return true;
    }
    return thread == loop->thread;
}

uint32_t gs_iteration_call_before(const gs_model *model, const gs_loop *loop,
                                  const gs_iteration *iteration, uint32_t call)
{
    const gs_trace *trace = model->trace;
    if (!loop->helpers.count && call < trace->calls.count &&
        trace->calls.at[call].thread == loop->thread)
        return call > iteration->first_call ? model->previous[call] : GS_NONE;
    while (call-- > iteration->first_call) {
        if (gs_loop_has_thread(loop, trace->calls.at[call].thread))
            return call;
    }
    return GS_NONE;
}

gs_loop gs_loop_of_stretches(const gs_sequence *sequence, const gs_stretches *iterations)
{
    gs_loop loop = {.thread = sequence->thread, .parent = GS_NONE};
    loop.iterations.at = gs_alloc(iterations->count, sizeof(gs_iteration));
    loop.iterations.capacity = iterations->count;
    GS_EACH(steps, *iterations) {
        bool followed =
            steps + 1 < iterations->at + iterations->count && steps[1].first == steps->end;
        int64_t start = gs_sequence_call(sequence, steps->first)->start;
        int64_t end = followed ? gs_sequence_call(sequence, steps->end)->start
                               : gs_sequence_call(sequence, steps->end - 1)->end;
        loop.iterations.at[loop.iterations.count++] =
            (gs_iteration){.first_call = sequence->steps.at[steps->first].call,
                           .end_call = followed ? sequence->steps.at[steps->end].call
                                                : sequence->steps.at[steps->end - 1].call + 1,
                           .start = start,
                           .period = end - start};
    }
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

static bool has_recorded_work(const gs_loop *loop, const gs_trace *trace)
{
    GS_EACH(iteration, loop->iterations)
        for (uint32_t i = iteration->first_call; i < iteration->end_call; i++)
            if (trace->calls.at[i].op != GS_NONE && trace->calls.at[i].thread == loop->thread)
                return true;
    return false;
}

/* Iterations that lack GPU records would pass for idle ones. Where nearly all lack some and have
 * others, they stay. */
static void drop_unmatched(gs_loop *loop, const gs_model *model)
{
    size_t whole = 0;
    GS_EACH(iteration, loop->iterations)
        whole += !gs_unmatched_between(model, iteration->first_call, iteration->end_call);
    bool nearly_all = whole < 2 || 10 * whole < loop->iterations.count;
    if (whole == loop->iterations.count || (nearly_all && has_recorded_work(loop, model->trace)))
        return;
    size_t kept = 0;
    GS_EACH(iteration, loop->iterations)
        if (!gs_unmatched_between(model, iteration->first_call, iteration->end_call))
            loop->iterations.at[kept++] = *iteration;
    loop->iterations.count = kept;
}

/* The spans are in reverse order of launch, which is nearly that of time. */
static int64_t length_of_union(gs_spans *spans)
{
    for (size_t i = 0; i < spans->count / 2; i++) {
        gs_span *mirror = &spans->at[spans->count - 1 - i];
        gs_span other = *mirror;
        *mirror = spans->at[i];
        spans->at[i] = other;
    }
    if (spans->count > 1)
        gs_spans_merge(spans);
    int64_t length = 0;
    GS_EACH(span, *spans)
        length += span->end - span->start;
    return length;
}

static void measure_iteration(gs_iteration *iteration, const gs_loop *loop, const gs_model *model,
                              gs_spans *work)
{
    const gs_trace *trace = model->trace;
    int64_t end = iteration->start;
    work->count = 0;
    for (uint32_t i = iteration->end_call;
         (i = gs_iteration_call_before(model, loop, iteration, i)) != GS_NONE;) {
        const gs_call *call = &trace->calls.at[i];
        gs_api_class class = gs_call_api(trace, call)->class;
        /* What readies the next iteration, such as cudaSetDevice, may come after a long pause. */
        if (class != GS_API_OTHER && class != GS_API_INQUIRY)
            end = gs_max(end, call->end);
        for (uint32_t op = call->op; op != GS_NONE; op = trace->ops.at[op].next) {
            GS_PUSH(*work, (gs_span){trace->ops.at[op].start, trace->ops.at[op].end});
            end = gs_max(end, trace->ops.at[op].end);
        }
    }
    iteration->gpu_time = length_of_union(work);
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
    size_t most = (size_t)gs_clamp((int64_t)loop->iterations.count / 4, 1, 10);
    size_t count = 0;
    for (; count < most && count + 1 < loop->iterations.count; count++) {
        const gs_iteration *iteration = &loop->iterations.at[count];
        int64_t time = gs_iteration_time(loop, iteration);
        int64_t first_use = gs_spans_overlap(&model->first_use[loop->thread],
                                             (gs_span){iteration->start, iteration->start + time});
        if (time <= slow && (10 * first_use <= median || time <= median))
            break;
        /* It takes evidence to excuse more than the first iteration from a deadline. */
        if (model->settings->deadline && count > 0 && first_use == 0)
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
                          gs_share(other_calls, calls) + (other_calls ? 0.05 : 0);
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
    const gs_call *calls = model->trace->calls.at;
    const gs_iteration *first = &loop->iterations.at[loop->warm_up];
    gs_span span = {first->start, loop->span.end};
    uint32_t call = first->first_call;
    while (call < first->end_call &&
           (calls[call].op == GS_NONE || !gs_loop_has_thread(loop, calls[call].thread)))
        call++;
    int64_t ahead = call < first->end_call ? gs_model_queued_until(model, calls[call].op) : 0;
    if (ahead < span.end)
        span.start = gs_max(span.start, ahead);
    return span;
}

void gs_loop_measure(gs_loop *loop, const gs_model *model)
{
    drop_holes(loop, model->trace);
    drop_unmatched(loop, model);
    if (!loop->iterations.count)
        return;
    gs_spans work = {0};
    int64_t end = 0;
    GS_EACH(iteration, loop->iterations) {
        measure_iteration(iteration, loop, model, &work);
        end = gs_max(end, iteration->start + gs_max(iteration->latency, iteration->period));
    }
    free(work.at);
    loop->paced = gs_loop_is_paced(loop, model);
    if (loop->paced)
        start_at_first_calls(loop, model->trace);
    loop->span = (gs_span){loop->iterations.at[0].start, end};
    loop->warm_up = 0;
    loop->warm_up = count_warm_up(loop, model);
    loop->typical = find_typical(loop);
    loop->steady = find_steady_span(loop, model);
}

void gs_loop_free(gs_loop *loop)
{
    free(loop->iterations.at);
    free(loop->helpers.at);
    *loop = (gs_loop){0};
}
