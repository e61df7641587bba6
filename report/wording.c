#include "report/wording.h"

#include "model/place.h"
#include "util/text.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

/* Runs of ranks beyond these are left to the JSON. */
#define MAX_RANK_RUNS 8

const char *gs_wording_join(gs_arena *arena, const char *left, const char *between,
                            const char *right)
{
    if (!left || !right)
        return gs_arena_copy(arena, left ? left : right);
    return gs_arena_print(arena, "%s%s%s", left, between, right);
}

const char *gs_wording_count(gs_arena *arena, int64_t count, const char *noun)
{
    return gs_arena_print(arena, "%s %s%s", gs_count_text(count).text, noun, count == 1 ? "" : "s");
}

static int decimals_for(double factor)
{
    return (factor < 1.5) + (factor < 20);
}

gs_label gs_wording_factor(double factor)
{
    gs_label label;
    snprintf(label.text, sizeof label.text, "%.*f", decimals_for(factor), factor);
    return label;
}

/* Rounded outwards, so that it never claims more precision than there is. */
const char *gs_wording_range(gs_arena *arena, const gs_speedup *speedup)
{
    int decimals = decimals_for(speedup->expected);
    double scale = pow(10, decimals);
    return gs_arena_print(arena, "%.*f to %.*f", decimals, floor(speedup->low * scale) / scale,
                          decimals, ceil(speedup->high * scale) / scale);
}

static const char *scope_text(const gs_analysis *analysis, const gs_speedup *speedup)
{
    if (speedup->scope == GS_SCOPE_OTHER_LOOP)
        return " in its loop";
    return speedup->scope == GS_SCOPE_WINDOW && analysis->has_main_loop ? " overall" : "";
}

static const char *speedup_text(gs_arena *arena, const gs_analysis *analysis,
                                const gs_speedup *speedup, const char *condition)
{
    const char *text =
        gs_arena_print(arena, "%s%sx faster%s", speedup->ceiling ? "up to " : "",
                       gs_wording_factor(speedup->expected).text, scope_text(analysis, speedup));
    if (!speedup->ceiling)
        text = gs_arena_print(arena, "%s (%s)", text, gs_wording_range(arena, speedup));
    return gs_wording_join(arena, text, " after ", condition);
}

/* Fixes for one loop, another and the rest of the window do not count on one another. */
static const char *earlier_fixes(gs_arena *arena, const gs_analysis *analysis,
                                 const gs_finding *finding)
{
    size_t count = 0, last = 0;
    GS_EACH(earlier, analysis->findings) {
        if (earlier == finding)
            break;
        if (earlier->speedup.known && earlier->speedup.scope == finding->speedup.scope &&
            (finding->speedup.scope != GS_SCOPE_OTHER_LOOP || earlier->phase == finding->phase)) {
            count++;
            last = (size_t)(earlier - analysis->findings.at) + 1;
        }
    }
    return count == 1 ? gs_arena_print(arena, "fix %zu", last) : "the fixes above";
}

const char *gs_wording_gain(gs_arena *arena, const gs_analysis *analysis, const gs_finding *finding)
{
    if (finding->speedup.known)
        return speedup_text(arena, analysis, &finding->speedup,
                            finding->speedup.follows ? earlier_fixes(arena, analysis, finding)
                                                     : NULL);
    if (finding->affected <= 0)
        return NULL;
    return gs_arena_print(arena, "affects %s", gs_time_text(finding->affected).text);
}

const char *gs_wording_together(gs_arena *arena, const gs_analysis *analysis, size_t shown)
{
    size_t fixes = 0;
    while (fixes < shown && analysis->findings.at[fixes].speedup.known)
        fixes++;
    const gs_speedup *together =
        fixes > GS_SHOWN_FINDINGS ? &analysis->together_all : &analysis->together_shown;
    if (fixes < 2 || !together->known)
        return NULL;
    return gs_arena_print(arena, "Fixes 1 %s %zu together: %s.", fixes == 2 ? "and" : "to", fixes,
                          speedup_text(arena, analysis, together, NULL));
}

const char *gs_wording_title(const gs_finding *finding)
{
    return finding->title.text ? finding->title.text : finding->rule;
}

const char *gs_wording_site(gs_arena *arena, const gs_finding *finding)
{
    const gs_site *site = &finding->site;
    if (!gs_place_known(&site->place))
        return NULL;
    const char *text = gs_arena_copy(arena, gs_place_full_text(&site->place).text);
    if (gs_place_has_line(&site->caller) || site->caller.function)
        text = gs_wording_join(arena, text, " <- ", gs_place_text(&site->caller).text);
    if (site->via && !strstr(gs_wording_title(finding), site->via))
        text = gs_wording_join(arena, text, ", through ", site->via);
    if (site->in_backward)
        text = gs_wording_join(arena, text, ", in ",
                               site->backward_step ? site->backward_step : "the backward pass");
    if (site->in_backward && gs_place_known(&site->forward))
        text = gs_wording_join(arena, text, " of ", gs_place_text(&site->forward).text);
    if (gs_place_known(&site->inner))
        text = gs_wording_join(arena, text, ", in ", gs_place_full_text(&site->inner).text);
    return text;
}

const char *gs_wording_applicable(gs_arena *arena, const gs_finding *finding)
{
    if (!finding->grounds.text)
        return NULL;
    /* A plain "no" would seem to deny the advice above it, which is how to lift the blockers. */
    const char *word = finding->applicable == GS_APPLICABLE_NO
                           ? "blocked"
                           : gs_applicable_name(finding->applicable);
    return gs_wording_join(arena, word, ": ", finding->grounds.text);
}

const char *gs_wording_ranks(gs_arena *arena, const gs_analysis *analysis,
                             const gs_finding *finding)
{
    const int64_t *ranks = finding->ranks.at;
    size_t count = finding->ranks.count;
    if (count == 0 || analysis->processes.count < 2)
        return NULL;
    if (count == analysis->processes.count)
        return gs_arena_print(arena, "all %zu", count);
    if (ranks[0] < 0)
        return gs_arena_print(arena, "%zu of %zu processes", count, analysis->processes.count);
    const char *text = NULL;
    size_t first = 0;
    for (int runs = 0; first < count && runs < MAX_RANK_RUNS; runs++) {
        size_t last = first;
        while (last + 1 < count && ranks[last + 1] == ranks[last] + 1)
            last++;
        text = gs_wording_join(arena, text, ", ", gs_arena_print(arena, "%" PRId64, ranks[first]));
        if (last > first)
            text = gs_arena_print(arena, "%s-%" PRId64, text, ranks[last]);
        first = last + 1;
    }
    return gs_arena_print(arena, "%s%s (%zu of %zu)", text, first < count ? ", ..." : "", count,
                          analysis->processes.count);
}

static bool is_own(const gs_analysis *analysis)
{
    return analysis->producer && strcmp(analysis->producer, PACKAGE_NAME) == 0;
}

const char *gs_wording_rebuild(gs_arena *arena, const gs_analysis *analysis)
{
    /* Other profilers store no lines, however the program was built. */
    if (!is_own(analysis))
        return NULL;
    GS_EACH(finding, analysis->findings) {
        const gs_place *place = &finding->site.place;
        if (place->module && !gs_place_has_line(place))
            return gs_arena_print(arena,
                                  "For file and line, rebuild %s with -g and do not strip it. "
                                  "Optimisation can stay on.",
                                  place->module);
    }
    return NULL;
}

static const char *tracing_sentence(gs_arena *arena, double share)
{
    if (share < 0)
        return gs_arena_print(arena, "Tracing made it about %s shorter.",
                              gs_percent_text(-share).text);
    if (share == 0)
        return NULL;
    return gs_arena_print(arena, "Tracing added %s%s.", share < 0.01 ? "" : "about ",
                          gs_percent_text(share).text);
}

/* Other profilers keep no count, and neither does a hole of unknown size. A note with no key, as
 * from a JSON report, could be about one. */
static bool is_whole(const gs_analysis *analysis)
{
    GS_EACH(note, analysis->notes)
        if (!note->text.key || gs_text_starts_with(note->text.key, "note.hole."))
            return false;
    GS_EACH(device, analysis->devices)
        if (device->account.by_cause[GS_IDLE_MISSING] > 0)
            return false;
    return is_own(analysis);
}

static const char *loss_sentence(gs_arena *arena, const gs_analysis *analysis)
{
    int64_t lost = analysis->counts.lost;
    if (lost > 0)
        return gs_arena_print(arena, "%s %s lost.", gs_wording_count(arena, lost, "record"),
                              lost == 1 ? "was" : "were");
    return is_whole(analysis) ? "No records were lost." : NULL;
}

const gs_finding *gs_wording_first_call(const gs_analysis *analysis)
{
    GS_EACH(finding, analysis->no_gain)
        if (strcmp(finding->rule, "first-use") == 0 && finding->call && finding->affected > 0 &&
            finding->affected <= analysis->verdict.startup)
            return finding;
    return NULL;
}

static const char *startup_sentence(gs_arena *arena, const gs_analysis *analysis)
{
    int64_t startup = analysis->verdict.startup;
    if (gs_wording_has_phases(analysis) && startup > 0) {
        const gs_phase_summary *phase = analysis->phases.at;
        startup = phase->kind == GS_PHASE_STARTUP ? phase->span.end - phase->span.start : 0;
    }
    if (startup <= 0)
        return NULL;
    const gs_finding *first = gs_wording_first_call(analysis);
    const char *part = first ? gs_arena_print(arena, ", %s of it in the first %s",
                                              gs_time_text(first->affected).text, first->call)
                             : "";
    return gs_arena_print(arena, "Start-up (%s%s) is left out.", gs_time_text(startup).text, part);
}

const char *gs_wording_verdict(gs_arena *arena, const gs_analysis *analysis)
{
    return gs_wording_join(arena, analysis->verdict.text.text, " ",
                           gs_wording_misses(arena, analysis));
}

int64_t gs_wording_idle(const int64_t *idle_by_cause)
{
    int64_t idle = 0;
    for (gs_idle_cause cause = 0; cause < GS_IDLE_CAUSE_COUNT; cause++)
        if (cause != GS_IDLE_STARTUP && cause != GS_IDLE_OTHER_PROCESS && cause != GS_IDLE_MISSING)
            idle += gs_max(idle_by_cause[cause], 0);
    return idle;
}

const char *gs_wording_summed(gs_arena *arena, const gs_analysis *analysis)
{
    if (analysis->processes.count < 2)
        return NULL;
    return gs_arena_print(arena, "summed over %s processes",
                          gs_count_text((int64_t)analysis->processes.count).text);
}

const char *gs_wording_coverage(gs_arena *arena, const gs_analysis *analysis)
{
    const gs_verdict *verdict = &analysis->verdict;
    const char *text = startup_sentence(arena, analysis);
    text = gs_wording_join(arena, text, " ", tracing_sentence(arena, verdict->tracing_added));
    text = gs_wording_join(arena, text, " ", loss_sentence(arena, analysis));
    if (analysis->counts.untimed > 0)
        text = gs_wording_join(
            arena, text, " ",
            gs_arena_print(arena, "%s had no usable times.",
                           gs_wording_count(arena, analysis->counts.untimed, "GPU operation")));
    return text;
}

const char *gs_wording_scope(const gs_analysis *analysis)
{
    return analysis->has_main_loop ? "Each iteration" : "The whole time";
}

const char *gs_wording_failed_call(gs_arena *arena, const gs_failed_call *call)
{
    const char *text = gs_arena_print(
        arena, "%s returned %s %s", call->call, call->error ? call->error : "error",
        gs_arena_print(arena, call->error ? "(%" PRId64 ")" : "%" PRId64, call->result));
    if (call->count > 1)
        text = gs_wording_join(arena, text, ", ", gs_wording_count(arena, call->count, "time"));
    if (gs_place_known(&call->place))
        text = gs_wording_join(arena, text, ", at ", gs_place_full_text(&call->place).text);
    return text;
}

const char *gs_wording_suppressed(gs_arena *arena, const gs_analysis *analysis)
{
    if (analysis->suppressed <= 0)
        return NULL;
    return gs_arena_print(arena, "The configuration suppresses %s.",
                          gs_wording_count(arena, analysis->suppressed, "finding"));
}
