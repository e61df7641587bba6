/* repeated-setup: allocations, plans, handles, module loads and slow queries inside the loop. */
#include "model/order.h"
#include "model/replay/edits.h"
#include "rules/finding.h"
#include "rules/stalls.h"
#include "util/units.h"

#include <string.h>

/* Queries and pooled allocations are meant to be called often, and count only past this. */
#define SLOW_CALL (20 * GS_US)
enum {
    LEAST_REPEATS = 3
};

/* Calls that one change removes together. */
typedef enum {
    DEVICE_MEMORY,
    PINNED_MEMORY,
    LIBRARY_OBJECT,
    MODULE,
    HANDLE,
    QUERY,
    FAMILIES,
} family;

static family family_of(const gs_plan *plan, const gs_step *step)
{
    const gs_api *api = gs_step_api(plan, step);
    const gs_site *site = gs_step_site(plan, step);
    const gs_call *call = gs_step_call(plan, step);
    if (step->dropped || call->result != 0 ||
        (!plan->slice.loop && gs_model_is_first_use(plan->model, step->call)))
        return FAMILIES;
    if (api->class == GS_API_INQUIRY && !gs_step_is_setup(plan, step))
        return step->entry > SLOW_CALL ? QUERY : FAMILIES;
    if (!gs_step_is_setup(plan, step))
        return FAMILIES;
    if (site->dialect == GS_DIALECT_CUFFT || site->dialect == GS_DIALECT_CUBLAS)
        return LIBRARY_OBJECT;
    if (api->class == GS_API_MODULE)
        return MODULE;
    if (api->class == GS_API_HANDLE)
        return HANDLE;
    if (api->async && step->entry < SLOW_CALL)
        return FAMILIES;
    return api->pinned ? PINNED_MEMORY : DEVICE_MEMORY;
}

static bool in_one_library_call(const gs_plan *plan, const gs_step *step, uint32_t other)
{
    const gs_site *site = gs_step_site(plan, step);
    return other != GS_NONE && site->via && gs_step_site(plan, &plan->steps.at[other]) == site;
}

/* A library also works before its first CUDA call and after its last. That time cannot be told
 * from the user's own, but is unlikely to be much more than what it spends between its calls. */
static void drop_library_time(gs_plan *plan, gs_step *first)
{
    int64_t inside = 0;
    gs_step *last = first;
    while (in_one_library_call(plan, last, last->next)) {
        last = &plan->steps.at[last->next];
        inside += last->host;
    }
    int64_t outside = gs_scale(inside, gs_plan_choose(plan, 0.1, 0.5, 2));
    first->host -= gs_min(first->host, outside);
    if (last->next != GS_NONE)
        plan->steps.at[last->next].host -= gs_min(plan->steps.at[last->next].host, outside);
}

static void do_once(gs_plan *plan, const gs_candidate *candidate)
{
    /* With no loop to move them out of, the costliest takes the place of all. */
    const gs_step *kept = NULL;
    GS_EACH_STEP(step, plan, candidate)
        if (!plan->slice.loop && (!kept || gs_step_cost(step) > gs_step_cost(kept)))
            kept = step;
    GS_EACH_STEP(step, plan, candidate) {
        if (family_of(plan, step) == LIBRARY_OBJECT &&
            !in_one_library_call(plan, step, step->previous))
            drop_library_time(plan, step);
        if (in_one_library_call(plan, step, step->previous))
            step->host = 0;
        if (step != kept)
            gs_edit_drop(plan, step);
    }
}

static void describe(gs_finding *finding, const gs_search *search, const gs_candidate *candidate)
{
    const gs_plan *plan = search->plan;
    const gs_trace *trace = plan->model->trace;
    const gs_step *lead = gs_candidate_lead(candidate, plan);
    const gs_detail *detail = gs_call_detail(trace, gs_step_call(plan, lead));
    if (detail && detail->bytes > 0 && family_of(plan, lead) != LIBRARY_OBJECT)
        gs_facts_add(&finding->facts, search->arena, "bytes", "%s",
                     gs_bytes_text(detail->bytes).text);
    if (family_of(plan, lead) == DEVICE_MEMORY && gs_step_api(plan, lead)->async &&
        gs_step_site(plan, lead)->dialect == GS_DIALECT_CUDA)
        finding->fix.key = "repeated-setup.pool.fix";
    int64_t library_calls = 0;
    bool waited = false;
    GS_EACH_STEP(step, plan, candidate) {
        waited |= plan->model->waits[step->call].kind == GS_WAIT_HIDDEN;
        library_calls += gs_step_site(plan, step) == gs_step_site(plan, lead) &&
                         !in_one_library_call(plan, step, step->previous);
    }
    if (family_of(plan, lead) == LIBRARY_OBJECT)
        finding->count = (int64_t)((double)library_calls * plan->slice.weight + 0.5);
    if (!waited)
        return;
    gs_finding_also(finding, "hidden-sync");
    gs_facts_flag(&finding->facts, "waits");
    gs_stalls_describe(finding, search, candidate);
}

#define SETUP(name)                                                                                \
    {                                                                                              \
        .rule = "repeated-setup", .wording = "repeated-setup." name, .edit = do_once,              \
        .describe = describe, .suspect = true                                                      \
    }
#define WAITING_FREE(name)                                                                         \
    {                                                                                              \
        .rule = "hidden-sync", .also = "repeated-setup", .wording = "hidden-sync." name,           \
        .edit = do_once, .describe = describe                                                      \
    }

static const gs_fix hoist[FAMILIES] = {SETUP("memory"), SETUP("pinned"), SETUP("library"),
                                       SETUP("module"), SETUP("handle"), SETUP("query")};
static const gs_fix hoist_free[] = {WAITING_FREE("free"), WAITING_FREE("pinned-free")};

typedef struct {
    gs_tally places;
    gs_map loaders; /* the sites of library calls that load modules */
    int64_t waiting[FAMILIES], working[FAMILIES];
} survey;

/* A pipeline that runs once repeats itself on different lines. */
static uint64_t place_of(const gs_plan *plan, const gs_step *step)
{
    return plan->slice.loop ? gs_step_place_key(plan, step) : family_of(plan, step);
}

static survey take_survey(const gs_search *search)
{
    const gs_plan *plan = search->plan;
    survey s = {0};
    GS_EACH(step, plan->steps) {
        family kind = family_of(plan, step);
        if (kind == FAMILIES)
            continue;
        gs_tally_add(&s.places, place_of(plan, step), 0, 1);
        if (kind == MODULE && gs_step_site(plan, step)->via)
            gs_map_set(&s.loaders, (uintptr_t)gs_step_site(plan, step), 0);
        if (plan->model->waits[step->call].kind == GS_WAIT_HIDDEN)
            s.waiting[kind] +=
                gs_replay_wait(search->replay, plan, (uint32_t)(step - plan->steps.at));
        s.working[kind] += gs_max(0, gs_step_cost(step));
    }
    return s;
}

static bool undoes(const gs_plan *plan, const gs_step *step)
{
    const char *name = family_of(plan, step) == LIBRARY_OBJECT
                           ? gs_call_name(plan->model, step->call)
                           : gs_step_api(plan, step)->name;
    return strstr(name, "Destroy") || strstr(name, "Free") || strstr(name, "Unload") ||
           strstr(name, "Unregister");
}

/* The finding belongs at the line that waits, or else the one that creates. */
static int64_t blame(const gs_search *search, uint32_t index, bool for_waiting)
{
    const gs_step *step = &search->plan->steps.at[index];
    if (for_waiting)
        return gs_replay_wait(search->replay, search->plan, index);
    return undoes(search->plan, step) ? 0 : gs_max(0, gs_step_cost(step)) + 1;
}

/* Neither tearing down what was made elsewhere, nor a pool that grows now and then, is one. */
static bool is_habit(const gs_plan *plan, const gs_candidate *candidate)
{
    bool undone = false;
    GS_EACH_STEP(step, plan, candidate)
        undone |= undoes(plan, step);
    return gs_tally_top(&candidate->places).total > 0 &&
           (undone || gs_candidate_reach(candidate, plan) >= 0.5);
}

void gs_repeated_setup_propose(gs_search *search)
{
    const gs_plan *plan = search->plan;
    survey s = take_survey(search);
    int64_t least =
        plan->slice.loop ? gs_min(LEAST_REPEATS, (int64_t)plan->slice.iterations) : LEAST_REPEATS;
    /* With no loop, things that live at the same time all have to be made. Only device memory
     * costs much the same whatever its size, so that one allocation can serve for several. */
    bool reusable[FAMILIES] = {[DEVICE_MEMORY] = true, [QUERY] = true};
    for (uint32_t i = 0; i < plan->steps.count; i++) {
        const gs_step *step = &plan->steps.at[i];
        family kind = family_of(plan, step);
        if (kind == FAMILIES || gs_tally_total(&s.places, place_of(plan, step)) < least)
            continue;
        /* All that a library does round a module is one piece of set-up, such as a plan. */
        if (gs_map_get(&s.loaders, (uintptr_t)gs_step_site(plan, step)) != GS_NONE)
            kind = MODULE;
        reusable[kind] |= undoes(plan, step);
        if (!plan->slice.loop && !(reusable[kind] && gs_step_task_after(plan, step)))
            continue;
        bool for_waiting = kind < GS_COUNT(hoist_free) && 2 * s.waiting[kind] > s.working[kind];
        gs_candidate *candidate =
            gs_search_candidate(search, for_waiting ? &hoist_free[kind] : &hoist[kind], 0);
        int64_t blamed = blame(search, i, for_waiting);
        gs_candidate_add(candidate, plan, i, blamed);
        candidate->affected += search->replay->steps[i].end - search->replay->steps[i].start -
                               blamed +
                               (in_one_library_call(plan, step, step->previous) ? step->host : 0);
    }
    GS_EACH(candidate, search->candidates)
        if (candidate->fix->edit == do_once && !is_habit(plan, candidate))
            candidate->affected = 0;
    gs_tally_free(&s.places);
    gs_map_free(&s.loaders);
}
