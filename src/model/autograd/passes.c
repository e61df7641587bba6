/* A thread makes no call while it waits in backward(), so its stack has to come from the call
 * before (backward() fills in the first gradient itself, unless it is given one) or from a sample.
 * Samples are rare, so what one shows holds for each gap between the same two calls. */
#include "model/autograd/passes.h"

#include "model/thresholds.h"
#include "util/timed.h"

#include <stdlib.h>

/* In place of a stack: the gap holds passes from more than one line. */
#define SEVERAL (GS_NONE - 1)

/* A moment at which a thread was in backward(). */
typedef struct {
    int64_t time;
    uint32_t stack;
} sighting;

typedef GS_LIST(sighting) sightings;

/* A gap of one thread in which the engine made calls. */
typedef struct {
    uint32_t thread;
    uint32_t first, end; /* the calls of other threads in it */
    uint64_t kind;       /* equal for gaps that hold the same code */
    uint32_t stack;
} gap;

typedef struct {
    const gs_autograd *engine;
    sightings *seen; /* for each thread, by time */
    GS_LIST(gap) gaps;
    gs_map shown; /* for a kind of gap, its stack */
} search;

static void sight(search *s, uint32_t thread, int64_t time, uint32_t stack)
{
    uint32_t caller = gs_engine_stack_of(s->engine, stack)->caller;
    if (caller != GS_NONE && !s->engine->owns_thread[thread])
        GS_PUSH(s->seen[thread], (sighting){time, caller});
}

static int by_time(const void *a, const void *b)
{
    const sighting *left = a;
    const sighting *right = b;
    return left->time != right->time ? GS_ORDER(left->time, right->time)
                                     : GS_ORDER(left->stack, right->stack);
}

static void gather_sightings(search *s)
{
    const gs_trace *trace = s->engine->trace;
    GS_EACH(call, trace->calls)
        sight(s, call->thread, call->start, call->stack);
    GS_EACH(span, trace->backward_spans) {
        if (span->kind != GS_BACKWARD_PASS)
            continue;
        sight(s, (uint32_t)span->thread, span->start_ns, (uint32_t)span->stack);
        sight(s, (uint32_t)span->thread, span->end_ns, (uint32_t)span->stack);
    }
    for (uint32_t thread = 0; thread < trace->threads.count; thread++) {
        GS_EACH(sample, trace->threads.at[thread].samples)
            sight(s, thread, sample->time_ns, (uint32_t)sample->stack);
        GS_SORT(s->seen[thread], by_time);
    }
}

static void add_gap(search *s, uint32_t thread, uint32_t first, uint32_t end)
{
    const gs_trace *trace = s->engine->trace;
    const sightings *seen = &s->seen[thread];
    if (!seen->count)
        return;
    const gs_call *before = first ? &trace->calls.at[first - 1] : NULL;
    const gs_call *after = end < trace->calls.count ? &trace->calls.at[end] : NULL;
    uint32_t from = before ? before->stack : GS_NONE;
    uint32_t to = after ? after->stack : GS_NONE;
    uint64_t kind = gs_hash_mix(gs_hash_mix(0, from), to);
    if (gs_engine_stack_of(s->engine, from)->caller != GS_NONE)
        kind = gs_hash_mix(0, from);
    else if (from == GS_NONE || to == GS_NONE)
        kind = gs_hash_mix(1, s->gaps.count);
    GS_PUSH(s->gaps, (gap){thread, first, end, kind});

    for (size_t i = before ? GS_ROW_AFTER(*seen, before->start - 1) : 0;
         i < seen->count && (!after || seen->at[i].time < after->start); i++) {
        uint32_t shown = gs_map_get(&s->shown, kind);
        bool agrees = shown == GS_NONE || shown == seen->at[i].stack;
        gs_map_set(&s->shown, kind, agrees ? seen->at[i].stack : SEVERAL);
    }
}

static int by_first(const void *a, const void *b)
{
    const gap *left = a;
    const gap *right = b;
    return left->first != right->first ? GS_ORDER(left->first, right->first)
                                       : GS_ORDER(left->thread, right->thread);
}

static void gather_gaps(search *s)
{
    const gs_trace *trace = s->engine->trace;
    uint32_t *first = gs_alloc(trace->threads.count, sizeof *first);
    uint32_t engines_end = 0;
    for (uint32_t i = 0; i < trace->calls.count; i++) {
        uint32_t thread = trace->calls.at[i].thread;
        if (s->engine->owns_thread[thread])
            engines_end = i + 1;
        else if (engines_end > first[thread])
            add_gap(s, thread, first[thread], i);
        first[thread] = i + 1;
    }
    for (uint32_t thread = 0; thread < trace->threads.count; thread++)
        if (engines_end > first[thread])
            add_gap(s, thread, first[thread], (uint32_t)trace->calls.count);
    free(first);
    GS_EACH(each, s->gaps)
        each->stack = gs_map_get(&s->shown, each->kind);
    GS_SORT(s->gaps, by_first);
}

/* Where a gap holds several lines, only two sightings in it that agree say what lies between. */
static uint32_t stack_at(const search *s, const gap *in, int64_t time)
{
    if (in->stack != SEVERAL)
        return in->stack;
    const gs_trace *trace = s->engine->trace;
    const sightings *seen = &s->seen[in->thread];
    size_t next = GS_ROW_AFTER(*seen, time);
    if (!next || next == seen->count || seen->at[next - 1].stack != seen->at[next].stack)
        return GS_NONE;
    bool inside =
        (!in->first || seen->at[next - 1].time >= trace->calls.at[in->first - 1].start) &&
        (in->end == trace->calls.count || seen->at[next].time < trace->calls.at[in->end].start);
    return inside ? seen->at[next].stack : GS_NONE;
}

/* The gaps that show a backward pass and have begun but not ended. */
typedef struct {
    const gap *at[GS_FARTHEST_LOOK];
    size_t count, next;
} open_gaps;

static void advance(open_gaps *open, const search *s, uint32_t call)
{
    size_t kept = 0;
    for (size_t i = 0; i < open->count; i++)
        if (open->at[i]->end > call)
            open->at[kept++] = open->at[i];
    open->count = kept;
    for (; open->next < s->gaps.count && s->gaps.at[open->next].first <= call; open->next++) {
        const gap *begun = &s->gaps.at[open->next];
        if (begun->stack != GS_NONE && begun->end > call && open->count < GS_COUNT(open->at))
            open->at[open->count++] = begun;
    }
}

/* Who has issued work, the engine aside. Each is a thread, or GS_NONE. */
typedef struct {
    uint32_t *to_stream; /* for each stream, the only one so far, or SEVERAL */
    uint32_t *latest_to_stream;
    uint32_t latest;
} issuers;

static void note_issuer(issuers *who, const gs_trace *trace, const gs_call *call)
{
    if (call->op == GS_NONE)
        return;
    uint32_t stream = trace->ops.at[call->op].stream;
    bool is_alone = who->to_stream[stream] == GS_NONE || who->to_stream[stream] == call->thread;
    who->to_stream[stream] = is_alone ? call->thread : SEVERAL;
    who->latest = who->latest_to_stream[stream] = call->thread;
}

/* A step runs on the stream of its forward operation, which tells apart threads that are in
 * backward() at once, and shows the thread where no stack does. */
static gs_pass attribute(const search *s, const open_gaps *open, const issuers *who, uint32_t index)
{
    const gs_trace *trace = s->engine->trace;
    const gs_call *call = &trace->calls.at[index];
    uint32_t stream = call->op == GS_NONE ? GS_NONE : trace->ops.at[call->op].stream;
    gs_pass pass = {index, index + 1, GS_NONE, GS_NONE};
    if (!open->count) {
        pass.thread = stream == GS_NONE ? GS_NONE : who->latest_to_stream[stream];
        return pass;
    }
    for (size_t i = 0; i < open->count; i++) {
        uint32_t thread = open->at[i]->thread;
        uint32_t stack = stack_at(s, open->at[i], call->start);
        if (open->count == 1 || (stream != GS_NONE && who->to_stream[stream] == thread))
            return (gs_pass){index, index + 1, thread, stack};
        pass.stack = !i || pass.stack == stack ? stack : GS_NONE;
    }
    return pass;
}

static gs_passes follow_engine(const search *s)
{
    const gs_trace *trace = s->engine->trace;
    issuers who = {gs_alloc_indexes(trace->streams.count), gs_alloc_indexes(trace->streams.count),
                   GS_NONE};
    uint32_t *last_call = gs_alloc(trace->threads.count, sizeof *last_call);
    open_gaps open = {0};
    gs_passes passes = {0};
    for (uint32_t i = 0; i < trace->calls.count; i++) {
        const gs_call *call = &trace->calls.at[i];
        last_call[call->thread] = i;
        if (!s->engine->owns_thread[call->thread]) {
            note_issuer(&who, trace, call);
            continue;
        }
        advance(&open, s, i);
        gs_pass pass = attribute(s, &open, &who, i);
        gs_pass *last = passes.count ? &passes.at[passes.count - 1] : NULL;
        bool lasts = last && (last->thread == GS_NONE || last_call[last->thread] < last->first);
        if (!open.count && pass.thread == GS_NONE)
            pass.thread = lasts && last->thread != GS_NONE ? last->thread : who.latest;
        if (lasts && last->thread == pass.thread && last->stack == pass.stack)
            last->end = pass.end;
        else
            GS_PUSH(passes, pass);
    }
    free(last_call);
    free(who.to_stream);
    free(who.latest_to_stream);
    return passes;
}

gs_passes gs_passes_find(const gs_autograd *engine)
{
    size_t threads = engine->trace->threads.count;
    search s = {engine, gs_alloc(threads, sizeof *s.seen)};
    gather_sightings(&s);
    gather_gaps(&s);
    gs_passes passes = follow_engine(&s);
    for (size_t i = 0; i < threads; i++)
        free(s.seen[i].at);
    free(s.seen);
    free(s.gaps.at);
    gs_map_free(&s.shown);
    return passes;
}
