#include "report/wording.h"

#include "model/place.h"
#include "model/thresholds.h"

#include <inttypes.h>

/* Every program ends by freeing its memory and exiting. */
static bool is_brief_tear_down(const gs_analysis *analysis, const gs_phase_summary *phase)
{
    return phase == analysis->phases.at + analysis->phases.count - 1 &&
           phase->kind == GS_PHASE_ONCE &&
           (!phase->verdict.parts.count || phase->verdict.idle_share > GS_NEARLY_ALL) &&
           !gs_exceeds(phase->span.end - phase->span.start, GS_MUCH,
                       phase->span.end - analysis->window.start - analysis->verdict.startup);
}

/* With no main loop the verdict is for all, so a stretch with no GPU work adds nothing to it. */
bool gs_wording_has_phases(const gs_analysis *analysis)
{
    size_t working = 0;
    GS_EACH(phase, analysis->phases)
        working += phase->verdict.known && !is_brief_tear_down(analysis, phase) &&
                   (phase->verdict.parts.count || analysis->has_main_loop);
    return working > 1;
}

bool gs_wording_shows_phase(const gs_analysis *analysis, const gs_phase_summary *phase)
{
    bool matters = phase->verdict.known;
    GS_EACH(finding, analysis->findings)
        matters |= finding->phase == phase - analysis->phases.at;
    return matters;
}

const char *gs_wording_phase(gs_arena *arena, const gs_analysis *analysis,
                             const gs_phase_summary *phase)
{
    bool main = phase->loop == 0 && analysis->has_main_loop;
    const char *kind = phase->kind == GS_PHASE_STARTUP ? "Start-up" : "Work that runs once";
    if (phase->kind == GS_PHASE_LOOP)
        kind = main ? "The main loop" : "A loop";
    if (gs_place_known(&phase->place) && phase->kind != GS_PHASE_STARTUP)
        kind = gs_wording_join(arena, kind, " at ", gs_place_text(&phase->place).text);
    const char *text = gs_arena_print(arena, "%s, %s from %s", kind,
                                      gs_time_text(phase->span.end - phase->span.start).text,
                                      gs_time_text(phase->span.start).text);
    return gs_wording_join(arena, text, ". ", main ? NULL : phase->verdict.text.text);
}

const char *gs_wording_finding_phase(gs_arena *arena, const gs_analysis *analysis,
                                     const gs_finding *finding)
{
    if (finding->phase < 0 || !gs_wording_has_phases(analysis) ||
        (analysis->has_main_loop && analysis->phases.at[finding->phase].loop == 0))
        return NULL;
    return gs_arena_print(arena, "%" PRId64, finding->phase + 1);
}
