#include "model/autograd/ties.h"

#include "model/autograd/forward.h"

#include <stdlib.h>

typedef struct {
    gs_ties ties;
    gs_sites *sites;
    gs_map numbers;
} tier;

static uint32_t tie(tier *t, uint32_t stack, gs_backward backward)
{
    uint32_t number = gs_map_number(&t->numbers, gs_hash_bytes(stack, &backward, sizeof backward));
    if (number == t->ties.list.count)
        GS_PUSH(t->ties.list,
                (gs_tie){backward,
                         gs_sites_add_backward(t->sites, stack, backward.stack, backward.forward)});
    return number;
}

/* `of_call` holds each call's forward stack until it is given its tie. */
static void tie_calls(tier *t, const gs_autograd *engine, const gs_passes *passes)
{
    const gs_trace *trace = engine->trace;
    size_t pass = 0;
    for (uint32_t i = 0; i < trace->calls.count; i++) {
        const gs_call *call = &trace->calls.at[i];
        gs_backward backward = {GS_NONE, GS_NONE, t->ties.of_call[i]};
        if (engine->owns_thread[call->thread]) {
            while (passes->at[pass].end <= i)
                pass++;
            backward.thread = passes->at[pass].thread;
            backward.stack = passes->at[pass].stack;
        } else if (backward.forward == GS_NONE) {
            continue;
        }
        t->ties.of_call[i] = tie(t, call->stack, backward);
    }
}

static uint32_t agreed(uint32_t one, uint32_t other)
{
    return one == other ? one : GS_NONE;
}

/* A node has a stack, but no call. A call that was captured has no operation. */
static void tie_nodes(tier *t, const gs_trace *trace)
{
    for (uint32_t i = 0; trace->node_stacks && i < trace->calls.count; i++) {
        const gs_call *call = &trace->calls.at[i];
        const gs_tie *own = gs_ties_of(&t->ties, i);
        if (!own || call->op != GS_NONE || call->stack == GS_NONE)
            continue;
        const gs_tie *before = gs_ties_of_node(&t->ties, call->stack);
        gs_backward other = before ? before->backward : own->backward;
        gs_backward shared = {agreed(own->backward.thread, other.thread),
                              agreed(own->backward.stack, other.stack),
                              agreed(own->backward.forward, other.forward)};
        gs_map_set(&t->ties.of_node, call->stack, tie(t, call->stack, shared));
    }
}

gs_ties gs_ties_find(const gs_trace *trace, gs_sites *sites)
{
    tier t = {.sites = sites};
    gs_autograd engine;
    if (gs_autograd_find(&engine, trace)) {
        gs_passes passes = gs_passes_find(&engine);
        t.ties.of_call = gs_forward_find(&engine, &passes);
        tie_calls(&t, &engine, &passes);
        tie_nodes(&t, trace);
        free(passes.at);
    }
    gs_autograd_free(&engine);
    gs_map_free(&t.numbers);
    return t.ties;
}

void gs_ties_free(gs_ties *ties)
{
    free(ties->list.at);
    free(ties->of_call);
    gs_map_free(&ties->of_node);
}
