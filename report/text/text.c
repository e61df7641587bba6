#include "report/text/text.h"

#include "report/text/details.h"
#include "report/text/explain.h"
#include "report/text/ranges.h"
#include "report/wording.h"

#include <string.h>

#define PARTS_COLUMN 17
#define FIELD_COLUMN 9
#define LEAST_PART 0.005
#define SHOWN_NO_GAIN 3
#define SHOWN_FAILED_CALLS 5

static void put_summary(gs_screen *screen, const gs_analysis *analysis)
{
    gs_screen_paragraph(screen, GS_INK_STRONG, 0, gs_wording_verdict(&screen->arena, analysis));
    gs_screen_paragraph(screen, analysis->counts.lost > 0 ? GS_INK_WARNING : GS_INK_PLAIN, 0,
                        gs_wording_coverage(&screen->arena, analysis));
    const char *notes = NULL;
    GS_EACH(note, analysis->notes)
        notes = gs_wording_join(&screen->arena, notes, " ", note->text.text);
    if (notes)
        gs_screen_flow(screen, GS_INK_WARNING, 0, "Note:");
    gs_screen_paragraph(screen, GS_INK_PLAIN, strlen("Note: "), notes);
}

static double sum_of_parts(const gs_analysis *analysis)
{
    double total = 0;
    GS_EACH(part, analysis->verdict.parts)
        total += (double)part->ns;
    return total;
}

/* What follows "idle for" is the GPU's idle time by cause, not what the calls cost. A line ends
 * between parts, never inside one. */
static void put_parts(gs_screen *screen, const gs_analysis *analysis)
{
    if (analysis->verdict.parts.count == 0)
        return;
    gs_screen_newline(screen);
    gs_screen_flow(screen, GS_INK_STRONG, 0, gs_wording_scope(analysis));
    double least = LEAST_PART * sum_of_parts(analysis);
    size_t shown = 0, idle = 0;
    GS_EACH(part, analysis->verdict.parts) {
        bool busy = strcmp(part->cause, "busy") == 0;
        if (!busy && (double)part->ns < least)
            continue;
        bool in_use = busy || strcmp(part->cause, "missing") == 0 ||
                      strcmp(part->cause, "other-process") == 0;
        const char *lead = !in_use && idle++ == 0 ? "idle for: " : "";
        const char *text = gs_arena_print(&screen->arena, "%s%s %s", lead, part->label,
                                          gs_time_text(part->ns).text);
        if (shown++ == 0 ||
            screen->column + strlen(" | ") + gs_screen_width(text) > GS_SCREEN_WIDTH) {
            gs_screen_move(screen, PARTS_COLUMN);
        } else {
            gs_screen_flow(screen, GS_INK_FAINT, PARTS_COLUMN, " | ");
        }
        gs_screen_flow(screen, GS_INK_PLAIN, PARTS_COLUMN, text);
    }
    gs_screen_newline(screen);
}

static void put_title(gs_screen *screen, const gs_analysis *analysis, size_t index)
{
    const gs_finding *finding = &analysis->findings.at[index];
    gs_screen_flow(screen, GS_INK_STRONG, GS_SCREEN_INDENT,
                   gs_arena_print(&screen->arena, "%zu. %s", index + 1, gs_wording_title(finding)));
    const char *gain = gs_wording_gain(&screen->arena, analysis, finding);
    if (gain && gs_screen_width(gain) < GS_SCREEN_WIDTH) {
        size_t column = GS_SCREEN_WIDTH - gs_screen_width(gain);
        if (screen->column + 2 > column)
            gs_screen_newline(screen);
        gs_screen_move(screen, column);
        gs_screen_flow(screen, finding->speedup.known ? GS_INK_GAIN : GS_INK_PLAIN, 0, gain);
    }
    gs_screen_newline(screen);
}

static void put_finding(gs_screen *screen, const gs_analysis *analysis, size_t index)
{
    const gs_finding *finding = &analysis->findings.at[index];
    gs_screen_newline(screen);
    put_title(screen, analysis, index);
    gs_screen_field(screen, "at", FIELD_COLUMN, gs_wording_site(&screen->arena, finding));
    gs_screen_field(screen, "phase", FIELD_COLUMN,
                    gs_wording_finding_phase(&screen->arena, analysis, finding));
    gs_screen_field(screen, "ranks", FIELD_COLUMN,
                    gs_wording_ranks(&screen->arena, analysis, finding));
    gs_screen_field(screen, "why", FIELD_COLUMN, finding->why.text);
    gs_screen_field(screen, "fix", FIELD_COLUMN, finding->fix.text);
    gs_screen_field(screen, "apply", FIELD_COLUMN, gs_wording_applicable(&screen->arena, finding));
    gs_screen_field(screen, "then", FIELD_COLUMN, finding->then.text);
}

static void put_findings(gs_screen *screen, const gs_analysis *analysis, bool all)
{
    gs_arena *arena = &screen->arena;
    size_t shown = gs_text_shown(analysis->findings.count, GS_SHOWN_FINDINGS, all);
    for (size_t i = 0; i < shown; i++)
        put_finding(screen, analysis, i);

    const char *after = gs_wording_together(arena, analysis, shown);
    after = gs_wording_join(arena, after, " ",
                            gs_text_more(screen, analysis->findings.count - shown, "more finding"));
    after = gs_wording_join(arena, after, " ", gs_wording_suppressed(arena, analysis));
    after = gs_wording_join(arena, after, " ", gs_wording_rebuild(arena, analysis));
    if (after)
        gs_screen_newline(screen);
    gs_screen_paragraph(screen, GS_INK_PLAIN, 0, after);
}

/* Further lines hang, so that each entry can be told from the next. */
static void put_entry(gs_screen *screen, const char *text)
{
    gs_screen_move(screen, GS_SCREEN_INDENT);
    gs_screen_flow(screen, GS_INK_PLAIN, GS_SCREEN_INDENT + 2, text);
    gs_screen_newline(screen);
}

static void put_no_gain(gs_screen *screen, const gs_analysis *analysis, bool all)
{
    const gs_finding *told = all ? NULL : gs_wording_first_call(analysis);
    size_t count = analysis->no_gain.count - (told != NULL);
    size_t shown = gs_text_shown(count, SHOWN_NO_GAIN, all), left = shown;
    if (shown > 0)
        gs_screen_heading(screen, "Will not help");
    GS_EACH(finding, analysis->no_gain) {
        if (finding == told || left == 0)
            continue;
        put_entry(screen, gs_wording_join(&screen->arena, gs_wording_title(finding), ": ",
                                          finding->why.text));
        left--;
    }
    gs_screen_paragraph(screen, GS_INK_FAINT, GS_SCREEN_INDENT,
                        gs_text_more(screen, count - shown, "other"));
}

static void put_failed_calls(gs_screen *screen, const gs_analysis *analysis, bool all)
{
    size_t shown = gs_text_shown(analysis->failed_calls.count, SHOWN_FAILED_CALLS, all);
    if (shown > 0)
        gs_screen_heading(screen, "CUDA calls that failed");
    for (size_t i = 0; i < shown; i++)
        put_entry(screen, gs_wording_failed_call(&screen->arena, &analysis->failed_calls.at[i]));
    gs_screen_paragraph(screen, GS_INK_FAINT, GS_SCREEN_INDENT,
                        gs_text_more(screen, analysis->failed_calls.count - shown, "other"));
}

static void put_next_step(gs_screen *screen, const gs_analysis *analysis, bool all)
{
    if (analysis->findings.count == 0)
        return;
    gs_screen_newline(screen);
    size_t shown = gs_text_shown(analysis->findings.count, GS_SHOWN_FINDINGS, all);
    const char *offer = gs_wording_offer_trial(&screen->arena, analysis, shown);
    if (offer)
        gs_screen_paragraph(
            screen, GS_INK_PLAIN, 0,
            gs_wording_join(&screen->arena, offer, ": ", "gapscope try -- COMMAND"));
    gs_screen_paragraph(screen, GS_INK_PLAIN, 0, "See where the time goes: gapscope top TRACE");
    gs_screen_paragraph(screen, GS_INK_PLAIN, 0,
                        "Check your change with: gapscope diff BEFORE AFTER");
}

void gs_text_report(FILE *stream, const gs_analysis *analysis, bool all)
{
    gs_screen screen = gs_screen_open(stream);
    put_summary(&screen, analysis);
    put_parts(&screen, analysis);
    put_findings(&screen, analysis, all);
    gs_text_phases(&screen, analysis, all);
    put_no_gain(&screen, analysis, all);
    put_failed_calls(&screen, analysis, all);
    gs_text_ranges(&screen, analysis);
    gs_text_kernels(&screen, analysis, all);
    gs_text_loops(&screen, analysis, all);
    gs_text_devices(&screen, analysis, all);
    gs_text_processes(&screen, analysis, all);
    gs_text_iteration(&screen, analysis, all);
    gs_text_explain(&screen, analysis);
    put_next_step(&screen, analysis, all);
    gs_screen_close(&screen);
}
