#include "findings/finding.h"

#include "model/place.h"
#include "model/thresholds.h"
#include "util/text.h"
#include "util/units.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

void gs_facts_add(gs_facts *facts, gs_arena *arena, const char *name, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    GS_PUSH(*facts, (gs_fact){name, gs_arena_vprint(arena, format, args)});
    va_end(args);
}

void gs_facts_flag(gs_facts *facts, const char *name)
{
    GS_PUSH(*facts, (gs_fact){name, ""});
}

void gs_facts_time(gs_facts *facts, gs_arena *arena, const char *name, int64_t ns)
{
    gs_facts_add(facts, arena, name, "%s", gs_time_text(ns).text);
}

void gs_facts_count(gs_facts *facts, gs_arena *arena, const char *name, int64_t count)
{
    gs_facts_add(facts, arena, name, "%s", gs_count_text(count).text);
}

void gs_facts_percent(gs_facts *facts, gs_arena *arena, const char *name, double share)
{
    gs_facts_add(facts, arena, name, "%s", gs_percent_text(share).text);
}

void gs_facts_thread(gs_facts *facts, gs_arena *arena, const char *name, const gs_thread *thread)
{
    if (*thread->name)
        gs_facts_add(facts, arena, name, "%lld (%s)", (long long)thread->id, thread->name);
    else
        gs_facts_add(facts, arena, name, "%lld", (long long)thread->id);
}

void gs_facts_place(gs_facts *facts, gs_arena *arena, const char *name, const gs_place *place)
{
    if (gs_place_known(place))
        gs_facts_add(facts, arena, name, "%s", gs_place_text(place).text);
}

gs_place gs_place_copy(gs_arena *arena, const gs_place *place)
{
    return (gs_place){gs_arena_copy(arena, place->file), place->line,
                      gs_arena_copy(arena, place->function), gs_arena_copy(arena, place->module),
                      place->offset};
}

gs_site gs_site_copy(gs_arena *arena, const gs_site *site)
{
    gs_site copy = *site;
    copy.place = gs_place_copy(arena, &site->place);
    copy.caller = gs_place_copy(arena, &site->caller);
    copy.inner = gs_place_copy(arena, &site->inner);
    copy.via = gs_arena_copy(arena, site->via);
    copy.backward_step = gs_arena_copy(arena, site->backward_step);
    copy.forward = gs_place_copy(arena, &site->forward);
    return copy;
}

void gs_finding_place(gs_finding *finding, gs_arena *arena, const gs_model *model, uint32_t index)
{
    const gs_call *call = &model->trace->calls.at[index];
    finding->call = gs_arena_copy(arena, gs_call_name(model, index));
    finding->api = gs_arena_copy(arena, gs_call_api(model->trace, call)->name);
    finding->site = gs_site_copy(arena, gs_model_site(model, index));
    finding->instance = (gs_span){call->start, call->end};
}

void gs_finding_word(gs_finding *finding, gs_arena *arena, const char *prefix, bool helps)
{
    finding->title.key = gs_arena_print(arena, "%s.%s", prefix, helps ? "title" : "idea");
    finding->why.key = gs_arena_print(arena, "%s.%s", prefix, helps ? "why" : "futile");
    finding->fix.key = gs_arena_print(arena, "%s.fix", prefix);
}

void gs_finding_also(gs_finding *finding, const char *rule)
{
    if (!rule || strcmp(rule, finding->rule) == 0)
        return;
    GS_EACH(listed, finding->also)
        if (strcmp(*listed, rule) == 0)
            return;
    GS_PUSH(finding->also, rule);
}

static bool matches(const char *pattern, const char *text)
{
    return !pattern || fnmatch(pattern, text ? text : "", 0) == 0;
}

bool gs_finding_is_suppressed(const gs_settings *settings, const char *rule, const gs_site *site)
{
    GS_EACH(suppression, settings->suppressions)
        if (matches(suppression->rule, rule) &&
            matches(suppression->function, site->place.function))
            return true;
    return false;
}

int64_t gs_worth(int64_t saved, bool ceiling)
{
    return ceiling ? saved / GS_SEVERAL : saved;
}

void gs_findings_weigh(gs_findings *findings)
{
    GS_EACH(finding, *findings) {
        finding->worth = gs_worth(finding->saved, finding->speedup.ceiling);
        for (const gs_finding *earlier = finding;
             finding->speedup.follows && earlier > findings->at;) {
            earlier--;
            if (earlier->speedup.known && earlier->speedup.scope == finding->speedup.scope) {
                finding->worth = gs_min(finding->worth, earlier->worth - 1);
                break;
            }
        }
    }
}

static int by_worth(const void *left, const void *right)
{
    const gs_finding *a = left;
    const gs_finding *b = right;
    if (a->speedup.known != b->speedup.known)
        return GS_ORDER(b->speedup.known, a->speedup.known);
    if (a->speedup.known && a->worth != b->worth)
        return GS_ORDER(b->worth, a->worth);
    if (a->affected != b->affected)
        return GS_ORDER(b->affected, a->affected);
    int order = strcmp(a->rule, b->rule);
    return order ? order : GS_ORDER(a->instance.start, b->instance.start);
}

void gs_findings_sort(gs_findings *findings)
{
    GS_SORT(*findings, by_worth);
}

/* Other blockers are no obstacle from outside: a graph's arguments are patched, a free keeps a wait
 * that is needed, and a package's line is like any other. */
static bool stops_experiment(const gs_phrase *reason)
{
    return reason->key &&
           gs_text_matches("blocker.orders-streams blocker.mapped blocker.managed blocker.system "
                           "blocker.fresh-buffers blocker.all-live unknown.connections",
                           reason->key);
}

gs_experiment_kind gs_finding_experiment(const gs_finding *finding)
{
    bool stopped = stops_experiment(&finding->grounds);
    GS_EACH(blocker, finding->blockers)
        stopped |= stops_experiment(&blocker->why);
    return stopped ? GS_EXPERIMENT_KINDS : gs_experiment_of_fix(finding->fix_id, NULL);
}

void gs_finding_free(gs_finding *finding)
{
    free(finding->also.at);
    free(finding->conditions.at);
    free(finding->blockers.at);
    free(finding->facts.at);
    free(finding->before.bars.at);
    free(finding->after.bars.at);
    free(finding->ranks.at);
    free(finding->calls.at);
}

void gs_findings_free(gs_findings *findings)
{
    GS_EACH(finding, *findings)
        gs_finding_free(finding);
    free(findings->at);
}
