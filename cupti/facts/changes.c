#include "cupti/facts/changes.h"

#include "cupti/facts/digest.h"
#include "cupti/store.h"
#include "util/numbers.h"

/* With no more room all is forgotten, and each launch is the first once more. */
enum {
    REMEMBERED_DIGESTS = 1 << 20
};

static uint32_t last_digests[REMEMBERED_DIGESTS];
static size_t used;
static gs_map launch_sites, last_settings;

void gs_changes_take_arguments(const gs_argument_event *launch)
{
    size_t count = (size_t)gs_min(launch->count, GS_ARGUMENT_LIMIT);
    uint64_t site = gs_hash_mix(gs_hash_mix(launch->stack, launch->kernel), count);
    uint32_t index = gs_map_get(&launch_sites, site);
    uint64_t whole = gs_digest_join(gs_digest(launch->digests, count * sizeof *last_digests), 0);
    gs_argument_row row = {launch->correlation, launch->count, (uint32_t)whole,
                           index == GS_NONE ? -1 : 0};
    if (index == GS_NONE) {
        if (used + count >= REMEMBERED_DIGESTS) {
            gs_map_free(&launch_sites);
            used = 0;
        }
        index = (uint32_t)used;
        used += count + 1;
        gs_map_put(&launch_sites, site, index);
    }
    for (size_t i = 0; i < count; i++) {
        row.changed |= (int64_t)(last_digests[index + i] != launch->digests[i]) << i;
        last_digests[index + i] = launch->digests[i];
    }
    gs_store_add(GS_TABLE_ARGUMENTS, &row);
}

void gs_changes_take_setting(const gs_setting_row *setting)
{
    uint64_t key = gs_hash_mix((uint64_t)setting->name + 1, (uint64_t)setting->object);
    uint32_t value = (uint32_t)gs_hash_mix(0, (uint64_t)setting->value) >> 1;
    if (gs_map_get(&last_settings, key) != value)
        gs_store_add(GS_TABLE_SETTINGS, setting);
    gs_map_put(&last_settings, key, value);
}
