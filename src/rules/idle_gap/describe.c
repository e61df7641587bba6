#include "rules/idle_gap/describe.h"

#include "findings/finding.h"
#include "model/host_state.h"
#include "model/order.h"

static void describe_thread(gs_finding *finding, gs_arena *arena, const gs_host_state *state)
{
    const char *name = gs_host_state_name(state);
    if (name) {
        gs_facts_add(&finding->facts, arena, "state", "%s", name);
        if (state->running < gs_max(state->asleep, state->not_scheduled))
            finding->fix.key = state->asleep > state->not_scheduled ? "idle-gap.asleep.fix"
                                                                    : "idle-gap.not-scheduled.fix";
    }
    if (state->function.function)
        gs_facts_add(&finding->facts, arena, "function", "%s", state->function.function);
}

static void describe_call_before(gs_finding *finding, gs_arena *arena, const gs_model *model,
                                 uint32_t call)
{
    gs_facts_add(&finding->facts, arena, "after_call", "%s", gs_call_name(model, call));
    gs_facts_place(&finding->facts, arena, "after_place", &gs_model_site(model, call)->place);
    bool hidden = model->order.waits[call].kind == GS_WAIT_HIDDEN;
    if (finding->count > 1 &&
        (hidden || gs_api_is_sync(gs_call_api(model->trace, &model->trace->calls.at[call])))) {
        gs_finding_also(finding, hidden ? "hidden-sync" : "explicit-sync");
        finding->title.key = "idle-gap.cycle.title";
        gs_finding_place(finding, arena, model, call);
    }
}

void gs_gaps_describe(gs_finding *finding, gs_arena *arena, const gs_model *model, uint32_t call,
                      const gs_spans *gaps)
{
    uint32_t before = gs_model_predecessor(model, call);
    finding->symptom = true;
    if (finding->count > 1)
        gs_facts_flag(&finding->facts, "repeated");
    gs_facts_add(&finding->facts, arena, "next_call", "%s", finding->call);
    gs_facts_place(&finding->facts, arena, "next_place", &finding->site.place);
    if (before != GS_NONE)
        describe_call_before(finding, arena, model, before);
    gs_host_state state =
        gs_host_state_find(&model->trace->threads.at[model->trace->calls.at[call].thread],
                           &model->sites, gaps->at, gaps->count);
    describe_thread(finding, arena, &state);
    if (gaps->count)
        finding->instance = gaps->at[gaps->count / 2];
}
