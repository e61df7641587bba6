#include "rules/straggler/barrier.h"

#include "findings/finding.h"

gs_barrier *gs_barrier_of(gs_barriers *barriers, gs_map *numbers, uint64_t key)
{
    uint32_t number = gs_map_number(numbers, key);
    if (number == barriers->count)
        GS_PUSH(*barriers, (gs_barrier){.key = key});
    return &barriers->at[number];
}

void gs_barrier_place(gs_barrier *barrier, const gs_model *model, uint32_t call, gs_arena *arena)
{
    if (call == GS_NONE)
        return;
    const gs_site *site = gs_model_site(model, call);
    const char *api = gs_call_api(model->trace, &model->trace->calls.at[call])->name;
    barrier->site = gs_site_copy(arena, site);
    barrier->call = gs_arena_copy(arena, site->via ? site->via : api);
}
