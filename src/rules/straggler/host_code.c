#include "rules/straggler/host_code.h"

#include "model/host_state.h"
#include "model/place.h"
#include "model/thresholds.h"

#include <stdlib.h>

enum {
    HOST_SPANS = 4096,
    HOST_BARRIERS = 256,
};

/* The same in every rank of one program. */
static uint64_t *site_keys(const gs_sites *sites)
{
    uint64_t *keys = gs_alloc(sites->list.count, sizeof *keys);
    for (size_t i = 0; i < sites->list.count; i++)
        keys[i] = gs_hash_text(0, gs_place_full_text(&sites->list.at[i].place).text);
    return keys;
}

static uint64_t call_key(const gs_model *model, const uint64_t *sites, const gs_call *call)
{
    return gs_hash_text(sites[gs_sites_index(&model->sites, call->stack)],
                        gs_call_api(model->trace, call)->name);
}

/* Gaps that come many times an iteration would take much memory, and ranks seldom meet in them. */
static void drop_frequent_gaps(gs_participant *participant, const gs_loop *loop)
{
    GS_EACH(barrier, participant->barriers) {
        int64_t total = 0;
        GS_EACH(span, barrier->spans)
            total += gs_overlap(*span, participant->steady);
        double scale = gs_share(barrier->count, (int64_t)barrier->spans.count);
        bool frequent = gs_exceeds(barrier->count, GS_SEVERAL, (int64_t)loop->iterations.count);
        if (frequent &&
            !gs_reaches(gs_scale(total, scale), GS_MOST, gs_participant_length(participant))) {
            free(barrier->spans.at);
            barrier->spans = (gs_spans){0};
        }
    }
}

/* Takes the gaps between the main loop's sites, from before the loop too: ranks may disagree about
 * where it starts, but not about how often they passed a point. */
static void add_gaps(gs_participant *participant, const gs_model *model, uint32_t thread,
                     gs_arena *arena)
{
    const gs_call *calls = model->trace->calls.at;
    uint64_t *sites = site_keys(&model->sites);
    gs_map numbers = {0};
    for (int collecting = 0; collecting < 2; collecting++) {
        uint64_t previous = 0;
        for (uint32_t i = model->window.first_call; i < model->window.end_call; i++) {
            bool wanted = collecting || calls[i].start >= participant->steady.start;
            if (calls[i].thread != thread || !wanted)
                continue;
            uint64_t own = call_key(model, sites, &calls[i]);
            uint64_t key = gs_hash_mix(previous, own);
            previous = own;
            uint32_t number = gs_map_get(&numbers, key);
            if (!collecting && number == GS_NONE && numbers.count < HOST_BARRIERS)
                gs_barrier_place(gs_barrier_of(&participant->barriers, &numbers, key), model, i,
                                 arena);
            else if (collecting && number < participant->barriers.count &&
                     participant->barriers.at[number].count++ < HOST_SPANS)
                GS_PUSH(participant->barriers.at[number].spans, gs_model_gap(model, i));
        }
    }
    gs_map_free(&numbers);
    free(sites);
}

void gs_host_code_add(gs_participant *participant, const gs_model *model, gs_arena *arena)
{
    const gs_loop *loop = gs_model_main_loop(model);
    add_gaps(participant, model, loop->workers.at[0], arena);
    drop_frequent_gaps(participant, loop);
    GS_EACH(barrier, participant->barriers) {
        gs_host_state state =
            gs_host_state_find(&model->trace->threads.at[loop->workers.at[0]], &model->sites,
                               barrier->spans.at, barrier->spans.count);
        int64_t known = state.running + state.asleep;
        barrier->computing =
            known > state.unknown ? gs_share(state.running - state.system, known) : -1;
    }
}
