#include "model/loops/pace.h"

#include "model/host_state.h"
#include "model/iteration.h"
#include "model/loops/arrivals.h"
#include "model/thresholds.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_BEATS = 2048,
    PAUSES_SAMPLED = 128
};

/* From one iteration's first call to the next one's. */
typedef struct {
    uint32_t thread;
    int64_t start, period;
    int64_t work;  /* until its last call ends */
    int64_t pause; /* the rest */
    int64_t idle;  /* the part of the pause after its GPU work ended */
} beat;

typedef GS_LIST(beat) beats;

typedef struct {
    int64_t median, spread; /* the median distance from the median */
} usual;

static beats collect_beats(const gs_loop *loop, const gs_model *model)
{
    const gs_call *calls = model->trace->calls.at;
    beats list = {0};
    gs_indexes own = {0};
    size_t count = loop->iterations.count;
    for (size_t i = count > MOST_BEATS ? (count - MOST_BEATS) / 2 : 0;
         i + 1 < count && list.count < MOST_BEATS; i++) {
        const gs_iteration *iteration = &loop->iterations.at[i];
        if (iteration->start + iteration->period != iteration[1].start)
            continue;
        int64_t start = calls[iteration->first_call].start;
        int64_t next = calls[iteration[1].first_call].start;
        int64_t done = iteration->start + iteration->latency;
        gs_iteration_calls(&own, model, loop, iteration);
        int64_t end = gs_min(calls[own.at[own.count - 1]].end, done);
        GS_PUSH(list, (beat){calls[iteration[1].first_call].thread, start, next - start,
                             end - start, next - end, next - done});
    }
    free(own.at);
    return list;
}

static usual usual_of(gs_values *values)
{
    usual result = {gs_values_quantile(values, 0.5, 0), 0};
    GS_EACH(value, *values)
        *value = llabs(*value - result.median);
    result.spread = gs_values_quantile(values, 0.5, 0);
    free(values->at);
    return result;
}

static usual usual_member(const beats *list, size_t offset)
{
    gs_values values = {0};
    GS_EACH(item, *list)
        GS_PUSH(values, *(const int64_t *)((const char *)item + offset));
    return usual_of(&values);
}

#define USUAL(list, member) usual_member(list, offsetof(beat, member))

/* Whether iterations with unusually much or little work still take the usual period. */
static bool pause_gives_way(const beats *list, usual period, usual work, usual pause)
{
    int64_t least =
        gs_max((GS_SEVERAL + 1) * period.spread, gs_scale(period.median, GS_NEGLIGIBLE));
    int64_t kept = 0;
    int64_t tried = 0;
    GS_EACH(item, *list) {
        int64_t more = item->work - work.median;
        if (llabs(more) < least || more > pause.median)
            continue;
        tried++;
        kept += GS_SEVERAL * llabs(item->period - period.median) < llabs(more);
    }
    return kept >= GS_SEVERAL && gs_reaches(kept, GS_BODY_SHARE, tried);
}

/* The same over all beats, for work that varies less than the wake-up does. A pause for a slow
 * producer gives way too, but its period is less steady than a timer's. */
static bool pause_mirrors_work(const beats *list, usual period, usual work, usual pause)
{
    double both = 0, works = 0, pauses = 0, count = 0;
    int64_t reach = GS_OUTLIER_SPREADS * gs_max(period.spread, work.spread);
    GS_EACH(item, *list) {
        int64_t more = item->work - work.median;
        int64_t longer = item->pause - pause.median;
        if (llabs(more) > reach || llabs(longer) > reach)
            continue;
        both += (double)more * (double)longer;
        works += (double)more * (double)more;
        pauses += (double)longer * (double)longer;
        count++;
    }
    if (count < GS_MANY || gs_exceeds(period.spread, GS_NEGLIGIBLE, period.median) ||
        -both <= GS_USUALLY * works)
        return false;
    double explained = both * both / (works * pauses);
    return explained * (count - 2) > GS_CERTAIN_T * GS_CERTAIN_T * (1 - explained);
}

/* By how much `count` beats overrun the usual period, frames that were skipped apart. */
static int64_t drift(const beat *first, size_t count, int64_t period)
{
    int64_t sum = 0;
    for (const beat *item = first; item < first + count; item++)
        sum += (item->period + period / 2) % period - period / 2;
    return sum;
}

static bool drift_is_bounded(const beats *list, size_t apart, int64_t period, double noise)
{
    gs_values drifts = {0};
    for (size_t i = 0; i + apart <= list->count; i++)
        GS_PUSH(drifts, drift(&list->at[i], apart, period));
    return (double)usual_of(&drifts).spread <=
           fmax(GS_CLOCKED_DRIFT, GS_MUCH * sqrt((double)apart)) * noise;
}

/* The errors of a free-running loop add up as a random walk does, with the square root of their
 * number; against a clock they do not. A sleep makes a clock likely, so that less evidence will do.
 * In a short loop chance passes one distance too often, so two shorter ones have to agree. */
static bool keeps_to_clock(const beats *list, usual period, usual work, usual pause, bool asleep)
{
    int64_t farthest = gs_min(gs_scale((int64_t)list->count, GS_MUCH), GS_FARTHEST_LOOK);
    int64_t ample = gs_min(gs_scale((int64_t)list->count, GS_NOTABLE), farthest);
    double noise = (double)gs_max(period.spread, work.spread);
    if (farthest < (asleep ? GS_SEVERAL : GS_MANY) || noise == 0 ||
        !gs_reaches(pause.spread, GS_MOST, period.spread) ||
        gs_exceeds(period.spread, GS_NOTABLE, period.median))
        return false;
    if (asleep || ample >= GS_MANY)
        return drift_is_bounded(list, (size_t)(asleep ? farthest : ample), period.median, noise);
    return drift_is_bounded(list, GS_MANY, period.median, noise) &&
           drift_is_bounded(list, GS_MANY / 2, period.median, noise) &&
           drift_is_bounded(list, GS_SEVERAL, period.median, noise);
}

static gs_host_state state_in_pauses(const beats *list, const gs_model *model)
{
    gs_host_state sum = {0};
    for (size_t i = 0; i < list->count; i += list->count / PAUSES_SAMPLED + 1) {
        const beat *item = &list->at[i];
        gs_host_state state =
            gs_host_state_during(&model->trace->threads.at[item->thread],
                                 (gs_span){item->start + item->work, item->start + item->period});
        sum.running += state.running;
        sum.asleep += state.asleep;
        sum.unknown += state.unknown;
    }
    return sum;
}

/* Training takes its batches as fast as they come: a slow loader starves it, however steadily. */
static bool feeds_on_loader(const gs_loop *loop, const gs_model *model)
{
    const gs_iteration *middle = &loop->iterations.at[(loop->iterations.count - 1) / 2];
    if (model->settings->deadline)
        return false;
    /* PyTorch's helper thread runs the backward pass. */
    if (loop->helpers.count &&
        gs_model_site(model, middle->first_call)->dialect == GS_DIALECT_PYTORCH)
        return true;
    GS_EACH(range, model->trace->ranges) {
        if (range->start >= middle->start + middle->period)
            break;
        if (range->start >= middle->start &&
            range->thread == gs_iteration_thread(model->trace, middle) &&
            gs_exceeds(range->end - range->start, GS_MUCH, middle->period) &&
            strstr(range->name, "DataLoader"))
            return true;
    }
    return false;
}

static bool is_irregular(usual period)
{
    return gs_reaches(period.spread, GS_MUCH, period.median);
}

static gs_pacing judge(const beats *list, const gs_model *model)
{
    usual idle = USUAL(list, idle);
    usual period = USUAL(list, period);
    if (period.median <= 0 || !gs_exceeds(idle.median, GS_SLIGHT, period.median) ||
        idle.median < GS_SEVERAL * model->costs.launch)
        return GS_FREE_RUNNING;
    usual work = USUAL(list, work);
    usual pause = USUAL(list, pause);
    gs_host_state state = state_in_pauses(list, model);
    bool asleep = state.asleep > state.running + state.unknown;
    if (pause_gives_way(list, period, work, pause) ||
        pause_mirrors_work(list, period, work, pause) ||
        keeps_to_clock(list, period, work, pause, asleep))
        return GS_PACED;
    if (state.running > state.asleep + state.unknown)
        return GS_FREE_RUNNING;

    int64_t latency = period.median - idle.median;
    int64_t deadline = model->settings->deadline;
    bool mostly_pause = gs_exceeds(idle.median, GS_MOST, period.median);
    if (latency < deadline &&
        (gs_reaches(period.median, 1 - GS_SLIGHT, deadline) || (asleep && mostly_pause)))
        return GS_PACED;
    /* Requests come when they will, so a server needs less rest to show than a frame loop does. */
    if (asleep &&
        gs_reaches(idle.median, is_irregular(period) ? GS_USUALLY : GS_NEARLY_ALL, period.median))
        return GS_PACED;
    return mostly_pause ? GS_PACING_UNKNOWN : GS_FREE_RUNNING;
}

void gs_pacing_judge(gs_loop *loop, const gs_model *model)
{
    beats list = collect_beats(loop, model);
    bool random = gs_arrivals_are_random(loop, model);
    loop->pacing = list.count >= GS_SEVERAL ? judge(&list, model) : GS_FREE_RUNNING;
    if (random)
        loop->pacing = GS_PACED;
    if (loop->pacing != GS_FREE_RUNNING && feeds_on_loader(loop, model))
        loop->pacing = GS_FREE_RUNNING;
    loop->on_request = gs_loop_is_paced(loop) && gs_arrivals_are_possible(model) &&
                       (random || is_irregular(USUAL(&list, period)));
    free(list.at);
}
