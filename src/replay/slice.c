#include "replay/slice.h"

#include "model/thresholds.h"

#include <math.h>

enum {
    ENOUGH_CALLS = 10000,
    ENOUGH_ITERATIONS = 8,
    MOST_CALLS = 200000,
    OFFSETS_TRIED = 32
};

static bool follows_hole(const gs_model *model, const gs_iteration *iteration)
{
    return gs_spans_overlap(&model->holes.spans, (gs_span){iteration[-1].start, iteration->start}) >
           0;
}

/* A pass of a warm-up loop and the timed loop after it are not one run of iterations. */
static bool follows_on(const gs_model *model, const gs_loop *loop, const gs_iteration *iteration)
{
    return (loop->workers.count > 1 ||
            iteration[-1].start + iteration[-1].period >= iteration->start) &&
           !follows_hole(model, iteration);
}

static void find_longest_run(const gs_model *model, const gs_loop *loop, gs_slice *slice)
{
    size_t first = loop->warm_up;
    for (size_t i = first; i < loop->iterations.count; i++) {
        if (i > first && !follows_on(model, loop, &loop->iterations.at[i]))
            first = i;
        if (i + 1 - first > slice->iterations) {
            slice->first_iteration = first;
            slice->iterations = i + 1 - first;
        }
    }
}

/* What each iteration takes, up to `longest`, on average. A free-running one takes the time from
 * the end of the work before it to the end of its own, which holds when the host runs ahead too. */
static double mean_time(const gs_loop *loop, const gs_iteration *first, size_t count,
                        double longest)
{
    double sum = 0;
    for (const gs_iteration *each = first + 1; each < first + count; each++) {
        int64_t time = gs_loop_is_paced(loop) ? each->gpu_time
                                              : each[-1].period + each->latency - each[-1].latency;
        sum += fmin((double)time, longest);
    }
    return sum / fmax(1, (double)count - 1);
}

/* The middle, unless another stretch is much more like the whole. A rare, long stall would weigh
 * too much in any stretch: the whole is taken without those. */
static size_t choose_offset(const gs_loop *loop, const gs_iteration *run, size_t available,
                            size_t wanted)
{
    double stall = fmax(GS_SLIGHT * (double)wanted, GS_SEVERAL + 1) *
                   mean_time(loop, run, available, INFINITY);
    double whole = mean_time(loop, run, available, stall);
    size_t best = (available - wanted) / 2;
    double least = fabs(mean_time(loop, run + best, wanted, INFINITY) - whole) - GS_SLIGHT * whole;
    for (size_t i = 0; i <= OFFSETS_TRIED && least > 0; i++) {
        size_t offset = (available - wanted) * i / OFFSETS_TRIED;
        double distance = fabs(mean_time(loop, run + offset, wanted, INFINITY) - whole);
        if (distance < least) {
            best = offset;
            least = distance;
        }
    }
    return best;
}

/* How many iterations are under way at a time. */
static int64_t count_side_by_side(const gs_loop *loop)
{
    return loop->workers.count == 1 ? 1
                                    : (int64_t)(gs_share(loop->iterations.at[loop->typical].period,
                                                         loop->span.end - loop->span.start) *
                                                (double)loop->iterations.count);
}

/* Free-running workers are cut where the next iteration begins: the parts that this cuts off make
 * up for those that were under way at the start. */
static uint32_t find_end(const gs_loop *loop, const gs_iteration *first, size_t count)
{
    uint32_t end = 0;
    for (const gs_iteration *each = first; each < first + count; each++)
        end = (uint32_t)gs_max(end, each->end_call);
    bool more = first + count < loop->iterations.at + loop->iterations.count;
    return more && !gs_loop_is_paced(loop) ? (uint32_t)gs_min(end, first[count].first_call) : end;
}

gs_slice gs_slice_of_loop(const gs_model *model, const gs_loop *loop)
{
    gs_slice slice = {.loop = loop};
    find_longest_run(model, loop, &slice);
    const gs_iteration *run = &loop->iterations.at[slice.first_iteration];
    int64_t available = gs_max(1, (int64_t)slice.iterations);
    int64_t calls_each = gs_max(1, (run[available - 1].end_call - run->first_call) / available);
    int64_t wanted =
        gs_max(gs_max(ENOUGH_CALLS / calls_each, ENOUGH_ITERATIONS), 2 * count_side_by_side(loop));
    slice.iterations = (size_t)gs_clamp(gs_min(wanted, MOST_CALLS / calls_each), 1, available);
    slice.first_iteration += choose_offset(loop, run, (size_t)available, slice.iterations);

    const gs_iteration *first = &loop->iterations.at[slice.first_iteration];
    slice.first_call = first->first_call;
    slice.end_call = (uint32_t)gs_min(find_end(loop, first, slice.iterations),
                                      (int64_t)first->first_call + 2 * MOST_CALLS);
    /* Each iteration brings the host time that leads up to it. The first of a run has set-up there,
     * which is left out. */
    bool opens_run = slice.first_iteration == 0 || !follows_on(model, loop, first);
    slice.span.start = gs_loop_is_paced(loop) || opens_run || loop->workers.count > 1
                           ? first->start
                           : gs_model_gap(model, first->first_call).start;
    slice.span.end = model->trace->calls.at[slice.end_call - 1].end;
    slice.weight =
        gs_share((int64_t)(loop->iterations.count - loop->warm_up), (int64_t)slice.iterations);
    return slice;
}

gs_slice gs_slice_of_span(const gs_model *model, gs_span span)
{
    const gs_trace *trace = model->trace;
    const gs_spans *holes = &model->holes.spans;
    gs_slice slice = {.span = {span.start, span.start}, .iterations = 1, .weight = 1};
    int64_t start = span.start;
    for (size_t i = gs_spans_find(holes, start); start < span.end; i++) {
        int64_t end = i < holes->count ? gs_min(holes->at[i].start, span.end) : span.end;
        uint32_t first =
            (uint32_t)gs_max(gs_trace_find_call(trace, start), model->window.first_call);
        uint32_t last = (uint32_t)gs_min(gs_trace_find_call(trace, end), model->window.end_call);
        if (last > first && last - first > slice.end_call - slice.first_call) {
            slice.span = (gs_span){start, end};
            slice.first_call = first;
            slice.end_call = last;
        }
        start = i < holes->count ? holes->at[i].end : span.end;
    }
    if (slice.end_call - slice.first_call > MOST_CALLS) {
        slice.weight = gs_share(slice.end_call - slice.first_call, MOST_CALLS);
        slice.first_call += (slice.end_call - slice.first_call - MOST_CALLS) / 2;
        slice.end_call = slice.first_call + MOST_CALLS;
        slice.span = (gs_span){trace->calls.at[slice.first_call].start,
                               trace->calls.at[slice.end_call - 1].end};
    }
    return slice;
}

bool *gs_slice_measured_threads(const gs_slice *slice, const gs_model *model)
{
    bool *measured = gs_alloc(model->trace->threads.count, sizeof *measured);
    for (uint32_t thread = 0; thread < model->trace->threads.count; thread++)
        measured[thread] = !slice->loop || gs_loop_has_thread(slice->loop, thread);
    return measured;
}
