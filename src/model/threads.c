#include "model/threads.h"

#include "model/host_state.h"
#include "model/order.h"
#include "model/thresholds.h"
#include "trace/api.h"
#include "util/tally.h"

#include <stdlib.h>

/* How the calls of two threads meet. */
typedef struct {
    int64_t switches, overlaps;
    bool share_stream;
} pairing;

typedef struct {
    gs_map index;
    GS_LIST(pairing) list;
} pairings;

static pairing *pairing_of(pairings *pairs, uint32_t a, uint32_t b)
{
    uint64_t key = a < b ? (uint64_t)a << 32 | b : (uint64_t)b << 32 | a;
    uint32_t index = gs_map_number(&pairs->index, key);
    if (index == pairs->list.count)
        GS_PUSH(pairs->list, (pairing){0});
    return &pairs->list.at[index];
}

static void observe_pairs(pairings *pairs, const gs_trace *trace)
{
    uint32_t *user = gs_alloc_indexes(trace->streams.count);
    GS_EACH(call, trace->calls) {
        if (call > trace->calls.at && call[-1].thread != call->thread) {
            pairing *pair = pairing_of(pairs, call[-1].thread, call->thread);
            pair->switches++;
            pair->overlaps += call[-1].end > call->start;
        }
        if (call->op == GS_NONE)
            continue;
        uint32_t *last = &user[trace->ops.at[call->op].stream];
        if (*last != GS_NONE && *last != call->thread)
            pairing_of(pairs, *last, call->thread)->share_stream = true;
        *last = call->thread;
    }
    free(user);
}

/* Whether the call just before this one, on another thread, is what its own thread waited for:
 * the two take turns on a stream, or one waited for the other's end. */
static bool was_handed_over(const gs_threads *threads, const gs_trace *trace, pairings *pairs,
                            const uint32_t *last_call, uint32_t index)
{
    const gs_call *call = &trace->calls.at[index];
    const gs_call *other = call - 1;
    if (other->thread == call->thread || other->end > call->start)
        return false;
    gs_span gap = gs_threads_gap(threads, trace, index);
    if (gap.end - gap.start < GS_SHORTEST_HANDOVER || other->start < gap.start ||
        gs_exceeds(call->start - other->end, GS_MOST, gap.end - gap.start))
        return false;
    if (last_call[other->thread] == index - 1)
        return true;
    const pairing *pair = pairing_of(pairs, other->thread, call->thread);
    return pair->share_stream && gs_share(pair->overlaps, pair->switches) <= GS_NOISE;
}

static bool works_for(const gs_ties *ties, uint32_t call, uint32_t thread)
{
    const gs_tie *tie = gs_ties_of(ties, call);
    return tie && tie->backward.thread == thread && tie->backward.stack != GS_NONE;
}

/* A thread that is seen in backward() takes turns with the engine, however short the pass. */
static bool is_turn_of_pass(const gs_trace *trace, const gs_ties *ties, uint32_t index)
{
    const gs_call *call = &trace->calls.at[index];
    return call[-1].thread != call->thread && call[-1].end <= call->start &&
           (works_for(ties, index, call[-1].thread) || works_for(ties, index - 1, call->thread));
}

static uint64_t place_on(uint32_t thread, const gs_call *call)
{
    return gs_hash_mix(gs_hash_mix(thread, call->stack), call->api);
}

static uint64_t place_of(const gs_call *call)
{
    return place_on(call->thread, call);
}

/* The key of the two places where a long pause ends right after another thread's call; or 0. */
static uint64_t wake_up_of(const gs_threads *threads, const gs_trace *trace, uint32_t index)
{
    const gs_call *call = &trace->calls.at[index];
    const gs_call *other = call - 1;
    gs_span gap = gs_threads_gap(threads, trace, index);
    int64_t lag = call->start - other->end;
    if (other->thread == call->thread || other->end <= gap.start || lag < 0 ||
        lag > GS_LONGEST_WAKE || gap.end - gap.start < GS_SHORTEST_HANDOVER ||
        gs_exceeds(lag, GS_MUCH, gap.end - gap.start))
        return 0;
    return gs_hash_mix(place_of(call), place_of(other));
}

/* Threads can also fall into step by sharing the GPU. Those run the same code, or work in the
 * pause. */
static bool is_consumer(const gs_threads *threads, const gs_trace *trace, const gs_tally *places,
                        int64_t wakes, uint32_t index)
{
    const gs_call *call = &trace->calls.at[index];
    if (wakes < GS_MANY ||
        gs_share(wakes, gs_tally_total(places, place_of(call - 1))) < GS_USUALLY ||
        gs_tally_find(places, place_on(call[-1].thread, call)))
        return false;
    gs_host_state state = gs_host_state_during(&trace->threads.at[call->thread],
                                               gs_threads_gap(threads, trace, index));
    return state.running <= state.asleep + state.unknown;
}

/* A consumer needs no stream in common with its producer. It shows by waking, time after time, just
 * as the producer has made one particular call, which it does not make otherwise. */
static void link_consumers(gs_threads *threads, const gs_trace *trace)
{
    gs_tally wakes = {0};
    for (uint32_t i = 1; i < trace->calls.count; i++) {
        uint64_t key = gs_threads_giver(threads, i) == GS_NONE ? wake_up_of(threads, trace, i) : 0;
        if (key)
            gs_tally_add(&wakes, key, i, 1);
    }
    if (gs_tally_top(&wakes).total >= GS_MANY) {
        gs_tally places = {0};
        GS_EACH(call, trace->calls)
            gs_tally_add(&places, place_of(call), 0, 1);
        for (uint32_t i = 1; i < trace->calls.count; i++)
            if (is_consumer(threads, trace, &places,
                            gs_tally_total(&wakes, wake_up_of(threads, trace, i)), i))
                threads->giver[i] = i;
        gs_tally_free(&places);
    }
    gs_tally_free(&wakes);
}

/* A thread is started by what ran before it: the latest call to have returned. */
static uint32_t starter_of(const gs_trace *trace, uint32_t index)
{
    for (uint32_t i = index; i-- > 0 && index - i <= GS_FARTHEST_LOOK;)
        if (trace->calls.at[i].end <= trace->calls.at[index].start)
            return i;
    return GS_NONE;
}

gs_threads gs_threads_link(const gs_trace *trace, const gs_ties *ties)
{
    uint32_t *last_call = gs_alloc_indexes(trace->threads.count);
    gs_threads threads = {gs_alloc(trace->calls.count, sizeof *threads.skipped),
                          gs_alloc(trace->calls.count, sizeof *threads.giver)};
    for (uint32_t i = 0; i < trace->calls.count; i++) {
        uint32_t skipped = i - 1 - last_call[trace->calls.at[i].thread];
        if (skipped)
            threads.skipped[i] = skipped;
        last_call[trace->calls.at[i].thread] = i;
    }

    pairings pairs = {0};
    observe_pairs(&pairs, trace);
    for (uint32_t i = 1; i < trace->calls.count; i++) {
        if (gs_threads_previous(&threads, i) == GS_NONE)
            threads.giver[i] = starter_of(trace, i) + 1;
        else if (is_turn_of_pass(trace, ties, i) ||
                 was_handed_over(&threads, trace, &pairs, last_call, i))
            threads.giver[i] = i;
    }
    if (trace->threads.count > 1)
        link_consumers(&threads, trace);
    gs_map_free(&pairs.index);
    free(pairs.list.at);
    free(last_call);
    return threads;
}

void gs_threads_free(gs_threads *threads)
{
    free(threads->skipped);
    free(threads->giver);
}

/* Calls that only wait for the GPU let go of the driver's locks, and launches hold them briefly. */
static bool holds_driver(const gs_trace *trace, const gs_call *other, const gs_call *call)
{
    const gs_api *api = gs_call_api(trace, other);
    gs_span own = {call->start, call->end};
    return other->thread != call->thread && !gs_api_issues_work(api) && !gs_api_is_sync(api) &&
           api->class != GS_API_EVENT_RECORD && api->class != GS_API_STREAM_WAIT &&
           api->class != GS_API_POLL &&
           gs_exceeds(gs_overlap(own, (gs_span){other->start, other->end}), GS_MOST,
                      own.end - own.start);
}

uint32_t gs_threads_rival(const gs_trace *trace, uint32_t index)
{
    const gs_call *call = &trace->calls.at[index];
    uint32_t end = (uint32_t)gs_min((int64_t)trace->calls.count, (int64_t)index + GS_SEVERAL);
    for (uint32_t i = (uint32_t)gs_max(0, (int64_t)index - GS_FARTHEST_LOOK); i < end; i++)
        if (holds_driver(trace, &trace->calls.at[i], call))
            return i;
    return GS_NONE;
}
