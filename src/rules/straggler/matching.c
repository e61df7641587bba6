#include "rules/straggler/matching.h"

#include <stdlib.h>

static bool join(gs_match *match, gs_side side)
{
    if (match->count) {
        gs_side_align(&side, match->at);
        if (side.participant->collective && !gs_sides_end_together(match->at, &side))
            return false;
    }
    GS_PUSH(*match, side);
    return true;
}

/* Groups that the trace does not name share a key, so the matches of one key are tried in turn. */
static void add_side(gs_matches *matches, gs_map *numbers, gs_side side)
{
    for (uint64_t attempt = 0;; attempt++) {
        uint32_t number = gs_map_number(numbers, gs_hash_mix(side.barrier->key, attempt));
        if (number >= matches->count)
            GS_PUSH(*matches, (gs_match){0});
        if (join(&matches->at[number], side))
            return;
    }
}

gs_matches gs_matches_find(const gs_participants *participants, bool collective)
{
    gs_matches matches = {0};
    gs_map numbers = {0};
    GS_EACH(participant, *participants)
        GS_EACH(barrier, participant->barriers)
            if (participant->collective == collective && barrier->spans.count)
                add_side(&matches, &numbers, (gs_side){participant, barrier, 0});
    gs_map_free(&numbers);
    return matches;
}

void gs_matches_free(gs_matches *matches)
{
    GS_EACH(match, *matches)
        free(match->at);
    free(matches->at);
}
