#include "analysis/ranges.h"

#include "breakdown/breakdown.h"
#include "breakdown/listing.h"
#include "model/loops/annotated.h"

enum {
    MOST_RANGES = 8
};

static gs_range_summary summarize(gs_arena *arena, const gs_listed_row *row, int64_t iterations)
{
    const int64_t *sums = iterations ? row->amounts.loop : row->amounts.all;
    int64_t parts = gs_max(iterations, 1);
    return (gs_range_summary){gs_arena_copy(arena, row->label.name),
                              gs_row_kind_name(row->label.kind),
                              row->depth,
                              sums[GS_AMOUNT_HOST] / parts,
                              sums[GS_AMOUNT_GPU] / parts,
                              sums[GS_AMOUNT_IDLE] / parts,
                              gs_share(sums[GS_AMOUNT_LAUNCHES], parts),
                              gs_share(sums[GS_AMOUNT_SYNCS], parts),
                              sums[GS_AMOUNT_COPIED] / parts};
}

static gs_listing list_levels(const gs_breakdown *breakdown, int64_t depth)
{
    return gs_listing_make(breakdown, (gs_listing_options){.sort = GS_SORT_TIME,
                                                           .loop_only = true,
                                                           .depth = depth,
                                                           .limit = MOST_RANGES});
}

/* The program's own. */
static size_t count_ranges(const gs_listing *listing)
{
    size_t count = 0;
    GS_EACH(entry, listing->entries)
        count += entry->label.kind == GS_ROW_RANGE && !gs_range_is_from_library(entry->label.name);
    return count;
}

/* A range round everything, such as the step, says little until it is opened. */
void gs_ranges_list(gs_analysis *analysis, const gs_model *model)
{
    if (!model->trace->ranges.count)
        return;
    gs_breakdown breakdown = gs_breakdown_take(model, &(gs_breakdown_request){GS_BY_RANGE});
    gs_listing listing = list_levels(&breakdown, 1);
    size_t count = count_ranges(&listing);
    if (count == 1) {
        gs_listing_free(&listing);
        listing = list_levels(&breakdown, 2);
    }
    GS_EACH(entry, listing.entries)
        if (count && entry->depth &&
            (entry->label.kind < GS_ROW_REST || entry->amounts.all[GS_AMOUNT_HOST]))
            GS_PUSH(analysis->ranges, summarize(&analysis->arena, entry, breakdown.iterations));
    gs_listing_free(&listing);
    gs_breakdown_free(&breakdown);
}
