#include "analysis/kernels.h"

#include "findings/capacity.h"
#include "findings/finding.h"
#include "model/place.h"
#include "model/thresholds.h"
#include "util/units.h"

#include <stdlib.h>
#include <string.h>

enum {
    MOST_KERNELS = 500,
    MOST_LAUNCHERS = 32,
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

static int by_launched_time(const void *left, const void *right)
{
    const gs_launcher *a = left;
    const gs_launcher *b = right;
    return a->total != b->total ? GS_ORDER(b->total, a->total)
                                : GS_ORDER(a->place.line, b->place.line);
}

void gs_launchers_join(gs_launchers *launchers)
{
    gs_map numbers = {0};
    size_t kept = 0;
    GS_EACH(launcher, *launchers) {
        uint64_t key = gs_hash_text(gs_hash_text(0, launcher->via), launcher->place.file);
        uint32_t at =
            gs_map_number(&numbers, gs_hash_text(key, gs_place_full_text(&launcher->place).text));
        if (at == kept) {
            launchers->at[kept++] = *launcher;
            continue;
        }
        launchers->at[at].count = gs_add(launchers->at[at].count, launcher->count);
        launchers->at[at].total = gs_add(launchers->at[at].total, launcher->total);
    }
    gs_map_free(&numbers);
    launchers->count = kept;
    GS_SORT(*launchers, by_launched_time);
    launchers->count = (size_t)gs_min((int64_t)kept, MOST_LAUNCHERS);
}

/* The window's kernels by shape and site. Fills `longest`, for each shape. */
static gs_tally tally_launches(const gs_model *model, int64_t *longest)
{
    const gs_trace *trace = model->trace;
    gs_tally launches = {0};
    for (uint32_t i = gs_trace_find_op(trace, model->window.span.start);
         i < trace->ops.count && trace->ops.at[i].start < model->window.span.end; i++) {
        const gs_op *op = &trace->ops.at[i];
        if (gs_op_shape(trace, op)->kind != GS_OP_KERNEL)
            continue;
        uint64_t site = (uint64_t)(gs_model_op_site(model, i) - model->sites.list.at);
        gs_tally_add(&launches, site << 32 | op->shape, i, op->end - op->start);
        longest[op->shape] = gs_max(longest[op->shape], op->end - op->start);
    }
    return launches;
}

/* An empty row for each kernel, with the shape that took most time. `rows` numbers them by key. */
static void add_rows(gs_analysis *analysis, const gs_trace *trace, const gs_tally *launches,
                     gs_map *rows)
{
    gs_tally shapes = {0};
    GS_EACH(entry, launches->entries)
        gs_tally_add(&shapes, trace->ops.at[entry->first].shape, entry->first, entry->total);
    gs_tally_sort(&shapes);
    GS_EACH(entry, shapes.entries) {
        const gs_op *op = &trace->ops.at[entry->first];
        if (gs_map_number(rows, kernel_key(gs_op_shape(trace, op))) == analysis->kernels.count)
            GS_PUSH(analysis->kernels,
                    (gs_kernel_summary){.shape = *gs_op_shape(trace, op),
                                        .device = trace->devices.at[gs_op_device(trace, op)]});
    }
    gs_tally_free(&shapes);
}

static void detach_from_trace(gs_kernel_summary *kernel, gs_arena *arena)
{
    kernel->shape.name = gs_arena_copy(arena, kernel->shape.name);
    kernel->device.name = gs_arena_copy(arena, kernel->device.name);
    kernel->device.uuid = gs_arena_copy(arena, kernel->device.uuid);
    gs_launchers_join(&kernel->launchers);
    GS_EACH(launcher, kernel->launchers) {
        launcher->via = gs_arena_copy(arena, launcher->via);
        launcher->place = gs_place_copy(arena, &launcher->place);
    }
}

void gs_kernels_list(gs_analysis *analysis, const gs_model *model)
{
    const gs_trace *trace = model->trace;
    int64_t *longest = gs_alloc(trace->shapes.count, sizeof *longest);
    gs_tally launches = tally_launches(model, longest);
    gs_map rows = {0};
    add_rows(analysis, trace, &launches, &rows);
    GS_EACH(entry, launches.entries) {
        const gs_op *op = &trace->ops.at[entry->first];
        const gs_site *site = gs_model_op_site(model, entry->first);
        gs_kernel_summary *kernel =
            &analysis->kernels.at[gs_map_get(&rows, kernel_key(gs_op_shape(trace, op)))];
        kernel->count += entry->count;
        kernel->total = gs_add(kernel->total, entry->total);
        kernel->longest = gs_max(kernel->longest, longest[op->shape]);
        if (site->via || gs_place_known(&site->place))
            GS_PUSH(kernel->launchers,
                    (gs_launcher){site->via, site->place, entry->count, entry->total});
    }
    GS_SORT(analysis->kernels, by_total);
    while (analysis->kernels.count > MOST_KERNELS)
        free(analysis->kernels.at[--analysis->kernels.count].launchers.at);
    GS_EACH(kernel, analysis->kernels)
        detach_from_trace(kernel, &analysis->arena);
    gs_map_free(&rows);
    gs_tally_free(&launches);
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

gs_kernel_table gs_kernel_table_of(const gs_analysis *analysis)
{
    gs_kernel_shares shares = gs_kernel_shares_of(analysis);
    gs_kernel_table table = {gs_alloc(shares.count, sizeof *table.at), shares.count, shares.count};
    gs_map numbers = {0};
    GS_EACH(share, shares)
        table.at[gs_map_number(&numbers, gs_hash_text(0, share->name.text))].sum = *share;
    GS_EACH(kernel, analysis->kernels) {
        gs_kernel_row *row =
            &table.at[gs_map_get(&numbers, gs_hash_text(0, gs_shape_text(&kernel->shape).text))];
        GS_PUSH(row->variants, (uint32_t)(kernel - analysis->kernels.at));
        GS_EACH(launcher, kernel->launchers)
            GS_PUSH(row->launchers, *launcher);
    }
    GS_EACH(row, table)
        gs_launchers_join(&row->launchers);
    gs_map_free(&numbers);
    free(shares.at);
    return table;
}

void gs_kernel_table_free(gs_kernel_table *table)
{
    GS_EACH(row, *table) {
        free(row->variants.at);
        free(row->launchers.at);
    }
    free(table->at);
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
