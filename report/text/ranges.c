#include "report/text/ranges.h"

#include "util/units.h"

static const char *time_cell(gs_arena *arena, int64_t ns)
{
    return ns ? gs_arena_copy(arena, gs_time_text(ns).text) : "-";
}

static const char *rate_cell(gs_arena *arena, double rate)
{
    return rate > 0 ? gs_arena_copy(arena, gs_rate_text(rate).text) : "-";
}

void gs_text_ranges(gs_screen *screen, const gs_analysis *analysis)
{
    if (!analysis->ranges.count)
        return;
    gs_arena *arena = &screen->arena;
    gs_screen_heading(
        screen, gs_arena_print(arena, "Ranges, %s%s",
                               analysis->has_main_loop ? "for each iteration" : "in all",
                               analysis->processes.count > 1 ? ", in the verdict's process" : ""));
    gs_text_table table = {"lrrrrrr"};
    GS_SCREEN_CELLS(screen, &table, "range", "host", "GPU", "GPU idle", "launches", "syncs",
                    "copied");
    GS_EACH(range, analysis->ranges)
        GS_SCREEN_CELLS(screen, &table,
                        gs_arena_print(arena, "%s%s", range->depth > 1 ? "  " : "", range->name),
                        time_cell(arena, range->host), time_cell(arena, range->gpu),
                        time_cell(arena, range->idle), rate_cell(arena, range->launches),
                        rate_cell(arena, range->syncs),
                        range->copied ? gs_arena_copy(arena, gs_bytes_text(range->copied).text)
                                      : "-");
    gs_screen_table(screen, &table);
}
