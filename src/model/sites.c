#include "model/sites.h"

#include <stdlib.h>

typedef struct gs_site_builder {
    gs_sites *sites;
    const gs_trace *trace;
    gs_map site_ids, line_ids, route_ids;
    gs_stack stack;
    bool *done; /* for each frame */
} builder;

/* The outermost library function below `place` that a user would know, and its dialect. */
static gs_name find_way_in(const builder *b, size_t place, gs_dialect *dialect)
{
    gs_name function = {""};
    gs_name torch_op = {""};
    for (size_t i = 0; i < place; i++) {
        const gs_stack_level *at = &b->stack.at[i];
        if (at->owner.kind != GS_OWNER_LIBRARY)
            continue;
        if (at->owner.dialect != GS_DIALECT_CUDA)
            *dialect = at->owner.dialect;
        gs_name found = gs_stack_level_operator(at);
        if (*found.text)
            torch_op = found;
        bool framework_inside =
            gs_stack_level_is_native(at) && at->owner.dialect >= GS_DIALECT_PYTORCH;
        if (!framework_inside && !gs_symbol_is_nameless(at->symbol) && *at->symbol->function &&
            (place < b->stack.depth || at->owner.entry))
            function = gs_stack_level_public_name(at);
    }
    return *torch_op.text ? torch_op : function;
}

static uint64_t hash_line(uint64_t hash, const gs_stack_level *at)
{
    hash = gs_hash_text(hash, at->symbol->file);
    return at->symbol->line ? gs_hash_mix(hash, at->symbol->line)
                            : gs_hash_text(hash, at->symbol->function);
}

static uint64_t hash_place(const builder *b, size_t index)
{
    if (index == b->stack.depth)
        return 0;
    const gs_stack_level *at = &b->stack.at[index];
    uint64_t hash = hash_line(1, at);
    if (!at->symbol->line)
        hash = gs_hash_mix(gs_hash_mix(hash, at->frame->module), at->frame->address);
    return hash;
}

/* Addresses count only where there is no name: compilers copy the calls of one line freely. */
static uint32_t find_route(builder *b, size_t place, bool python)
{
    uint64_t hash = 0;
    for (size_t i = place; i < b->stack.depth;
         i = gs_stack_next(&b->stack, i + 1, GS_OWNER_USER, python)) {
        const gs_stack_level *at = &b->stack.at[i];
        hash = gs_symbol_is_nameless(at->symbol) ? gs_hash_mix(hash, at->frame->address)
                                                 : hash_line(hash, at);
    }
    return gs_map_number(&b->route_ids, hash);
}

static gs_place make_place(const builder *b, size_t index)
{
    return gs_stack_place_at(&b->stack, index, &b->sites->arena);
}

static bool is_in_module(const builder *b, size_t place)
{
    while (place < b->stack.depth && !b->stack.at[place].owner.calls_module)
        place++;
    return place < b->stack.depth;
}

static void add_site(builder *b, uint32_t stack)
{
    size_t place = gs_stack_users_level(&b->stack);
    bool found = place < b->stack.depth;
    bool python = found && !gs_stack_level_is_native(&b->stack.at[place]);
    size_t caller =
        found ? gs_stack_next(&b->stack, place + 1, b->stack.at[place].owner.kind, python) : place;
    /* A compiler may split a function in two, of which one calls the other. */
    while (caller < b->stack.depth && !python && *b->stack.at[place].symbol->function &&
           strcmp(b->stack.at[caller].symbol->function, b->stack.at[place].symbol->function) == 0)
        caller = gs_stack_next(&b->stack, caller + 1, GS_OWNER_USER, false);
    gs_dialect dialect = GS_DIALECT_CUDA;
    gs_name via = find_way_in(b, place, &dialect);

    size_t inner = gs_stack_next(&b->stack, 0, GS_OWNER_PACKAGE, true);
    inner = inner < place ? inner : b->stack.depth;
    uint64_t line = hash_place(b, place) + hash_place(b, inner);
    uint64_t key = gs_hash_mix(gs_hash_mix(line, hash_place(b, caller)), dialect);
    key = found || *via.text || dialect != GS_DIALECT_CUDA ? gs_hash_text(key, via.text) : 0;
    uint32_t site = gs_map_number(&b->site_ids, key);
    if (site == b->sites->list.count)
        GS_PUSH(b->sites->list,
                (gs_site){make_place(b, place), make_place(b, caller), make_place(b, inner),
                          *via.text ? gs_arena_copy(&b->sites->arena, via.text) : NULL, dialect,
                          is_in_module(b, place), gs_map_number(&b->line_ids, line)});
    b->sites->of_frame[stack] = site;
    if (found)
        b->sites->place_of_frame[stack] =
            (uint32_t)(b->stack.at[place].frame - b->trace->frames.at);
    b->sites->route_of_frame[stack] = find_route(b, place, python);
}

static void resolve(builder *b, uint32_t stack, const gs_api *api, const gs_op *op)
{
    if (stack == GS_NONE || b->done[stack])
        return;
    b->done[stack] = true;
    gs_stack_read(&b->stack, &b->sites->stacks, stack, api, gs_op_kernel(b->trace, op));
    add_site(b, stack);
}

void gs_sites_build(gs_sites *sites, const gs_trace *trace, const gs_settings *settings)
{
    size_t frames = trace->frames.count;
    *sites = (gs_sites){.stacks = gs_stacks_find(trace, settings),
                        .of_frame = gs_alloc(frames, sizeof(uint32_t)),
                        .route_of_frame = gs_alloc(frames, sizeof(uint32_t)),
                        .place_of_frame = gs_alloc_indexes(frames),
                        .topics_of_frame = gs_topics_find(trace)};
    builder *b = sites->builder = gs_alloc(1, sizeof *b);
    b->sites = sites;
    b->trace = trace;
    b->done = gs_alloc(frames, sizeof(bool));
    GS_PUSH(sites->list, (gs_site){0});
    gs_map_number(&b->site_ids, 0);
    gs_map_number(&b->line_ids, 0);
    gs_map_number(&b->route_ids, 0);

    GS_EACH(call, trace->calls) {
        const gs_api *api = gs_call_api(trace, call);
        bool launched = api->class == GS_API_LAUNCH && call->op != GS_NONE;
        resolve(b, call->stack, api, launched ? &trace->ops.at[call->op] : NULL);
    }
    for (uint32_t op = 0; trace->node_stacks && op < trace->ops.count; op++)
        resolve(b, trace->node_stacks[op], NULL, &trace->ops.at[op]);
    GS_EACH(thread, trace->threads) {
        GS_EACH(sample, thread->samples)
            resolve(b, (uint32_t)sample->stack, NULL, NULL);
    }
}

static const gs_site *site_of(const gs_sites *sites, uint32_t stack)
{
    return &sites->list.at[gs_sites_index(sites, stack)];
}

/* A forward line may be known in one pass and not in the next, so it is no part of `line_id`. */
uint32_t gs_sites_add_backward(gs_sites *sites, uint32_t stack, uint32_t backward, uint32_t forward)
{
    builder *b = sites->builder;
    b->sites = sites;
    resolve(b, backward, NULL, NULL);
    resolve(b, forward, NULL, NULL);
    bool has_line = gs_sites_place_frame(sites, backward) != GS_NONE;
    uint32_t outer = has_line ? backward : forward;
    if (gs_sites_place_frame(sites, stack) != GS_NONE ||
        gs_sites_place_frame(sites, outer) == GS_NONE)
        return gs_sites_index(sites, stack);

    gs_stack_read(&b->stack, &sites->stacks, stack, NULL, NULL);
    gs_name step = gs_stack_backward_step(&b->stack);
    uint64_t key = gs_hash_text(gs_hash_mix(has_line, gs_sites_index(sites, stack)), step.text);
    key =
        gs_hash_mix(gs_hash_mix(key, gs_sites_index(sites, outer)), gs_sites_index(sites, forward));
    uint32_t index = gs_map_number(&b->site_ids, key);
    if (index < sites->list.count)
        return index;
    gs_site site = *site_of(sites, stack);
    site.place = site_of(sites, outer)->place;
    site.caller = site_of(sites, outer)->caller;
    if (has_line)
        site.line_id =
            gs_map_number(&b->line_ids, gs_hash_text(site_of(sites, outer)->line_id, step.text));
    site.in_backward = true;
    site.backward_step = *step.text ? gs_arena_copy(&sites->arena, step.text) : NULL;
    site.forward = site_of(sites, forward)->place;
    GS_PUSH(sites->list, site);
    return index;
}

static void free_builder(builder *b)
{
    if (!b)
        return;
    free(b->done);
    gs_map_free(&b->site_ids);
    gs_map_free(&b->line_ids);
    gs_map_free(&b->route_ids);
    free(b);
}

void gs_sites_free(gs_sites *sites)
{
    free_builder(sites->builder);
    gs_stacks_free(&sites->stacks);
    free(sites->list.at);
    free(sites->of_frame);
    free(sites->route_of_frame);
    free(sites->place_of_frame);
    free(sites->topics_of_frame);
    gs_arena_free(&sites->arena);
    *sites = (gs_sites){0};
}
