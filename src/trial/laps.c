#include "trial/laps.h"

#include "model/thresholds.h"
#include "model/tracer_cost.h"
#include "util/text.h"

#include <stdlib.h>

static bool is_counted(const gs_trace *trace, const gs_call *call, gs_counted counted)
{
    gs_api_class class = gs_call_api(trace, call)->class;
    if (call->result != 0)
        return false;
    if (counted == GS_COUNTED_ALLOCATIONS)
        return class == GS_API_ALLOCATE;
    /* A call that a capture took issues nothing. */
    if (call->op == GS_NONE && trace->ops.count)
        return false;
    return counted == GS_COUNTED_LAUNCHES ? class == GS_API_LAUNCH || class == GS_API_GRAPH_LAUNCH
                                          : class == GS_API_COPY || class == GS_API_MEMSET;
}

static bool loads(const gs_trace *trace, const gs_call *call)
{
    const char *name = gs_call_api(trace, call)->name;
    return gs_text_starts_with(name, "cuLibrary") || gs_text_starts_with(name, "cuModule");
}

/* Lays the lap from the first counted call at or after `from`. It ends before the first at or after
 * `to`, or else runs through the last before that. False where that holds no call. */
static bool lay(gs_course *course, const gs_trace *trace, gs_counted counted, uint32_t from,
                uint32_t to, bool through)
{
    gs_indexes calls = {0};
    size_t first = 0, end = 0;
    for (uint32_t i = 0; i < trace->calls.count; i++) {
        if (!is_counted(trace, &trace->calls.at[i], counted))
            continue;
        GS_PUSH(calls, i);
        first += i < from;
        end += i < to;
    }
    through |= end == calls.count;
    bool laid = end > first;
    if (laid) {
        const gs_call *last = &trace->calls.at[calls.at[end - through]];
        course->lap = (gs_lap){.first = (int64_t)first,
                               .last = (int64_t)(end - through),
                               .counted = counted,
                               .through = through};
        course->count = (int64_t)calls.count;
        const gs_call *start = &trace->calls.at[calls.at[first]];
        while (through && start > trace->calls.at + from && loads(trace, start - 1))
            start--;
        course->span = (gs_span){start->start, through ? last->end : last->start};
        if (through && last->op != GS_NONE)
            course->span.end = gs_max(last->end, trace->ops.at[last->op].end);
    }
    free(calls.at);
    return laid;
}

static int64_t find_pause(const gs_model *model, const gs_loop *loop)
{
    gs_values pauses = {0}, gaps = {0};
    const gs_iteration *steady = &loop->iterations.at[loop->warm_up];
    uint32_t end = loop->iterations.at[loop->iterations.count - 1].end_call;
    for (uint32_t i = steady->first_call + 1; i < end; i++) {
        gs_span gap = gs_model_gap(model, i);
        if (gs_loops_pause_before(&model->loops, i))
            GS_PUSH(pauses, gap.end - gap.start);
        else if (gs_loop_has_thread(loop, model->trace->calls.at[i].thread))
            GS_PUSH(gaps, gap.end - gap.start);
    }
    int64_t pause = gs_values_quantile(&pauses, GS_NOTABLE, 0);
    /* An iteration's longest gap, where it is not a rare stall. */
    int64_t gap = gs_values_quantile(
        &gaps, 1 - GS_NOTABLE * gs_share((int64_t)pauses.count, (int64_t)(gaps.count + 1)), 0);
    free(pauses.at);
    free(gaps.at);
    bool close = gs_exceeds(gap, GS_MUCH, pause);
    return gs_max(1, close ? (gs_min(gap, pause) + pause) / 2 : pause / 2);
}

/* One-off work can lie between the first iterations, and so be part of none. */
static const gs_iteration *first_timed(const gs_loop *loop)
{
    const gs_iteration *steady = &loop->iterations.at[loop->warm_up], *first = steady;
    int64_t early = gs_loop_is_paced(loop) ? 0 : gs_loop_steady_count(loop) / GS_MANY;
    for (const gs_iteration *next = steady + 1; next <= steady + early; next++)
        if (gs_exceeds(next->start - next[-1].start - next[-1].period, GS_SLIGHT,
                       loop->steady.end - loop->steady.start))
            first = next;
    return first;
}

/* Whether other threads make more than a few of the lap's counted calls. */
static bool is_shared(const gs_course *course, const gs_trace *trace, const gs_loop *loop)
{
    int64_t all = 0, others = 0;
    for (uint32_t i = gs_trace_find_call(trace, course->span.start);
         i < trace->calls.count && trace->calls.at[i].start <= course->span.end; i++) {
        bool counted = is_counted(trace, &trace->calls.at[i], course->lap.counted);
        all += counted;
        others += counted && !gs_loop_has_thread(loop, trace->calls.at[i].thread);
    }
    return gs_exceeds(others, GS_NOTABLE, all);
}

/* A fix for one thread does not speed the others up, so it counts what only the loop does, if the
 * loop does any such thing in each iteration. */
static void lay_loop(gs_course *course, const gs_model *model, const gs_loop *loop)
{
    const gs_iteration *first = first_timed(loop);
    const gs_iteration *last = &loop->iterations.at[loop->iterations.count - 1];
    bool single = first == last;
    bool laid = false;
    for (gs_counted counted = 0; counted < GS_COUNTED_KINDS && (!laid || course->shared);
         counted++) {
        gs_course other = *course;
        if (!lay(&other, model->trace, counted, first->first_call,
                 single ? last->end_call : last->first_call, single))
            continue;
        other.shared = is_shared(&other, model->trace, loop);
        if (!laid || (!other.shared && other.lap.last - other.lap.first >= last - first))
            *course = other;
        laid = true;
    }
    course->iterations = gs_max(1, last - first);
    course->lap.pause = gs_loop_is_paced(loop) ? find_pause(model, loop) : 0;
    course->place = gs_model_site(model, first->first_call)->place;
}

static int64_t count_inside(const gs_course *course, const gs_trace *trace, const gs_indexes *calls)
{
    int64_t inside = 0;
    GS_EACH(call, *calls)
        inside += trace->calls.at[*call].start >= course->span.start &&
                  trace->calls.at[*call].start <= course->span.end;
    return inside;
}

static void lay_window(gs_course *course, const gs_model *model, const gs_indexes *calls)
{
    int64_t most = -1;
    for (gs_counted counted = 0; counted < GS_COUNTED_KINDS; counted++) {
        gs_course other = *course;
        if (!lay(&other, model->trace, counted, model->window.first_call, model->window.end_call,
                 true))
            continue;
        int64_t inside = count_inside(&other, model->trace, calls);
        if (most < 0 || gs_exceeds(inside - most, GS_NOTABLE, (int64_t)calls->count)) {
            *course = other;
            most = inside;
        }
    }
}

/* Whether an operation that outlasts half the lap is under way at one of its ends. It may be a
 * kernel that runs until the host tells it to stop, and a wait for that would never end. */
static bool meets_resident(const gs_trace *trace, gs_span lap)
{
    GS_EACH(op, trace->ops) {
        int64_t issued = op->call == GS_NONE ? op->start : trace->calls.at[op->call].start;
        bool pending =
            (issued < lap.start && op->end > lap.start) || (issued < lap.end && op->end > lap.end);
        if (pending && gs_exceeds(op->end - op->start, GS_MOST, lap.end - lap.start))
            return true;
    }
    return false;
}

gs_course gs_course_make(const gs_model *model, const gs_loop *loop, const gs_indexes *calls)
{
    const gs_trace *trace = model->trace;
    gs_course course = {.loop = loop, .scope = GS_SCOPE_WINDOW};
    if (loop) {
        course.scope = loop == gs_model_main_loop(model) ? GS_SCOPE_LOOP : GS_SCOPE_OTHER_LOOP;
        lay_loop(&course, model, loop);
    } else {
        lay_window(&course, model, calls);
    }
    GS_EACH(hole, trace->holes) {
        if (hole->reason == GS_HOLE_CLOCK_STEP || hole->reason == GS_HOLE_DEVICE_LAUNCH)
            continue;
        course.partial = true;
        course.rough |= hole->start_ns < course.span.end && hole->end_ns < trace->length;
    }
    course.lap.waits = !meets_resident(trace, course.span);
    return course;
}

/* The time of the lap that lies between the loop's iterations, for each of them. */
static int64_t time_between(const gs_course *course)
{
    const gs_loop *loop = course->loop;
    const gs_iteration *first = first_timed(loop);
    const gs_iteration *last = &loop->iterations.at[loop->iterations.count - 1];
    int64_t between = last->start - first->start;
    for (const gs_iteration *iteration = first; iteration < last; iteration++)
        between -= iteration->period;
    return gs_loop_is_paced(loop) ? 0 : gs_max(0, between) / gs_max(1, last - first);
}

double gs_course_predict(const gs_course *course, const gs_model *model, const gs_speedup *speedup,
                         const gs_indexes *calls)
{
    if (!speedup->known || course->rough)
        return 0;
    if (course->loop) {
        int64_t between = time_between(course);
        return between ? gs_share(speedup->before + between, speedup->after + between)
                       : speedup->expected;
    }
    const gs_trace *trace = model->trace;
    if (!gs_reaches(count_inside(course, trace, calls), GS_USUALLY, (int64_t)calls->count))
        return 0;
    /* Untraced, the lap is no shorter than either of these. */
    int64_t traced = course->span.end - course->span.start;
    int64_t outside = model->window.span.end - model->window.span.start - traced;
    int64_t cost =
        (int64_t)gs_tracer_cost_of_calls(model, gs_trace_find_call(trace, course->span.start),
                                         gs_trace_find_call(trace, course->span.end));
    int64_t before = gs_max(traced - cost, speedup->before - outside);
    return gs_share(before, before - (speedup->before - speedup->after));
}

void gs_course_rescale(gs_course *course, int64_t count, int64_t other_count)
{
    gs_lap *lap = &course->lap;
    int64_t least = gs_min(count, other_count), traced = lap->last - lap->first;
    if (least <= 0)
        return;
    course->rough |= course->partial && lap->last >= least;
    if (course->rough) {
        lap->first = gs_scale(least, GS_NOTABLE);
        lap->last = least - 1;
        lap->through = true;
        course->iterations = 0;
    } else if (!course->partial && least != course->count) {
        double factor = gs_share(least, course->count);
        lap->first = gs_scale(lap->first, factor);
        lap->last = gs_min(least - 1, gs_scale(lap->last + lap->through, factor) - lap->through);
    }
    /* Where the count varies, a later run may fall short of both. */
    int64_t margin = GS_SEVERAL * (gs_max(count, other_count) - least);
    if (margin)
        lap->last = gs_clamp(least - 1 - gs_max(margin, gs_scale(least, GS_NOTABLE)),
                             (lap->first + lap->last + 1) / 2, lap->last);
    lap->last = gs_max(lap->last, lap->first);
    if (course->iterations && traced)
        course->iterations =
            gs_max(1, (course->iterations * (lap->last - lap->first) + traced / 2) / traced);
    course->count = least;
}
