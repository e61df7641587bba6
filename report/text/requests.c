#include "report/text/requests.h"

#include "model/place.h"
#include "report/text/details.h"
#include "report/wording.h"

#include <stdlib.h>

#define SHOWN_ENDPOINTS 5
#define SHOWN_REQUESTS 3
#define MOST_REQUESTS 50

static void put_endpoints(gs_screen *screen, const gs_loop_summary *loop, bool all)
{
    size_t count = loop->endpoints.count;
    size_t shown = gs_text_shown(count, SHOWN_ENDPOINTS, all);
    gs_text_table table = {.alignment = "lrrrr"};
    GS_SCREEN_CELLS(screen, &table, "kind, by its first launch", "requests", "p50", "p99", "max");
    for (const gs_endpoint_summary *each = loop->endpoints.at; each < loop->endpoints.at + shown;
         each++)
        GS_SCREEN_CELLS(screen, &table, each->name, gs_count_text(each->requests).text,
                        gs_time_text(each->latency.p50).text, gs_time_text(each->latency.p99).text,
                        gs_time_text(each->latency.max).text);
    gs_screen_newline(screen);
    gs_screen_table(screen, &table);
    gs_screen_paragraph(screen, GS_INK_FAINT, GS_SCREEN_INDENT,
                        gs_text_more(screen, count - shown, "other"));
}

static void put_slow(gs_screen *screen, const gs_analysis *analysis, const gs_loop_summary *loop,
                     bool all)
{
    gs_arena *arena = &screen->arena;
    gs_slow_iterations worst = gs_slow_worst(&loop->slow, all ? MOST_REQUESTS : SHOWN_REQUESTS);
    GS_EACH(slow, worst) {
        gs_screen_field(screen, slow == worst.at ? "worst" : "next", GS_LOOP_COLUMN,
                        gs_wording_slow_one(arena, analysis, loop, slow));
        const char *place = gs_place_known(&slow->place)
                                ? gs_arena_print(arena, "at %s", gs_place_text(&slow->place).text)
                                : NULL;
        gs_screen_paragraph(screen, GS_INK_PLAIN, GS_LOOP_COLUMN,
                            gs_wording_join(arena, place, ": ", slow->evidence));
    }
    if (worst.count < loop->slow.count)
        gs_screen_paragraph(screen, GS_INK_FAINT, GS_SCREEN_INDENT,
                            all ? "--format json lists the others." : "--all shows more.");
    free(worst.at);
}

void gs_text_requests(gs_screen *screen, const gs_analysis *analysis, const gs_loop_summary *loop,
                      bool all)
{
    gs_arena *arena = &screen->arena;
    gs_screen_field(screen, "overlap", GS_LOOP_COLUMN, gs_wording_crowding(arena, loop));
    gs_screen_field(screen, "workers", GS_LOOP_COLUMN, gs_wording_slow_process(arena, loop));
    gs_screen_field(screen, "slow", GS_LOOP_COLUMN, gs_wording_slow(arena, analysis, loop));
    put_slow(screen, analysis, loop, all);
    if (loop->endpoints.count > 1)
        put_endpoints(screen, loop, all);
}
