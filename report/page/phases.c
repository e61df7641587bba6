#include "report/page/data.h"

#include "model/place.h"
#include "report/wording.h"

#define MAX_PHASES 2048

static void put_phase(gs_page_input *page, const gs_phase_summary *phase)
{
    static const char *const kinds[] = {
        [GS_PHASE_STARTUP] = "startup", [GS_PHASE_LOOP] = "loop", [GS_PHASE_ONCE] = "once"};
    const gs_analysis *analysis = page->analysis;
    gs_json *json = &page->json;
    bool main = phase->loop == 0 && analysis->has_main_loop;
    const gs_verdict *verdict =
        main && !phase->verdict.known ? &analysis->verdict : &phase->verdict;
    int64_t index = phase - analysis->phases.at;
    gs_json_begin(json, NULL);
    gs_json_integer(json, "number", index + 1);
    gs_json_text(json, "kind", kinds[phase->kind]);
    gs_json_bool(json, "main", main);
    gs_page_span(page, "span", phase->span);
    gs_page_text(page, "place",
                 phase->kind == GS_PHASE_STARTUP ? "" : gs_place_text(&phase->place).text);
    gs_json_text(json, "limit", verdict->known ? gs_verdict_name(verdict->kind) : NULL);
    gs_page_text(page, "verdict", verdict->known ? verdict->text.text : NULL);
    gs_json_begin_list(json, "findings");
    for (size_t i = 0; i < analysis->findings.count && i < GS_PAGE_FINDINGS; i++)
        if (analysis->findings.at[i].phase == index)
            gs_json_integer(json, NULL, (int64_t)i + 1);
    gs_json_end_list(json);
    gs_json_end(json);
}

/* Past the limit, only those with a verdict or a finding: they are few. */
void gs_page_phases(gs_page_input *page)
{
    const gs_analysis *analysis = page->analysis;
    gs_json_integer(&page->json, "phaseCount", (int64_t)analysis->phases.count);
    gs_json_begin_list(&page->json, "phases");
    GS_EACH(phase, analysis->phases)
        if (phase - analysis->phases.at < MAX_PHASES || gs_wording_shows_phase(analysis, phase))
            put_phase(page, phase);
    gs_json_end_list(&page->json);
}
