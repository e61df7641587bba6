#include "findings/capture.h"

#include "findings/runs.h"
#include "findings/variety.h"
#include "model/host_state.h"
#include "model/place.h"
#include "model/thresholds.h"

#include <string.h>

/* CuPy raises an error where these libraries are called during a capture. */
static void find_refusals(const gs_search *search, gs_candidate *candidate)
{
    const gs_dag *dag = search->dag;
    gs_tally places = {0};
    GS_EACH_STEP(step, dag, candidate)
        if (gs_step_site(dag, step)->dialect == GS_DIALECT_CUPY && gs_step_task(dag, step) &&
            gs_call_has_topic(search->model, step->call, GS_TOPIC_MATH_LIBRARY))
            gs_tally_add(&places, gs_step_site(dag, step)->line_id, gs_step_index(dag, step), 1);
    GS_EACH(place, places.entries)
        gs_candidate_block(candidate, (gs_obstacle){"blocker.refuses", NULL, GS_APPLICABLE_NO,
                                                    place->first, place->count});
    gs_tally_free(&places);
}

/* A capture has to fork and join other streams, and an event in it no longer takes the time. */
static void find_complications(const gs_search *search, gs_candidate *candidate)
{
    const gs_dag *dag = search->dag;
    bool has_timers = gs_trace_has_timers(search->model->trace);
    uint32_t stream = GS_NONE;
    GS_EACH(index, candidate->steps) {
        const gs_step *step = *index == GS_NONE ? NULL : &dag->steps.at[*index];
        const gs_task *task = step ? gs_step_task(dag, step) : NULL;
        if (task && stream != GS_NONE && task->stream != stream)
            gs_candidate_doubt(candidate, "unknown.branches");
        if (step && has_timers && gs_step_api(dag, step)->class == GS_API_EVENT_RECORD)
            gs_candidate_doubt(candidate, "unknown.timers");
        stream = task ? task->stream : step ? stream : GS_NONE;
    }
}

static bool arguments_stay(const gs_dag *dag, const gs_candidate *candidate)
{
    bool stay = dag->model->trace->arguments != NULL;
    GS_EACH_STEP(step, dag, candidate)
        stay &= !(step->variation & GS_VARIES_ARGUMENTS);
    return stay;
}

/* A framework's arguments vary with its allocator, which a capture holds still. So they can show
 * that nothing changes, but not that something does. */
void gs_examine_capture(const gs_search *search, gs_candidate *candidate)
{
    const gs_dag *dag = search->dag;
    const gs_step *lead = gs_candidate_lead(candidate, dag);
    bool python = gs_step_is_python(dag, lead);
    gs_variety seen = {0};
    GS_EACH_STEP(step, dag, candidate)
        gs_variety_see(&seen, dag, step,
                       GS_VARIES_SIZE | GS_VARIES_PRESENCE | (python ? 0 : GS_VARIES_ARGUMENTS));
    candidate->grounds = "yes.same-launches";
    gs_variety_block(&seen, search, candidate, GS_APPLICABLE_NO, GS_APPLICABLE_NO);
    find_refusals(search, candidate);
    find_complications(search, candidate);
    if (gs_step_site(dag, lead)->dialect > GS_DIALECT_CUPY)
        gs_candidate_doubt(candidate, "unknown.no-graphs");
    if (python && !arguments_stay(dag, candidate))
        gs_candidate_doubt(candidate, "unknown.framework");
}

/* A line of the user's that runs the same few operators on many tensors, one by one. */
static void describe_tensor_loop(gs_finding *finding, const gs_search *search,
                                 const gs_candidate *candidate)
{
    const gs_dag *dag = search->dag;
    gs_tally lines = {0};
    gs_map kinds = {0};
    GS_EACH_STEP(step, dag, candidate) {
        const gs_site *site = gs_step_site(dag, step);
        if (site->dialect == GS_DIALECT_PYTORCH && site->place.line && !site->inner.file &&
            !site->in_module && !site->in_backward && gs_step_task(dag, step))
            gs_tally_add(&lines, site->line_id, gs_step_index(dag, step), 1);
    }
    gs_tally_entry top = gs_tally_finish(&lines);
    if (top.first == GS_NONE)
        return;
    const gs_site *site = gs_step_site(dag, &dag->steps.at[top.first]);
    GS_EACH_STEP(step, dag, candidate)
        if (gs_step_site(dag, step)->line_id == site->line_id && gs_step_task(dag, step))
            gs_map_number(&kinds, gs_hash_text(0, gs_step_site(dag, step)->via));
    int64_t each = top.count / (int64_t)dag->slice.iterations;
    if (kinds.count <= GS_SEVERAL && each >= GS_LONG_RUN * (int64_t)kinds.count) {
        gs_facts_place(&finding->facts, search->arena, "tensor_loop", &site->place);
        gs_facts_count(&finding->facts, search->arena, "tensor_launches", each);
    }
    gs_map_free(&kinds);
}

/* Workers get in each other's way where their launches meet. Python's also sleep for the GIL. */
static void describe_contention(gs_finding *finding, const gs_search *search,
                                const gs_candidate *candidate)
{
    const gs_dag *dag = search->dag;
    const gs_call *calls = search->model->trace->calls.at;
    int64_t launches = 0;
    int64_t met = 0;
    gs_host_state state = {0};
    GS_EACH_STEP(step, dag, candidate) {
        if (!gs_step_task(dag, step) || step->previous == GS_NONE)
            continue;
        const gs_call *call = &calls[step->call];
        gs_host_state gap = gs_host_state_during(&search->model->trace->threads.at[step->thread],
                                                 gs_model_gap(search->model, step->call));
        launches++;
        met += call[-1].thread != call->thread && call[-1].end > call->start;
        state.asleep += gap.asleep;
        state.running += gap.running;
    }
    gs_facts_count(&finding->facts, search->arena, "workers",
                   (int64_t)dag->slice.loop->workers.count);
    if (gs_step_is_python(dag, gs_candidate_lead(candidate, dag)) &&
        gs_exceeds(state.asleep, GS_MUCH, state.asleep + state.running))
        gs_facts_percent(&finding->facts, search->arena, "gil",
                         gs_share(state.asleep, state.asleep + state.running));
    else if (gs_exceeds(met, GS_MUCH, launches))
        gs_facts_percent(&finding->facts, search->arena, "contended", gs_share(met, launches));
}

void gs_capture_describe(gs_finding *finding, const gs_search *search,
                         const gs_candidate *candidate)
{
    const gs_dag *dag = search->dag;
    const gs_step *lead = gs_candidate_lead(candidate, dag);
    gs_runs_describe(finding, search, candidate);
    int64_t runs = gs_candidate_runs(candidate);
    bool legacy = false;

    GS_EACH_STEP(step, dag, candidate)
        legacy |= gs_step_task(dag, step) &&
                  dag->lanes.at[gs_step_task(dag, step)->stream].stream.kind == GS_STREAM_LEGACY;
    if (legacy)
        gs_facts_flag(&finding->facts, "legacy");
    int64_t stretches = runs / (int64_t)dag->slice.iterations;
    if (!gs_reaches(runs, GS_MOST, (int64_t)dag->slice.iterations))
        gs_facts_count(&finding->facts, search->arena, "spanning", (int64_t)gs_graph_length(dag));
    if (stretches > 1)
        gs_facts_count(&finding->facts, search->arena, "stretches", stretches);
    GS_EACH(obstacle, candidate->obstacles)
        gs_facts_flag(&finding->facts, strchr(obstacle->key, '.') + 1);
    describe_tensor_loop(finding, search, candidate);
    if (dag->slice.loop->workers.count > 1)
        describe_contention(finding, search, candidate);
    if (gs_call_has_topic(search->model, lead->call, GS_TOPIC_GENERATE))
        finding->fix.key = "launch-bound.generate.fix";
}
