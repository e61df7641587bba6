#include "model/loops/helpers.h"

#include "model/iteration.h"
#include "model/loops/measure.h"
#include "model/loops/score.h"
#include "util/tally.h"

#include <stdlib.h>

static bool waits_for_gpu(const gs_loop *loop, const gs_model *model)
{
    gs_indexes calls = {0};
    gs_iteration_calls(&calls, model, loop, &loop->iterations.at[loop->typical]);
    bool waits = false;
    GS_EACH(call, calls)
        waits |= model->order.waits[*call].kind != GS_WAIT_NONE;
    free(calls.at);
    return waits;
}

/* Frames of their own, many to each of the loop's iterations, are not a part of those, unless the
 * loop's thread sets each of them off. */
static bool runs_own_frames(const gs_loops *loops, const gs_indexes *partners, const gs_loop *loop,
                            uint32_t thread, const gs_model *model)
{
    GS_EACH(other, loops->list)
        if (gs_loop_is_outermost(other) && gs_indexes_have(&other->workers, thread) &&
            other->iterations.count >= GS_SEVERAL * loop->iterations.count &&
            (gs_loop_is_paced(other) || waits_for_gpu(other, model)) &&
            !gs_indexes_have(&partners[other - loops->list.at], loop->workers.at[0]))
            return true;
    return false;
}

/* The threads that work while the loop's thread waits for them, in most iterations. */
static gs_indexes find_partners(const gs_loop *loop, const gs_model *model)
{
    gs_indexes partners = {0};
    gs_tally turns = {0};
    gs_map latest = {0};
    gs_indexes calls = {0};
    for (uint32_t i = 0; i < loop->iterations.count; i++) {
        gs_iteration_calls(&calls, model, loop, &loop->iterations.at[i]);
        GS_EACH(call, calls) {
            uint32_t giver = gs_threads_giver(&model->threads, *call);
            uint32_t thread = giver == GS_NONE ? GS_NONE : model->trace->calls.at[giver].thread;
            if (thread == GS_NONE || gs_map_get(&latest, thread) == i)
                continue;
            gs_map_set(&latest, thread, i);
            gs_tally_add(&turns, thread, thread, 1);
        }
    }
    GS_EACH(turn, turns.entries)
        if (gs_reaches(turn->count, GS_USUALLY, (int64_t)loop->iterations.count))
            GS_PUSH(partners, turn->first);
    gs_indexes_sort(&partners);
    free(calls.at);
    gs_map_free(&latest);
    gs_tally_free(&turns);
    return partners;
}

static void find_helpers(gs_loops *loops, const gs_model *model)
{
    gs_indexes *partners = gs_alloc(loops->list.count, sizeof *partners);
    GS_EACH(loop, loops->list)
        if (gs_loop_is_outermost(loop) && loop->workers.count == 1)
            partners[loop - loops->list.at] = find_partners(loop, model);
    GS_EACH(loop, loops->list) {
        GS_EACH(thread, partners[loop - loops->list.at])
            if (!runs_own_frames(loops, partners, loop, *thread, model))
                GS_PUSH(loop->helpers, *thread);
        if (!loop->helpers.count)
            continue;
        gs_loop_measure(loop, model);
        gs_loop_weigh(loop, model, loop->evidence);
    }
    for (size_t i = 0; i < loops->list.count; i++)
        free(partners[i].at);
    free(partners);
}

/* Of two threads that take turns, the one that used CUDA first started the other. */
static bool leads(const gs_loop *loop, const gs_loop *other, const gs_sequences *sequences)
{
    if (!loop->name != !other->name)
        return loop->name;
    return !gs_loop_has_thread(other, loop->workers.at[0]) ||
           sequences->of_thread[loop->workers.at[0]].sequence <
               sequences->of_thread[other->workers.at[0]].sequence;
}

void gs_loops_join_helpers(gs_loops *loops, const gs_sequences *sequences, const gs_model *model,
                           const gs_loop *chosen)
{
    find_helpers(loops, model);
    GS_EACH(loop, loops->list) {
        for (size_t i = 0; i < loops->list.count && loop->helpers.count; i++) {
            gs_loop *other = &loops->list.at[i];
            if (gs_loop_is_outermost(other) && other != chosen &&
                gs_indexes_have(&loop->helpers, other->workers.at[0]) &&
                gs_overlap(loop->span, other->span) &&
                (loop == chosen || leads(loop, other, sequences)))
                gs_loops_reject(loops, other, "helper");
        }
    }
}
