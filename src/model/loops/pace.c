/* Tells a wait for the next frame or request, which is intended, from host work or a fixed sleep
 * that starves the GPU. Both leave a pause between iterations; only the first gives way when the
 * work grows, keeps to a clock, or dwarfs the work while the thread sleeps. */
#include "model/host_state.h"
#include "model/loops/measure.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define MOST_BEATS 2048
#define SHORTEST_PAUSE (20 * GS_US)
/* Student's t of a correlation that is no accident. */
#define CERTAIN_T 5.0

/* From one iteration's first call to the next one's. */
typedef struct {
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
    size_t count = loop->iterations.count;
    for (size_t i = count > MOST_BEATS ? (count - MOST_BEATS) / 2 : 0;
         i + 1 < count && list.count < MOST_BEATS; i++) {
        const gs_iteration *iteration = &loop->iterations.at[i];
        if (iteration->start + iteration->period != iteration[1].start)
            continue;
        int64_t start = calls[iteration->first_call].start;
        int64_t next = calls[iteration[1].first_call].start;
        int64_t done = iteration->start + iteration->latency;
        uint32_t last = gs_iteration_call_before(model, loop, iteration, iteration->end_call);
        int64_t end = gs_min(calls[last].end, done);
        GS_PUSH(list, (beat){start, next - start, end - start, next - end, next - done});
    }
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
    int64_t least = gs_max(4 * period.spread, 5 * GS_US);
    int64_t kept = 0;
    int64_t tried = 0;
    GS_EACH(item, *list) {
        int64_t more = item->work - work.median;
        if (llabs(more) < least || more > pause.median)
            continue;
        tried++;
        kept += 3 * llabs(item->period - period.median) < llabs(more);
    }
    return kept >= 3 && 3 * kept >= 2 * tried;
}

/* The same over all beats, for work that varies less than the wake-up does. A pause for a slow
 * producer gives way too, but its period is less steady than a timer's. */
static bool pause_mirrors_work(const beats *list, usual period, usual work, usual pause)
{
    double both = 0, works = 0, pauses = 0, count = 0;
    int64_t reach = 6 * gs_max(period.spread, work.spread);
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
    if (count < 8 || work.spread < GS_US || 200 * period.spread > period.median ||
        both > -0.7 * works)
        return false;
    double explained = both * both / (works * pauses);
    return explained * (count - 2) > CERTAIN_T * CERTAIN_T * (1 - explained);
}

/* By how much `count` beats overrun the usual period, frames that were skipped apart. */
static int64_t drift(const beat *first, size_t count, int64_t period)
{
    int64_t sum = 0;
    for (const beat *item = first; item < first + count; item++)
        sum += (item->period + period / 2) % period - period / 2;
    return sum;
}

/* Errors of a free-running loop add up as a random walk does; against a clock they do not. */
static bool keeps_to_clock(const beats *list, usual period, usual work, usual pause)
{
    size_t apart = (size_t)gs_min((int64_t)list->count / 8, 64);
    int64_t noise = gs_max(period.spread, work.spread);
    if (apart < 12 || noise < 300 || 2 * pause.spread < period.spread ||
        10 * period.spread > period.median)
        return false;
    gs_values drifts = {0};
    for (size_t i = 0; i + apart <= list->count; i++)
        GS_PUSH(drifts, drift(&list->at[i], apart, period.median));
    return (double)usual_of(&drifts).spread <=
           fmax(1.4, 0.25 * sqrt((double)apart)) * (double)noise;
}

/* A period that someone chose has two significant digits, or is that of a usual frame rate. Work
 * and a fixed sleep add up to one, this exactly, once in a hundred times. */
static bool period_was_chosen(const beats *list, int64_t median)
{
    static const double frame_rates[] = {15, 24, 30, 48, 60, 72, 75, 90, 120, 144, 240};
    size_t half = list->count / 2;
    gs_values drifts = {0};
    for (size_t i = 0; i + half <= list->count; i += half / 16 + 1)
        GS_PUSH(drifts, drift(&list->at[i], half, median));
    double period = (double)median + (double)usual_of(&drifts).median / (double)half;
    double digit = pow(10, floor(log10(period * 1.001)) - 1);
    double distance = fabs(remainder(period, digit));
    for (size_t i = 0; i < GS_COUNT(frame_rates); i++)
        distance = fmin(distance, fabs(period - GS_SECOND / frame_rates[i]));
    return distance < digit / 200;
}

static gs_host_state state_in_pauses(const beats *list, const gs_loop *loop, const gs_model *model)
{
    gs_spans pauses = {0};
    for (size_t i = 0; i < list->count; i += list->count / 128 + 1) {
        const beat *item = &list->at[i];
        GS_PUSH(pauses, (gs_span){item->start + item->work, item->start + item->period});
    }
    gs_host_state state = gs_host_state_find(model, loop->thread, pauses.at, pauses.count);
    free(pauses.at);
    return state;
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
        if (range->start >= middle->start && range->thread == loop->thread &&
            4 * (range->end - range->start) > middle->period && strstr(range->name, "DataLoader"))
            return true;
    }
    return false;
}

static bool judge(const beats *list, const gs_loop *loop, const gs_model *model)
{
    usual idle = USUAL(list, idle);
    if (idle.median < SHORTEST_PAUSE)
        return false;
    usual period = USUAL(list, period);
    usual work = USUAL(list, work);
    usual pause = USUAL(list, pause);
    if (20 * idle.median < period.median || period.median <= 0)
        return false;
    if (pause_gives_way(list, period, work, pause) ||
        pause_mirrors_work(list, period, work, pause) || keeps_to_clock(list, period, work, pause))
        return true;

    gs_host_state state = state_in_pauses(list, loop, model);
    if (state.running > state.asleep + state.unknown)
        return false;
    bool asleep = state.asleep > state.running + state.unknown;
    int64_t latency = period.median - idle.median;
    int64_t deadline = model->settings->deadline;
    if (deadline && latency < deadline &&
        (20 * period.median >= 19 * deadline || (asleep && idle.median >= latency)))
        return true;
    bool steady = 50 * period.spread <= period.median;
    bool on_request = 4 * period.spread >= period.median;
    /* With no thread state, the scatter of a timer's wake-ups has to stand for the sleep. */
    bool on_timer =
        period.median >= 2 * GS_MS && period.spread >= 2 * GS_US && pause.spread >= 2 * GS_US;
    if ((asleep || on_timer) && steady && period_was_chosen(list, period.median))
        return true;
    if (asleep && on_request && idle.median >= 4 * latency && idle.median >= GS_MS)
        return true;
    return idle.median >= 5 * GS_MS && idle.median >= (asleep ? 10 : 20) * latency &&
           (asleep || steady);
}

bool gs_loop_is_paced(const gs_loop *loop, const gs_model *model)
{
    beats list = collect_beats(loop, model);
    bool paced = list.count >= 3 && judge(&list, loop, model) && !feeds_on_loader(loop, model);
    free(list.at);
    return paced;
}
