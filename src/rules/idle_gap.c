/* idle-gap: the GPU had nothing queued while the host ran, slept or waited between two calls. */
#include "model/host_state.h"
#include "rules/finding.h"
#include "rules/rule.h"

#include <stdlib.h>

#define SHORTEST_GAP (10 * GS_US)
enum {
    LEAST_REPEATS = 5
};

static void overlap(gs_plan *plan, const gs_candidate *candidate)
{
    GS_EACH_STEP(step, plan, candidate)
        step->host = 0;
}

static void describe_thread(gs_finding *finding, const gs_search *search,
                            const gs_candidate *candidate)
{
    const gs_plan *plan = search->plan;
    uint32_t thread = gs_candidate_lead(candidate, plan)->thread;
    gs_spans gaps = {0};
    GS_EACH_STEP(step, plan, candidate)
        if (step->thread == thread)
            GS_PUSH(gaps, gs_model_gap(plan->model, step->call));
    gs_host_state state = gs_host_state_find(plan->model, thread, gaps.at, gaps.count);
    const char *name = gs_host_state_name(&state);
    if (name) {
        gs_facts_add(&finding->facts, search->arena, "state", "%s", name);
        if (state.running < gs_max(state.asleep, state.not_scheduled))
            finding->fix.key = state.asleep > state.not_scheduled ? "idle-gap.asleep.fix"
                                                                  : "idle-gap.not-scheduled.fix";
    }
    if (state.function.function)
        gs_facts_add(&finding->facts, search->arena, "function", "%s", state.function.function);
    finding->instance = gaps.at[gaps.count / 2];
    free(gaps.at);
}

static void describe(gs_finding *finding, const gs_search *search, const gs_candidate *candidate)
{
    const gs_plan *plan = search->plan;
    const gs_model *model = plan->model;
    const gs_step *lead = gs_candidate_lead(candidate, plan);
    uint32_t before = gs_model_predecessor(model, lead->call);
    int64_t idle = 0;
    GS_EACH_STEP(step, plan, candidate) {
        int64_t start = search->replay->steps[step - plan->steps.at].start;
        idle += gs_search_idle(search, (gs_span){start - step->host, start});
    }
    gs_facts_time(&finding->facts, search->arena, "idle", idle / (int64_t)plan->slice.iterations);
    gs_facts_add(&finding->facts, search->arena, "after_call", "%s", gs_call_name(model, before));
    gs_facts_place(&finding->facts, search->arena, "after_place",
                   &gs_model_site(model, before)->place);
    if (gs_trace_uses_managed_memory(model->trace))
        gs_facts_add(&finding->facts, search->arena, "managed", "%s", "");
    finding->count = (int64_t)((double)candidate->steps.count * plan->slice.weight + 0.5);
    describe_thread(finding, search, candidate);
}

static const gs_fix overlap_host_work = {.rule = "idle-gap",
                                         .wording = "idle-gap",
                                         .edit = overlap,
                                         .describe = describe,
                                         .yields = 1.0 / 3,
                                         .ceiling = true};

/* The two calls that a gap lies between, or 0 for one that is not the program's to fix. */
static uint64_t gap_key(const gs_plan *plan, const gs_step *step)
{
    const gs_model *model = plan->model;
    uint32_t before = gs_model_predecessor(model, step->call);
    if (step->host < SHORTEST_GAP || before == GS_NONE || !step->measured ||
        gs_spans_overlap(&model->first_use[step->thread], gs_model_gap(model, step->call)) >
            step->host / 2)
        return 0;
    uint64_t key =
        gs_hash_mix(gs_step_place_key(plan, step), gs_model_site(model, before)->line_id);
    return gs_hash_mix(key, model->trace->calls.at[before].api);
}

void gs_idle_gap_propose(gs_search *search)
{
    const gs_plan *plan = search->plan;
    const gs_model *model = plan->model;
    /* Beside a main loop, and before any GPU work, a single long gap is set-up or tear-down. */
    bool beside_loop = !plan->slice.loop && gs_model_main_loop(model);
    if (!search->busy.count)
        return;
    gs_span working = {search->busy.at[0].start, search->busy.at[search->busy.count - 1].start};
    gs_tally repeats = {0};
    GS_EACH(step, plan->steps)
        gs_tally_add(&repeats, gap_key(plan, step), 0, 1);
    for (uint32_t i = 0; i < plan->steps.count; i++) {
        const gs_step *step = &plan->steps.at[i];
        uint64_t key = gap_key(plan, step);
        int64_t start = search->replay->steps[i].start;
        if (key && (!beside_loop || gs_tally_add(&repeats, key, 0, 0)->total >= LEAST_REPEATS) &&
            (plan->slice.loop || (start > working.start && start < working.end)))
            gs_candidate_add(gs_search_candidate(search, &overlap_host_work, key), plan, i,
                             step->host);
    }
    gs_tally_free(&repeats);
}
