/* One finding for each cause, however many processes have it. */
#include "findings/finding.h"
#include "job/merge.h"
#include "model/place.h"
#include "trace/api.h"

#include <assert.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    gs_finding finding; /* the quoted member's, else that of the one with most to gain */
    bool helps, quoted;
    bool waits;            /* its member waits for the straggler */
    const gs_member *last; /* the latest member that had it */
    int64_t count, affected;
    double lowest; /* of the speed-ups' lower ends */
    gs_values ranks;
} cause;

typedef struct {
    GS_LIST(cause) list;
    size_t of_workers; /* those that come first; only helpers have the rest */
    gs_map numbers;    /* by key_of */
    gs_map changes;    /* by change_of */
} causes;

/* With no figure, findings at one line differ by their kernel or by their cause, as those of
 * jitter do. A report of an earlier release has no fix_id to tell that by. */
static uint64_t key_of(const gs_finding *finding)
{
    uint64_t key = gs_hash_text(gs_hash_text(0, finding->rule), finding->call);
    key = gs_hash_text(key, gs_place_full_text(&finding->site.place).text);
    if (finding->speedup.known)
        return key;
    return gs_hash_text(gs_hash_text(key, finding->kernel),
                        finding->fix_id ? finding->fix_id : finding->title.text);
}

/* One change to a function covers several of its calls, and which of them stands out varies from
 * process to process. But each copy moves its own data, and each gap has its own host code: for
 * those, and where the function is not known, this is 0. */
static uint64_t change_of(const gs_finding *finding)
{
    const gs_place *place = &finding->site.place;
    if (!finding->speedup.known || finding->symptom || !finding->fix_id || !finding->api ||
        !place->function || gs_api_classify(finding->api).class == GS_API_COPY)
        return 0;
    uint64_t key = gs_hash_text(gs_hash_text(0, finding->fix_id), finding->kernel);
    return gs_hash_text(gs_hash_text(key, place->file), place->function);
}

static bool waits_for_straggler(const gs_merge *merge, const gs_member *member)
{
    bool waits = false;
    GS_EACH(process, member->analysis.processes)
        waits |= process->waiting > 0;
    return waits && merge->straggler && member != merge->quoted;
}

/* A waiting rank's gaps and slow iterations are the wait itself, and what a node's report says of
 * its ranks gives way to what the job says of all. */
static bool is_superseded(const gs_merge *merge, const gs_member *member, const gs_finding *finding)
{
    if (merge->own.findings.count && strcmp(finding->rule, merge->own.findings.at->rule) == 0)
        return true;
    return finding->symptom && waits_for_straggler(merge, member);
}

static bool speaks_better(const cause *known, const gs_finding *finding, bool helps, bool quoted)
{
    if (helps != known->helps)
        return helps;
    return quoted || (!known->quoted && finding->worth > known->finding.worth);
}

typedef struct {
    const gs_finding *finding;
    bool helps;
    uint64_t key;
    uint32_t cause; /* or GS_NONE */
} claim;

typedef GS_LIST(claim) claims;

static void add_finding(cause *known, const gs_merge *merge, const gs_member *member,
                        const gs_finding *finding, bool helps)
{
    bool quoted = member == merge->quoted;
    if (helps && !known->helps)
        known->count = known->affected = (int64_t)(known->ranks.count = 0);
    if (speaks_better(known, finding, helps, quoted)) {
        known->finding = *finding;
        known->helps = helps;
        known->quoted = quoted;
        known->waits = waits_for_straggler(merge, member);
    }
    if (helps != known->helps)
        return;
    known->count += finding->count;
    known->affected += finding->affected;
    if (finding->speedup.known && helps)
        known->lowest = fmin(known->lowest, finding->speedup.low);
    GS_EACH(rank, finding->ranks)
        GS_PUSH(known->ranks, *rank);
    if (!finding->ranks.count && member->analysis.processes.count == 1 && merge->members.count > 1)
        GS_PUSH(known->ranks, member->analysis.processes.at->rank);
}

static claims claims_of(const gs_merge *merge, const gs_member *member)
{
    const gs_findings *lists[] = {&member->analysis.findings, &member->analysis.no_gain};
    claims list = {0};
    gs_map taken = {0};
    for (size_t i = 0; i < GS_COUNT(lists); i++)
        GS_EACH(finding, *lists[i])
            if (!is_superseded(merge, member, finding))
                GS_PUSH(list, (claim){finding, i == 0, gs_merge_fresh_key(&taken, key_of(finding)),
                                      GS_NONE});
    gs_map_free(&taken);
    return list;
}

/* Two findings of one member stay two. */
static void join(claim *one, causes *all, const gs_member *member, uint32_t number)
{
    if (one->cause != GS_NONE || number >= all->list.count || all->list.at[number].last == member)
        return;
    one->cause = number;
    all->list.at[number].last = member;
}

static void add_member(causes *all, const gs_merge *merge, const gs_member *member)
{
    claims list = claims_of(merge, member);
    GS_EACH(one, list)
        join(one, all, member, gs_map_get(&all->numbers, one->key));
    GS_EACH(one, list) {
        uint64_t change = change_of(one->finding);
        if (change)
            join(one, all, member, gs_map_get(&all->changes, change));
        if (one->cause == GS_NONE) {
            one->cause = (uint32_t)all->list.count;
            GS_PUSH(all->list,
                    (cause){*one->finding, one->helps, member == merge->quoted,
                            waits_for_straggler(merge, member), member, .lowest = INFINITY});
        }
        gs_map_set(&all->numbers, one->key, one->cause);
        if (change && gs_map_get(&all->changes, change) == GS_NONE)
            gs_map_set(&all->changes, change, one->cause);
        if (!member->helper || one->cause >= all->of_workers)
            add_finding(&all->list.at[one->cause], merge, member, one->finding, one->helps);
    }
    free(list.at);
}

/* A helper adds nothing to what a working process has too. */
static causes gather(const gs_merge *merge)
{
    causes all = {0};
    GS_EACH(member, merge->members)
        if (!(*member)->helper)
            add_member(&all, merge, *member);
    all.of_workers = all.list.count;
    GS_EACH(member, merge->members)
        if ((*member)->helper)
            add_member(&all, merge, *member);
    gs_map_free(&all.numbers);
    gs_map_free(&all.changes);
    return all;
}

static int by_value(const void *a, const void *b)
{
    return GS_ORDER(*(const int64_t *)a, *(const int64_t *)b);
}

/* Those that are no helpers; or of those, the ones that keep step with others. */
static size_t count_workers(const gs_merge *merge, bool in_step)
{
    size_t count = 0;
    GS_EACH(member, merge->members)
        GS_EACH(process, (*member)->analysis.processes)
            count += !(*member)->helper && (!in_step || process->rank >= 0 || process->collectives);
    return count;
}

/* Ranks keep step, so a fix that some of them lack gains only what those others allow. */
static gs_finding conclude(cause *one, const gs_merge *merge)
{
    gs_finding finding = one->finding;
    GS_SORT(one->ranks, by_value);
    finding.ranks =
        (__typeof__(finding.ranks)){one->ranks.at, one->ranks.count, one->ranks.capacity};
    finding.count = one->count;
    /* What was never replayed, such as a first call, is told of one process, as start-up is. */
    if (one->helps || finding.saved || finding.speedup.before)
        finding.affected = one->affected;
    if (!one->quoted) {
        finding.instance = (gs_span){0, 0};
        finding.phase = -1;
    }
    if (!one->helps || !finding.speedup.known || merge->members.count == 1)
        return finding;
    finding.speedup.low = one->lowest;
    if (one->ranks.count < count_workers(merge, true)) {
        finding.speedup.ceiling = true;
        finding.speedup.low = 1;
        finding.worth = gs_min(finding.worth, gs_worth(finding.saved, true));
    }
    return finding;
}

static void drop_gain(gs_finding *finding)
{
    finding->then = (gs_phrase){0};
    finding->experiment = NULL;
    finding->speedup = (gs_speedup){0};
    finding->saved = finding->worth = 0;
    finding->before = finding->after = (gs_picture){0};
}

/* Says why a fix that helps one process does not help the job. */
static void excuse(gs_finding *finding, gs_merge *merge, const char *key)
{
    gs_arena *arena = &merge->own.arena;
    gs_facts facts = {0};
    if (merge->straggler)
        gs_facts_add(&facts, arena, "who", "%s",
                     gs_process_label(arena, merge->straggler->process));
    finding->why = (gs_phrase){.text = gs_merge_word(merge, key, facts)};
    drop_gain(finding);
}

static void cap(gs_finding *finding, const gs_speedup *most, int64_t saved)
{
    gs_speedup *speedup = &finding->speedup;
    if (!speedup->known || !most->known || finding->saved <= saved)
        return;
    finding->saved = saved;
    if (speedup->scope == most->scope && speedup->high > most->high) {
        speedup->ceiling = true;
        speedup->high = most->high;
        speedup->expected = fmin(speedup->expected, most->high);
        speedup->low = fmin(speedup->low, speedup->expected);
        speedup->after = gs_scale(speedup->before, 1 / speedup->expected);
        /* They show one process by itself. */
        finding->before = finding->after = (gs_picture){0};
    }
    finding->worth = gs_min(finding->worth, gs_worth(saved, speedup->ceiling));
}

/* Ranks on one GPU all need their turn on it, so a fix that leaves the GPU's work as it is gains
 * at most the time that it stands idle. Returns false where that is too little. */
static bool fits_shared_gpu(gs_finding *finding, const gs_merge *merge)
{
    if (!finding->speedup.known || finding->speedup.scope != GS_SCOPE_LOOP ||
        finding->shortens_gpu_work)
        return true;
    GS_EACH(participant, merge->participants) {
        if (participant->process == merge->quoted->analysis.processes.at &&
            participant->shares_gpu) {
            gs_speedup most = gs_participant_ceiling(participant, participant->room);
            cap(finding, &most, participant->room);
            return most.known;
        }
    }
    return true;
}

/* Each length is rounded to a nanosecond. */
static bool pictures_agree(const gs_finding *finding)
{
    double before = (double)finding->before.length;
    double after = (double)finding->after.length;
    return after < 1 || before < after ||
           (before + 1 >= finding->speedup.low * after &&
            before <= finding->speedup.high * (after + 1));
}

static void place(gs_merge *merge, cause *one)
{
    gs_analysis *result = &merge->result;
    gs_finding finding = conclude(one, merge);
    const char *obstacle = NULL;
    if (one->helps && one->waits)
        obstacle = "straggler.elsewhere";
    else if (one->helps && !fits_shared_gpu(&finding, merge))
        obstacle = "job.full-gpu";
    if (obstacle)
        excuse(&finding, merge, obstacle);
    if (obstacle || !one->helps) {
        GS_PUSH(result->no_gain, finding);
        return;
    }
    /* A fix of the straggler's alone gains less than its arriving with the others would. */
    if (merge->straggler && merge->members.count > 1 &&
        finding.ranks.count < count_workers(merge, false))
        cap(&finding, &merge->own.findings.at->speedup, merge->own.findings.at->saved - 1);
    assert(pictures_agree(&finding));
    GS_PUSH(result->findings, finding);
}

/* Whether the job waits for a helper is not known, so its own gain says nothing of the job's. What
 * would not help even the helper is of no interest. */
static void place_last(gs_merge *merge, cause *one)
{
    if (!one->helps) {
        free(one->ranks.at);
        return;
    }
    gs_arena *arena = &merge->own.arena;
    gs_finding finding = conclude(one, merge);
    gs_facts facts = {0};
    gs_facts_add(&facts, arena, "who", "%s",
                 gs_process_label(arena, one->last->analysis.processes.at));
    if (finding.why.text)
        gs_facts_add(&facts, arena, "why", "%s", finding.why.text);
    finding.why = (gs_phrase){.text = gs_merge_word(merge, "job.helper", facts)};
    drop_gain(&finding);
    GS_PUSH(merge->result.findings, finding);
}

/* The gain of all fixes together was replayed for one process, with its own findings. */
static void check_together(gs_merge *merge)
{
    gs_analysis *result = &merge->result;
    bool all_alike = !merge->own.findings.count;
    GS_EACH(participant, merge->participants)
        all_alike &= !participant->shares_gpu;
    GS_EACH(finding, result->findings)
        all_alike &= !finding->speedup.known || finding->ranks.count == count_workers(merge, false);
    if (!all_alike)
        result->together_shown = result->together_all = (gs_speedup){0};
}

static void add_straggler(gs_merge *merge, const gs_settings *settings)
{
    GS_EACH(own, merge->own.findings) {
        if (gs_finding_is_suppressed(settings, own->rule, &own->site)) {
            merge->result.suppressed++;
            continue;
        }
        gs_finding finding = *own;
        finding.worth = finding.saved; /* it was measured, though its fix is open */
        finding.ranks.at = gs_clone(own->ranks.at, own->ranks.count, sizeof *own->ranks.at);
        GS_PUSH(merge->result.findings, finding);
    }
}

void gs_merge_findings(gs_merge *merge, const gs_settings *settings)
{
    gs_analysis *result = &merge->result;
    result->findings = result->no_gain = (gs_findings){0};
    causes all = gather(merge);
    for (size_t i = 0; i < all.of_workers; i++)
        place(merge, &all.list.at[i]);
    add_straggler(merge, settings);
    if (merge->members.count > 1 || merge->own.findings.count) {
        gs_findings_sort(&result->findings);
        check_together(merge);
    }
    for (size_t i = all.of_workers; i < all.list.count; i++)
        place_last(merge, &all.list.at[i]);
    free(all.list.at);
}
