#include "model/loops/requests.h"

#include "model/loops/arrivals.h"
#include "model/loops/measure.h"
#include "model/loops/score.h"

#include <math.h>
#include <stdlib.h>

/* The pauses before a token, where it could open a request: the thread has launched something since
 * the token last came, and has waited for all of it. */
typedef struct {
    double count, sum, squares;
    uint32_t launches; /* of the sequence, when it last came */
    bool opens;
} opener;

/* What a thread has done so far. */
typedef struct {
    uint32_t launches;
    bool settled; /* it has waited since its last work */
} progress;

static void advance(progress *now, const gs_sequence *sequence, uint32_t entry)
{
    const gs_call_kind *kind = gs_sequence_kind(sequence, entry);
    now->launches += kind->launch;
    now->settled = gs_sequence_waits(sequence, entry) || (now->settled && !kind->work);
}

static bool opens_thread(const gs_sequence *sequence, uint32_t entry)
{
    return entry == 0 ||
           (sequence->threads > 1 && gs_sequence_call(sequence, entry)->thread !=
                                         gs_sequence_call(sequence, entry - 1)->thread);
}

static opener *survey_pauses(const gs_sequence *sequence)
{
    opener *tokens = gs_alloc(sequence->tokens.count, sizeof *tokens);
    progress now = {0};
    for (uint32_t i = 0; i < sequence->entries.count; i++) {
        opener *token = &tokens[sequence->entries.at[i].token];
        if (now.settled && now.launches > token->launches && !opens_thread(sequence, i)) {
            double pause = (double)(gs_sequence_call(sequence, i)->start -
                                    gs_sequence_call(sequence, i - 1)->end);
            token->count++;
            token->sum += pause;
            token->squares += pause * pause;
        }
        token->launches = now.launches;
        advance(&now, sequence, i);
    }
    return tokens;
}

static double mean_of(const opener *token)
{
    return token->sum / fmax(token->count, 1);
}

static double deviation_of(const opener *token)
{
    return sqrt(fmax(token->squares / fmax(token->count, 1) - pow(mean_of(token), 2), 0));
}

/* The wait for a request does not depend on which kind comes, so all that open one have pauses like
 * those of the token with most, which is returned. A few pauses say less, and show no spread. */
static uint32_t mark_openers(opener *tokens, const gs_sequence *sequence)
{
    const opener *chief = NULL;
    for (const opener *token = tokens; token < tokens + sequence->tokens.count; token++)
        if (token->count >= GS_MANY && (!chief || token->sum > chief->sum))
            chief = token;
    if (!chief || deviation_of(chief) <= GS_NOTABLE * mean_of(chief))
        return GS_NONE;
    for (opener *token = tokens; token < tokens + sequence->tokens.count; token++)
        token->opens = token->count >= GS_MANY
                           ? mean_of(token) >= GS_MOST * mean_of(chief) &&
                                 deviation_of(token) >= GS_MUCH * deviation_of(chief)
                           : token->count > 0 && mean_of(token) >= GS_NOTABLE * mean_of(chief);
    return (uint32_t)(chief - tokens);
}

/* A thread's last request ends with the wait for its work, whatever tidying follows. */
static void add_request(gs_stretches *requests, const gs_sequence *sequence, gs_stretch stretch,
                        bool last)
{
    uint32_t waited = 0;
    progress now = {0};
    for (uint32_t i = stretch.first; i < stretch.end; i++) {
        bool pending = !now.settled;
        advance(&now, sequence, i);
        if (now.settled && (pending || gs_sequence_kind(sequence, i)->work))
            waited = i + 1;
    }
    if (now.launches && now.settled)
        GS_PUSH(*requests, (gs_stretch){stretch.first, last ? waited : stretch.end});
}

/* With `tokens` NULL, each thread is one request. Otherwise what precedes a lasting thread's first
 * opener is its set-up. */
static gs_stretches cut_requests(const gs_sequence *sequence, const opener *tokens)
{
    gs_stretches requests = {0};
    uint32_t first = GS_NONE;
    progress now = {0};
    for (uint32_t i = 0; i <= sequence->entries.count; i++) {
        bool ends = i == sequence->entries.count;
        bool fresh = ends || opens_thread(sequence, i);
        bool opens = !ends && (tokens ? tokens[sequence->entries.at[i].token].opens : fresh);
        if (fresh || (opens && (first == GS_NONE || (now.settled && now.launches)))) {
            if (first != GS_NONE)
                add_request(&requests, sequence, (gs_stretch){first, i}, fresh);
            first = opens ? i : GS_NONE;
            now = (progress){0};
        }
        if (!ends)
            advance(&now, sequence, i);
    }
    return requests;
}

static uint32_t opener_of(const gs_sequence *sequence, const gs_stretch *request)
{
    return sequence->entries.at[request->first].token;
}

static uint32_t thread_of(const gs_sequence *sequence, const gs_stretch *request)
{
    return gs_sequence_call(sequence, request->first)->thread;
}

/* Whether its thread has made only a few, and is yet to make the first that `chief` opens. */
static bool leads(const gs_stretches *requests, const gs_stretch *request,
                  const gs_sequence *sequence, uint32_t chief)
{
    uint32_t thread = thread_of(sequence, request);
    const gs_stretch *first = request;
    while (first > requests->at && request - first <= GS_MANY &&
           thread_of(sequence, first - 1) == thread)
        first--;
    for (const gs_stretch *each = first;
         each < requests->at + requests->count && each - first <= GS_MANY &&
         thread_of(sequence, each) == thread;
         each++)
        if (opener_of(sequence, each) == chief)
            return each > request;
    return false;
}

/* Workers that warm up together stall each other, which looks like a wait for a request. But those
 * calls come from lines that no worker goes back to once it serves. */
static gs_stretches without_warm_up(gs_stretches requests, const gs_sequence *sequence,
                                    uint32_t chief)
{
    bool *recurs = gs_alloc(sequence->tokens.count, sizeof *recurs);
    GS_EACH(request, requests)
        if (!recurs[opener_of(sequence, request)])
            recurs[opener_of(sequence, request)] = !leads(&requests, request, sequence, chief);
    size_t kept = 0;
    GS_EACH(request, requests)
        if (recurs[opener_of(sequence, request)])
            requests.at[kept++] = *request;
    requests.count = kept;
    free(recurs);
    return requests;
}

static bool runs_on(const gs_loop *loop, const gs_sequence *sequence)
{
    uint32_t thread = gs_sequence_call(sequence, (uint32_t)(sequence->entries.count / 2))->thread;
    return gs_loop_is_outermost(loop) && gs_indexes_have(&loop->workers, thread);
}

/* Whether the program marks its own steps, or a loop has an iteration for each request in its time,
 * and that is most of them. One-off calls in its first iteration can make a loop begin at the wrong
 * call, which hides the pause inside it. */
static bool are_known(const gs_loops *loops, const gs_sequence *sequence,
                      const gs_stretches *requests)
{
    GS_EACH(loop, loops->list) {
        if (!runs_on(loop, sequence))
            continue;
        int64_t inside = 0;
        bool aligned = gs_loop_is_paced(loop);
        GS_EACH(request, *requests) {
            int64_t start = gs_sequence_call(sequence, request->first)->start;
            inside += start >= loop->span.start && start < loop->span.end;
            aligned |= start == loop->iterations.at[loop->typical].start;
        }
        bool each = aligned && inside == (int64_t)loop->iterations.count;
        if (loop->name || (each && gs_exceeds(inside, GS_USUALLY, (int64_t)requests->count)))
            return true;
    }
    return false;
}

/* Takes the stretches over. */
static gs_loop try_reading(gs_loops *loops, const gs_sequence *sequence, gs_stretches requests)
{
    gs_loop loop = {0};
    if (requests.count >= GS_LONG_RUN && !are_known(loops, sequence, &requests))
        loop = gs_loop_of_stretches(sequence, &requests);
    gs_loop_evidence evidence = {.iterations = (int64_t)requests.count,
                                 .body = 1,
                                 .waits = 1,
                                 .even = 1,
                                 .order = 1,
                                 .launches = true};
    GS_EACH(request, requests)
        evidence.calls += request->end - request->first;
    free(requests.at);
    if (!loop.iterations.count || !loop.on_request) {
        gs_loop_free(&loop);
        return loop;
    }
    gs_loop_weigh(&loop, sequence->model, evidence);
    loop.candidate =
        gs_loops_list(loops, (gs_loop_candidate){loop.iterations.at[loop.typical].first_call, NULL,
                                                 loop.evidence, "loop"});
    return loop;
}

/* By the thread in the middle. */
static bool threads_are_brief(const gs_sequence *sequence)
{
    uint32_t count = (uint32_t)sequence->entries.count;
    gs_stretch own = {count / 2, count / 2 + 1};
    while (!opens_thread(sequence, own.first))
        own.first--;
    while (own.end < count && !opens_thread(sequence, own.end))
        own.end++;
    return !gs_exceeds(
        gs_sequence_call(sequence, own.end - 1)->end - gs_sequence_call(sequence, own.first)->start,
        GS_MUCH, gs_sequence_call(sequence, count - 1)->end - gs_sequence_call(sequence, 0)->start);
}

gs_loop gs_loop_of_requests(gs_loops *loops, const gs_sequence *sequence)
{
    gs_loop loop = {0};
    if (sequence->entries.count < GS_LONG_RUN || !gs_arrivals_are_possible(sequence->model))
        return loop;
    opener *tokens = survey_pauses(sequence);
    uint32_t chief = mark_openers(tokens, sequence);
    bool rests = chief != GS_NONE;
    bool waits = false;
    GS_EACH(known, loops->list)
        waits |= runs_on(known, sequence) && known->on_request;
    if (rests)
        loop = try_reading(loops, sequence,
                           without_warm_up(cut_requests(sequence, tokens), sequence, chief));
    free(tokens);
    /* Threads that wait between requests live for several. */
    if (!loop.iterations.count && !(rests && waits) && sequence->threads >= GS_LONG_RUN &&
        threads_are_brief(sequence))
        loop = try_reading(loops, sequence, cut_requests(sequence, NULL));
    return loop;
}

/* The stages of a pipeline each see every request, one soon after the other. */
static bool is_next_stage(const gs_loop *earlier, const gs_loop *later)
{
    int64_t count = gs_min((int64_t)earlier->iterations.count, (int64_t)later->iterations.count);
    int64_t follow = 0;
    for (int64_t back = 1; back <= count; back++) {
        const gs_iteration *a = &earlier->iterations.at[earlier->iterations.count - (size_t)back];
        const gs_iteration *b = &later->iterations.at[later->iterations.count - (size_t)back];
        follow +=
            b->start >= a->start && b->start - (a->start + a->latency) < a->latency + b->latency;
    }
    return gs_exceeds(follow, GS_MOST, count);
}

static bool is_endpoint(const gs_loop *loop)
{
    return gs_loop_is_outermost(loop) && loop->on_request && !loop->helpers.count;
}

static bool serve_together(const gs_loop *a, const gs_loop *b)
{
    int64_t shorter = gs_min(a->span.end - a->span.start, b->span.end - b->span.start);
    return is_endpoint(a) && is_endpoint(b) && !gs_loop_has_thread(a, b->workers.at[0]) &&
           gs_exceeds(gs_overlap(a->span, b->span), GS_MOST, shorter) && !is_next_stage(a, b) &&
           !is_next_stage(b, a);
}

void gs_loops_join_endpoints(gs_loops *loops, const gs_model *model)
{
    for (uint32_t i = 0; i < loops->list.count; i++) {
        gs_loop *loop = &loops->list.at[i];
        for (uint32_t j = i + 1; is_endpoint(loop) && j < loops->list.count; j++) {
            if (!serve_together(loop, &loops->list.at[j]))
                continue;
            gs_loop_join(loop, &loops->list.at[j], model);
            gs_loops_reject(loops, &loops->list.at[j], "endpoint");
            GS_EACH(inner, loops->list)
                inner->parent = inner->parent == j ? i : inner->parent;
        }
    }
}
