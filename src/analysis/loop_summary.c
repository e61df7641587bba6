#include "analysis/loop_summary.h"

#include "analysis/endpoints.h"
#include "analysis/moments.h"
#include "analysis/requests.h"
#include "model/iteration.h"
#include "model/thresholds.h"
#include "rules/jitter/crowd.h"
#include "rules/jitter/evidence.h"
#include "rules/jitter/jitter.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static gs_values steady_values(const gs_loop *loop, size_t offset)
{
    size_t count = loop->iterations.count - loop->warm_up;
    gs_values values = {gs_alloc(count, sizeof(int64_t)), count, count};
    for (size_t i = 0; i < count; i++)
        values.at[i] =
            *(const int64_t *)((const char *)&loop->iterations.at[loop->warm_up + i] + offset);
    return values;
}

static gs_quantiles steady_quantiles(const gs_loop *loop, size_t offset)
{
    gs_values values = steady_values(loop, offset);
    gs_quantiles result = gs_quantiles_of(&values);
    free(values.at);
    return result;
}

static void add_pace(gs_loop_summary *summary, const gs_pacer *pacer)
{
    const gs_loop *loop = pacer->loop;
    gs_moments time = {0};
    gs_moments pace = {0};
    gs_values paces = {0};
    for (size_t i = loop->warm_up; i < loop->iterations.count; i++) {
        int64_t ns = gs_pacer_time(pacer, &loop->iterations.at[i]);
        GS_PUSH(paces, ns);
        gs_moments_add(&pace, ns);
        gs_moments_add(&time, gs_iteration_time(loop, &loop->iterations.at[i]));
    }
    summary->mean = llround(time.mean);
    summary->deviation = gs_moments_deviation(&time);
    summary->pace = gs_quantiles_of(&paces);
    summary->pace_deviation = gs_moments_deviation(&pace);
    free(paces.at);
}

static int64_t graph_time(const gs_model *model, const gs_loop *loop)
{
    int64_t total = 0;
    gs_indexes ops = gs_iteration_ops(model, loop, &loop->iterations.at[loop->typical]);
    GS_EACH(index, ops) {
        const gs_op *op = &model->trace->ops.at[*index];
        if (gs_op_shape(model->trace, op)->kind == GS_OP_GRAPH)
            total = gs_add(total, op->end - op->start);
    }
    free(ops.at);
    return total;
}

/* ProfilerStep#101 and its successors are the loop ProfilerStep. */
static const char *without_number(gs_arena *arena, const char *name)
{
    char *copy = gs_arena_copy(arena, name);
    size_t end = copy ? strlen(copy) : 0;
    size_t stem = end;
    while (stem && isdigit((unsigned char)copy[stem - 1]))
        stem--;
    if (stem > 1 && stem < end && strchr(" #_:=-", copy[stem - 1]))
        copy[stem - 1] = '\0';
    return copy;
}

static gs_loop_summary summarize(gs_arena *arena, const gs_model *model, const gs_loop *loop)
{
    uint32_t first_call = loop->iterations.at[loop->typical].first_call;
    gs_loop_summary summary = {.thread = model->trace->threads.at[loop->workers.at[0]].id,
                               .workers = (int64_t)loop->workers.count,
                               .pacing = loop->pacing,
                               .serves = loop->serves,
                               .processes = 1,
                               .name = without_number(arena, loop->name),
                               .place =
                                   gs_place_copy(arena, &gs_model_site(model, first_call)->place),
                               .paced = gs_loop_is_paced(loop),
                               .parent = loop->parent == GS_NONE ? -1 : (int64_t)loop->parent,
                               .iterations = (int64_t)loop->iterations.count,
                               .latency = steady_quantiles(loop, offsetof(gs_iteration, latency)),
                               .period = steady_quantiles(loop, offsetof(gs_iteration, period))};
    summary.time = gs_loop_is_paced(loop) ? summary.latency : summary.period;
    gs_values gpu_times = steady_values(loop, offsetof(gs_iteration, gpu_time));
    summary.gpu_time = gs_quantiles_of(&gpu_times).p50;
    free(gpu_times.at);
    summary.graph_time = graph_time(model, loop);
    return summary;
}

/* What the iterations of one endpoint are held against. */
typedef struct {
    int64_t median, limit;
    gs_profile profile;
} yardstick;

static yardstick *make_yardsticks(const gs_slow_loop *slow, const gs_endpoints *endpoints)
{
    yardstick *all = gs_alloc(endpoints->list.count, sizeof *all);
    for (size_t i = 0; i < endpoints->list.count; i++) {
        const gs_iteration *typical = &slow->loop->iterations.at[endpoints->list.at[i].typical];
        all[i].median = endpoints->list.count > 1 ? typical->latency : slow->median;
        all[i].limit = slow->deadline ? slow->deadline
                                      : gs_scale(all[i].median, slow->model->settings->slow_factor);
        gs_profile_start(&all[i].profile, slow->model, slow->loop, typical);
    }
    return all;
}

/* Counts the slow iterations, and returns the time that only the worst of them exceed. */
static int64_t count_slow(gs_loop_summary *summary, const gs_slow_loop *slow,
                          const gs_endpoints *endpoints, const yardstick *usual)
{
    const gs_loop *loop = slow->loop;
    gs_values times = {0};
    for (size_t i = loop->warm_up; i < loop->iterations.count; i++) {
        int64_t time = gs_slow_loop_time(slow, &loop->iterations.at[i]);
        if (time > usual[endpoints->of_iteration[i]].limit)
            GS_PUSH(times, time);
    }
    summary->slow_count = (int64_t)times.count;
    int64_t least = 0;
    if (times.count > GS_MOST_SLOW)
        least = gs_values_quantile(&times, 1 - gs_share(GS_MOST_SLOW, summary->slow_count), 0);
    free(times.at);
    return least;
}

/* With no typical iteration to go by, the cause is what takes most of the time. */
static gs_spike explain(yardstick *usual, gs_profile *alone, const gs_slow_loop *slow,
                        const gs_crowd *crowd, const gs_iteration *iteration)
{
    int64_t time = gs_slow_loop_time(slow, iteration);
    bool as_usual = slow->deadline && usual->median > slow->deadline &&
                    time <= gs_scale(usual->median, slow->model->settings->slow_factor);
    gs_profile *profile = as_usual ? alone : &usual->profile;
    gs_spike spike = gs_slow_loop_explain(slow, profile, iteration);
    spike.extra = gs_max(time - usual->median, 0);
    spike.usual = usual->median;
    spike.as_usual = as_usual;
    spike.opens_pass = slow->loop->workers.count == 1 && iteration > slow->loop->iterations.at &&
                       iteration[-1].start + iteration[-1].period < iteration->start;
    gs_crowd_blame(crowd, profile, &spike);
    return spike;
}

static void explain_slow(gs_loop_summary *summary, gs_slow_loop *slow,
                         const gs_endpoints *endpoints, gs_arena *arena)
{
    const gs_model *model = slow->model;
    const gs_loop *loop = slow->loop;
    yardstick *usual = make_yardsticks(slow, endpoints);
    int64_t least = count_slow(summary, slow, endpoints, usual);
    int64_t pid = gs_trace_meta_number(model->trace, "pid", 0);
    const char *host = gs_arena_copy(arena, gs_trace_meta(model->trace, "host"));
    summary->deadline_misses = slow->deadline ? summary->slow_count : 0;
    gs_crowd crowd = gs_crowd_of(model, loop, summary->crowding.known);
    gs_profile alone;
    gs_profile_start(&alone, model, loop, NULL);
    for (size_t i = loop->warm_up; i < loop->iterations.count; i++) {
        const gs_iteration *iteration = &loop->iterations.at[i];
        yardstick *own = &usual[endpoints->of_iteration[i]];
        int64_t time = gs_slow_loop_time(slow, iteration);
        if (time <= gs_max(own->limit, least))
            continue;
        gs_spike spike = explain(own, &alone, slow, &crowd, iteration);
        GS_PUSH(slow->spikes, spike);
        GS_PUSH(summary->slow,
                (gs_slow_iteration){
                    (int64_t)i, iteration->start, time, spike.extra,
                    gs_spike_cause_name(spike.cause), gs_spike_evidence(arena, model, &spike),
                    gs_place_copy(arena, &gs_spent_site(model, &spike.line.now)->place), pid,
                    model->trace->threads.at[gs_iteration_thread(model->trace, iteration)].id, host,
                    (int64_t)endpoints->list.at[own - usual].typical, false});
    }
    for (size_t i = 0; i < endpoints->list.count; i++)
        gs_profile_free(&usual[i].profile);
    free(usual);
    gs_profile_free(&alone);
    gs_crowd_free(&crowd);
    summary->spike_period = gs_slow_loop_period(slow);
}

static bool takes_deadline(const gs_model *model, const gs_loop *loop)
{
    return model->loops.has_main ? loop == model->loops.list.at : loop->parent == GS_NONE;
}

/* Another thread's loop that keeps no pace may be meant to run now and then. */
static bool is_judged(const gs_model *model, const gs_loop *loop)
{
    if (takes_deadline(model, loop))
        return model->loops.has_main || model->settings->deadline ||
               loop->iterations.count >= GS_STEADY_BEAT;
    return !model->settings->deadline &&
           (loop->parent == 0 ||
            (gs_loop_is_paced(loop) && !gs_model_is_frameworks_loop(model, loop)));
}

gs_findings gs_loops_summarize(gs_analysis *analysis, const gs_model *model)
{
    gs_findings findings = {0};
    gs_reported reported = {0};
    GS_EACH(loop, model->loops.list) {
        gs_loop_summary summary = summarize(&analysis->arena, model, loop);
        gs_slow_loop slow = {.model = model,
                             .loop = loop,
                             .pacer = gs_pacer_of(model, loop),
                             .deadline =
                                 takes_deadline(model, loop) ? model->settings->deadline : 0};
        add_pace(&summary, &slow.pacer);
        slow.median = slow.deadline ? summary.pace.p50 : summary.time.p50;
        gs_endpoints endpoints = gs_endpoints_find(model, loop);
        if (loop->serves || (summary.paced && loop == gs_model_main_loop(model)))
            gs_endpoints_list_requests(&summary, &endpoints, model, loop, &analysis->arena);
        if (loop->serves)
            gs_requests_summarize(&summary);
        explain_slow(&summary, &slow, &endpoints, &analysis->arena);
        gs_endpoints_free(&endpoints);
        if (is_judged(model, loop))
            gs_jitter_findings_add(&findings, &analysis->arena, &slow, &reported);
        GS_PUSH(analysis->loops, summary);
        free(slow.spikes.at);
    }
    free(reported.spans.at);
    return findings;
}
