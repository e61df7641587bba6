#include "rules/straggler/groups.h"

#include "model/thresholds.h"

#include <stdlib.h>

static int64_t worst_lateness(const gs_comparison *comparison)
{
    return comparison->longest ? gs_comparison_latest(comparison)->lateness : 0;
}

static int by_lateness(const void *a, const void *b)
{
    const gs_comparison *left = a;
    const gs_comparison *right = b;
    int order = GS_ORDER(worst_lateness(right), worst_lateness(left));
    return order ? order : GS_ORDER(left->longest->key, right->longest->key);
}

/* One for each barrier at which `fewest` or more do meet, with the most lateness first. */
static gs_groups compare_barriers(const gs_participants *participants, bool collective,
                                  size_t fewest)
{
    gs_matches matches = gs_matches_find(participants, collective);
    gs_groups parts = {0};
    GS_EACH(match, matches) {
        if (match->count < fewest)
            continue;
        gs_comparison part = gs_match_compare(match);
        if (part.longest)
            GS_PUSH(parts, part);
        else
            free(part.arrivals.at);
    }
    gs_matches_free(&matches);
    GS_SORT(parts, by_lateness);
    return parts;
}

static uint64_t members_key(const gs_comparison *comparison, const gs_participants *participants)
{
    uint64_t key = 0;
    GS_EACH(one, comparison->arrivals)
        key = gs_hash_mix(key, (uint64_t)(one->participant - participants->at) + 1);
    return key;
}

static void add_up(gs_comparison *sum, const gs_comparison *part)
{
    sum->count += part->count;
    for (size_t i = 0; i < sum->arrivals.count && i < part->arrivals.count; i++) {
        sum->arrivals.at[i].last_count += part->arrivals.at[i].last_count;
        sum->arrivals.at[i].lateness += part->arrivals.at[i].lateness;
        sum->arrivals.at[i].margin += part->arrivals.at[i].margin;
        sum->arrivals.at[i].waiting += part->arrivals.at[i].waiting;
    }
}

static gs_groups compare_collectives(const gs_participants *participants)
{
    gs_groups parts = compare_barriers(participants, true, 2);
    gs_groups groups = {0};
    gs_map numbers = {0};
    GS_EACH(part, parts) {
        uint32_t number = gs_map_number(&numbers, members_key(part, participants));
        if (number < groups.count) {
            add_up(&groups.at[number], part);
            free(part->arrivals.at);
        } else {
            GS_PUSH(groups, *part);
        }
    }
    gs_map_free(&numbers);
    free(parts.at);
    return groups;
}

/* Two participants on two clocks, each longer in a different stretch, leave it open which waits. */
static bool is_open(const gs_groups *parts)
{
    return parts->count > 1 && parts->at->arrivals.count == 2 && !parts->at->one_clock &&
           gs_exceeds(worst_lateness(&parts->at[1]), GS_MOST, worst_lateness(&parts->at[0]));
}

/* Only the stretch with most waiting counts: in the others, a longer time is work. */
static gs_groups compare_host_code(const gs_participants *participants)
{
    gs_groups parts = compare_barriers(participants, false, participants->count);
    size_t kept = is_open(&parts) ? 0 : 1;
    while (parts.count > kept)
        free(parts.at[--parts.count].arrivals.at);
    return parts;
}

gs_groups gs_groups_compare(const gs_participants *participants)
{
    if (participants->count < 2)
        return (gs_groups){0};
    GS_EACH(participant, *participants)
        if (participant->collective)
            return compare_collectives(participants);
    return compare_host_code(participants);
}

void gs_groups_free(gs_groups *groups)
{
    GS_EACH(group, *groups)
        free(group->arrivals.at);
    free(groups->at);
}
