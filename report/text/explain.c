#include "report/text/explain.h"

#include "model/place.h"
#include "report/wording.h"

#include <inttypes.h>

#define NUMBER(screen, format, value) gs_arena_print(&(screen)->arena, format, value)

static const char *merits_text(gs_screen *screen, const gs_loop_evidence *evidence)
{
    const char *text = gs_wording_join(&screen->arena, evidence->marked ? "marked" : NULL, " ",
                                       evidence->on_beat     ? "on a beat"
                                       : evidence->real_time ? "real-time"
                                                             : NULL);
    text = gs_wording_join(&screen->arena, text, " ", evidence->launches ? NULL : "copies");
    return text ? text : "";
}

static void put_loops(gs_screen *screen, const gs_explanation *explanation)
{
    gs_screen_heading(screen, "Loops that were weighed");
    if (!explanation->loops.count) {
        gs_screen_paragraph(screen, GS_INK_PLAIN, GS_SCREEN_INDENT,
                            "No work repeats often enough.");
        return;
    }
    gs_text_table table = {.alignment = "lrrrrrrrlrl"};
    GS_SCREEN_CELLS(screen, &table, "at", "iterations", "time", "body", "waits", "even", "order",
                    "GPU", "", "score", "outcome");
    GS_EACH(loop, explanation->loops) {
        const gs_loop_evidence *evidence = &loop->evidence;
        const char *place = gs_place_known(&loop->place)
                                ? gs_arena_copy(&screen->arena, gs_place_text(&loop->place).text)
                                : NUMBER(screen, "thread %" PRId64, loop->thread);
        GS_SCREEN_CELLS(
            screen, &table, loop->name ? loop->name : place,
            gs_count_text(evidence->iterations).text, gs_time_text(evidence->time).text,
            NUMBER(screen, "%.2f", evidence->body), NUMBER(screen, "%.2f", evidence->waits),
            NUMBER(screen, "%.2f", evidence->even), NUMBER(screen, "%.2f", evidence->order),
            NUMBER(screen, "%.2f", evidence->gpu), merits_text(screen, evidence),
            NUMBER(screen, "%.4g", loop->score), loop->outcome);
    }
    gs_screen_table(screen, &table);
}

static void put_path(gs_screen *screen, const char *of, const gs_verdict *verdict)
{
    if (!verdict->path.count)
        return;
    double total = 0;
    GS_EACH(part, verdict->path)
        total += (double)part->ns;
    gs_text_table table = {.alignment = "lrr"};
    GS_SCREEN_CELLS(screen, &table, "part", "share", "time");
    GS_EACH(part, verdict->path)
        GS_SCREEN_CELLS(screen, &table, part->label,
                        gs_percent_text(total > 0 ? (double)part->ns / total : 0).text,
                        gs_time_text(part->ns).text);
    gs_screen_heading(screen, gs_arena_print(&screen->arena, "Critical path of %s, untraced (%s)",
                                             of, gs_verdict_name(verdict->kind)));
    gs_screen_table(screen, &table);
}

static void put_fixes(gs_screen *screen, const gs_explanation *explanation)
{
    gs_screen_heading(screen, "Fixes that were tried");
    if (!explanation->fixes.count) {
        gs_screen_paragraph(screen, GS_INK_PLAIN, GS_SCREEN_INDENT, "No rule had one to offer.");
        return;
    }
    gs_text_table table = {.alignment = "rrlllrl"};
    GS_SCREEN_CELLS(screen, &table, "phase", "round", "fix", "call", "at", "gain", "outcome");
    GS_EACH(fix, explanation->fixes)
        GS_SCREEN_CELLS(screen, &table, NUMBER(screen, "%" PRId64, fix->phase + 1),
                        NUMBER(screen, "%" PRId64, fix->round + 1), fix->fix_id, fix->call,
                        gs_place_text(&fix->place).text,
                        NUMBER(screen, "%sx", gs_wording_factor(fix->speedup).text), fix->outcome);
    gs_screen_table(screen, &table);
}

void gs_text_explain(gs_screen *screen, const gs_analysis *analysis)
{
    if (!analysis->explanation.known)
        return;
    put_loops(screen, &analysis->explanation);
    put_path(screen, analysis->has_main_loop ? "an iteration of the main loop" : "the whole time",
             &analysis->verdict);
    GS_EACH(phase, analysis->phases) {
        const char *format = phase->loop < 0 ? "phase " : "an iteration in phase ";
        if (phase->loop != 0 || !analysis->has_main_loop)
            put_path(
                screen,
                gs_arena_print(&screen->arena, "%s%td", format, phase - analysis->phases.at + 1),
                &phase->verdict);
    }
    put_fixes(screen, &analysis->explanation);
}
