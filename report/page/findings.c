#include "report/page/data.h"

#include "model/place.h"
#include "report/events.h"
#include "report/page/excerpt.h"
#include "report/wording.h"
#include "util/text.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#define MAX_PICTURED_FINDINGS 6
#define MAX_BLOCKERS 8

static void put_bars(gs_page_input *page, const gs_picture *picture)
{
    gs_json *json = &page->json;
    gs_map numbers = {0};
    GS_LIST(const char *) labels = {0};
    gs_json_begin_list(json, "bars");
    GS_EACH(bar, picture->bars) {
        uint32_t label = gs_map_number(&numbers, gs_hash_text(0, bar->label));
        if (label == labels.count)
            GS_PUSH(labels, bar->label ? bar->label : "");
        const int64_t members[] = {bar->start, bar->end - bar->start, bar->kind, bar->lane, label,
                                   bar->blamed};
        gs_page_numbers(page, members, GS_COUNT(members));
    }
    gs_json_end_list(json);
    gs_json_begin_list(json, "labels");
    GS_EACH(label, labels)
        gs_page_text(page, NULL, *label);
    gs_json_end_list(json);
    gs_map_free(&numbers);
    free(labels.at);
}

static void put_threads(gs_page_input *page, const gs_picture *picture)
{
    gs_map seen = {0};
    gs_json_begin(&page->json, "threads");
    GS_EACH(bar, picture->bars) {
        bool on_host = bar->kind == GS_BAR_CALL || bar->kind == GS_BAR_WAIT;
        if (!page->model || !on_host || gs_map_get(&seen, (uint64_t)bar->lane) != GS_NONE)
            continue;
        gs_map_set(&seen, (uint64_t)bar->lane, 0);
        gs_json_text(&page->json, gs_arena_print(&page->arena, "%" PRId64, bar->lane),
                     gs_event_thread_number(&page->arena, page->model->trace, bar->lane));
    }
    gs_json_end(&page->json);
    gs_map_free(&seen);
}

static void put_picture(gs_page_input *page, const char *key, const gs_picture *picture,
                        bool wanted)
{
    gs_json *json = &page->json;
    if (!wanted || picture->bars.count == 0) {
        gs_json_null(json, key);
        return;
    }
    gs_json_begin(json, key);
    gs_json_integer(json, "length", picture->length);
    gs_json_integer(json, "drawn", picture->drawn);
    gs_page_kinds(page);
    put_bars(page, picture);
    put_threads(page, picture);
    gs_json_end(json);
}

static const char *missing_source_text(gs_arena *arena, const gs_place *place,
                                       gs_excerpt_outcome outcome)
{
    if (outcome == GS_EXCERPT_NO_LINE)
        return gs_arena_print(arena,
                              "%s has no line %" PRId64 ", so it is not the file that was run.",
                              place->file, place->line);
    return gs_arena_print(arena,
                          "No source file could be read at %s. To see the lines, make the page %s.",
                          place->file,
                          place->file[0] == '/' ? "on a machine that has it there"
                                                : "in the folder that this path starts from");
}

static void put_source(gs_page_input *page, const gs_place *place)
{
    const gs_analysis *analysis = page->analysis;
    gs_excerpt source;
    bool wanted = page->source && gs_place_has_line(place);
    gs_excerpt_outcome outcome =
        wanted ? gs_excerpt_read(&source, &page->arena, place) : GS_EXCERPT_NO_FILE;
    bool missing = wanted && outcome != GS_EXCERPT_READ;
    gs_page_text(page, "noSource",
                 missing ? missing_source_text(&page->arena, place, outcome) : NULL);
    if (outcome != GS_EXCERPT_READ) {
        gs_json_null(&page->json, "source");
        return;
    }
    gs_json_begin(&page->json, "source");
    gs_json_integer(&page->json, "first", source.first_line);
    gs_json_integer(&page->json, "line", place->line);
    gs_json_text(&page->json, "text", source.text);
    gs_json_bool(&page->json, "newer", analysis->wall_clock && source.modified > analysis->origin);
    gs_json_end(&page->json);
}

static void put_words(gs_page_input *page, const gs_finding *finding)
{
    gs_page_text(page, "rule", finding->rule);
    gs_page_text(page, "title", gs_wording_title(finding));
    gs_page_text(page, "site", gs_wording_site(&page->arena, finding));
    gs_page_text(page, "why", finding->why.text);
    gs_page_span(page, "instance", finding->instance);
}

static void put_trial(gs_page_input *page, const gs_trial_outcome *trial)
{
    if (trial->result == GS_TRIAL_NOT_TRIED && !trial->why) {
        gs_json_null(&page->json, "trial");
        return;
    }
    gs_json_begin(&page->json, "trial");
    gs_page_text(page, "result", gs_trial_result_name(trial->result));
    gs_page_text(page, "effect", gs_trial_effect_name(trial->effect));
    gs_page_text(page, "measured", gs_wording_measured(&page->arena, trial));
    gs_page_text(page, "range", gs_wording_measured_range(&page->arena, trial));
    gs_page_text(page, "told", gs_wording_trial_result(&page->arena, trial));
    gs_json_end(&page->json);
}

/* Grounds that only repeat the first blockers are left to the list of those. */
static void put_applicable(gs_page_input *page, const gs_finding *finding)
{
    gs_json *json = &page->json;
    if (!finding->grounds.text) {
        gs_json_null(json, "applicable");
        return;
    }
    const char *first = finding->blockers.count ? finding->blockers.at->why.text : NULL;
    bool repeats = first && gs_text_starts_with(finding->grounds.text, first);
    gs_json_begin(json, "applicable");
    gs_json_text(json, "answer", gs_applicable_name(finding->applicable));
    gs_page_text(page, "grounds", repeats ? NULL : finding->grounds.text);
    gs_json_integer(json, "blockerCount", (int64_t)finding->blockers.count);
    gs_json_begin_list(json, "blockers");
    for (size_t i = 0; i < finding->blockers.count && i < MAX_BLOCKERS; i++) {
        const gs_blocker *blocker = &finding->blockers.at[i];
        gs_json_begin(json, NULL);
        gs_page_text(page, "why", blocker->why.text ? blocker->why.text : blocker->call);
        gs_page_text(page, "place", gs_place_text(&blocker->site.place).text);
        gs_json_end(json);
    }
    gs_json_end_list(json);
    gs_json_end(json);
}

/* 0 where the pictures are not of a loop. */
static int64_t pictured_iterations(const gs_finding *finding)
{
    if (finding->speedup.scope == GS_SCOPE_WINDOW)
        return 0;
    return gs_max(1, llround(gs_share(finding->before.length, finding->speedup.before)));
}

static void put_finding(gs_page_input *page, const gs_finding *finding, bool pictured)
{
    const gs_analysis *analysis = page->analysis;
    gs_json_begin(&page->json, NULL);
    put_words(page, finding);
    gs_page_text(page, "fix", finding->fix.text);
    put_applicable(page, finding);
    gs_page_text(page, "then", finding->then.text);
    gs_page_text(page, "ranks", gs_wording_ranks(&page->arena, analysis, finding));
    gs_page_text(page, "phase", gs_wording_finding_phase(&page->arena, analysis, finding));
    gs_page_text(page, "gain", gs_wording_gain(&page->arena, analysis, finding));
    gs_json_bool(&page->json, "predicted", finding->speedup.known);
    gs_json_bool(&page->json, "ceiling", finding->speedup.ceiling);
    gs_json_bool(&page->json, "follows", finding->speedup.follows);
    gs_page_text(page, "experiment", finding->experiment);
    put_trial(page, &finding->trial);
    put_source(page, &finding->site.place);
    gs_json_integer(&page->json, "pictured", pictured_iterations(finding));
    put_picture(page, "before", &finding->before, pictured);
    put_picture(page, "after", &finding->after, pictured);
    gs_json_end(&page->json);
}

void gs_page_findings(gs_page_input *page)
{
    const gs_analysis *analysis = page->analysis;
    gs_arena *arena = &page->arena;
    gs_json_begin_list(&page->json, "findings");
    for (size_t i = 0; i < analysis->findings.count && i < GS_PAGE_FINDINGS; i++)
        put_finding(page, &analysis->findings.at[i], i < MAX_PICTURED_FINDINGS);
    gs_json_end_list(&page->json);

    gs_json_begin_list(&page->json, "noGain");
    for (size_t i = 0; i < analysis->no_gain.count && i < GS_PAGE_FINDINGS; i++) {
        gs_json_begin(&page->json, NULL);
        put_words(page, &analysis->no_gain.at[i]);
        gs_json_end(&page->json);
    }
    gs_json_end_list(&page->json);

    const char *remarks = gs_wording_together(arena, analysis, analysis->findings.count);
    if (analysis->findings.count > GS_PAGE_FINDINGS)
        remarks = gs_wording_join(arena, remarks, " ",
                                  "There are more findings: gapscope report --all shows them.");
    remarks = gs_wording_join(arena, remarks, " ", gs_wording_suppressed(arena, analysis));
    remarks = gs_wording_join(arena, remarks, " ", gs_wording_rebuild(arena, analysis));
    gs_page_text(page, "remarks", remarks);
}
