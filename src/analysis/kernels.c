#include "analysis/kernels.h"

#include "findings/capacity.h"
#include "model/place.h"
#include "model/thresholds.h"
#include "util/units.h"

#include <stdlib.h>
#include <string.h>

enum {
    MOST_KERNELS = 500,
    NAMED_KERNELS = 3
};

static uint64_t kernel_key(const gs_shape_row *shape)
{
    const int64_t resources[] = {shape->block_x,   shape->block_y,       shape->block_z,
                                 shape->registers, shape->static_shared, shape->dynamic_shared};
    return gs_hash_bytes(gs_hash_text(0, shape->name), resources, sizeof resources);
}

static int by_total(const void *left, const void *right)
{
    const gs_kernel_summary *a = left;
    const gs_kernel_summary *b = right;
    return a->total != b->total ? GS_ORDER(b->total, a->total) : GS_ORDER(a->shape.id, b->shape.id);
}

void gs_kernels_list(gs_analysis *analysis, const gs_model *model)
{
    const gs_trace *trace = model->trace;
    int64_t *longest = gs_alloc(trace->shapes.count, sizeof *longest);
    for (const gs_op *op = trace->ops.at + model->window.first_op;
         op < trace->ops.at + model->window.end_op; op++)
        longest[op->shape] = gs_max(longest[op->shape], op->end - op->start);
    gs_tally shapes = gs_kernels_tally(model, model->window.span);
    gs_map index = {0};
    GS_EACH(entry, shapes.entries) {
        const gs_op *op = &trace->ops.at[entry->first];
        uint32_t at = gs_map_number(&index, kernel_key(gs_op_shape(trace, op)));
        if (at == analysis->kernels.count)
            GS_PUSH(analysis->kernels,
                    (gs_kernel_summary){.shape = *gs_op_shape(trace, op),
                                        .device = trace->devices.at[gs_op_device(trace, op)]});
        gs_kernel_summary *kernel = &analysis->kernels.at[at];
        kernel->count += entry->count;
        kernel->total = gs_add(kernel->total, entry->total);
        kernel->longest = gs_max(kernel->longest, longest[op->shape]);
    }
    GS_SORT(analysis->kernels, by_total);
    analysis->kernels.count = (size_t)gs_min((int64_t)analysis->kernels.count, MOST_KERNELS);
    GS_EACH(kernel, analysis->kernels) {
        kernel->shape.name = gs_arena_copy(&analysis->arena, kernel->shape.name);
        kernel->device.name = gs_arena_copy(&analysis->arena, kernel->device.name);
        kernel->device.uuid = gs_arena_copy(&analysis->arena, kernel->device.uuid);
    }
    gs_map_free(&index);
    gs_tally_free(&shapes);
    free(longest);
}

static int by_share(const void *left, const void *right)
{
    const gs_kernel_share *a = left;
    const gs_kernel_share *b = right;
    return a->total != b->total ? GS_ORDER(b->total, a->total) : GS_ORDER(a->largest, b->largest);
}

gs_kernel_shares gs_kernel_shares_of(const gs_analysis *analysis)
{
    gs_kernel_shares shares = {0};
    gs_map numbers = {0};
    double all = 0;
    GS_EACH(kernel, analysis->kernels) {
        gs_name name = gs_shape_text(&kernel->shape);
        uint32_t number = gs_map_number(&numbers, gs_hash_text(0, name.text));
        if (number >= shares.count)
            GS_PUSH(shares, (gs_kernel_share){.name = name, .largest = kernel});
        gs_kernel_share *sum = &shares.at[number];
        sum->count = gs_clamp(sum->count + kernel->count, 0, GS_TIME_LIMIT);
        sum->total = gs_clamp(sum->total + kernel->total, 0, GS_TIME_LIMIT);
    }
    gs_map_free(&numbers);
    GS_EACH(sum, shares)
        all += (double)sum->total;
    GS_EACH(sum, shares)
        sum->share = all > 0 ? (double)sum->total / all : 0;
    GS_SORT(shares, by_share);
    return shares;
}

static bool names_kernel(const gs_verdict *verdict, const char *name)
{
    GS_EACH(own, verdict->kernels)
        if (strcmp(*own, name) == 0)
            return true;
    return false;
}

static void forget_kernels(gs_facts *facts)
{
    GS_EACH(fact, *facts)
        if (strcmp(fact->name, "kernel") == 0)
            facts->count = (size_t)(fact - facts->at);
}

void gs_verdict_quote_kernels(gs_verdict *verdict, const gs_analysis *analysis, gs_arena *arena)
{
    if (!verdict->kernels.count)
        return;
    gs_kernel_shares shares = gs_kernel_shares_of(analysis);
    const char *list = NULL;
    int named = 0;
    forget_kernels(&verdict->facts);
    verdict->text.text = NULL;
    GS_EACH(kernel, shares) {
        if (named == NAMED_KERNELS || (named && kernel->share < GS_SLIGHT))
            break;
        if (!names_kernel(verdict, kernel->name.text))
            continue;
        list = gs_arena_print(arena, "%s%s%s (%s)", list ? list : "", list ? ", " : "",
                              kernel->name.text, gs_percent_text(kernel->share).text);
        if (named++ > 0)
            continue;
        gs_facts_add(&verdict->facts, arena, "kernel", "%s", kernel->name.text);
        gs_facts_capacity(&verdict->facts, arena, &kernel->largest->device,
                          &kernel->largest->shape);
    }
    if (list)
        gs_facts_add(&verdict->facts, arena, "kernels", "%s", list);
    free(shares.at);
}
