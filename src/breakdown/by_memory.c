/* By the line that allocated GPU memory. A free, and the time in it, count with that line. */
#include "breakdown/blocks.h"
#include "breakdown/by_line.h"
#include "breakdown/counted.h"
#include "util/text.h"

#include <stdlib.h>

static uint32_t line_row(gs_viewer *viewer, uint32_t call)
{
    return gs_origin_row(viewer, gs_origin_of_call(viewer, call), gs_line_row_by_caller);
}

static void add_if(gs_viewer *viewer, uint32_t row, gs_amount amount, int64_t size, uint32_t call)
{
    if (gs_model_counts_call(viewer->model, call))
        gs_viewer_add(viewer, row, amount, size, gs_viewer_is_steady(viewer, call) ? size : 0);
}

static bool caches(const gs_trace *trace, gs_dialect dialect)
{
    const char *of_jax = gs_trace_meta(trace, "env.XLA_PYTHON_CLIENT_ALLOCATOR");
    return dialect == GS_DIALECT_CUPY ||
           (dialect == GS_DIALECT_JAX && !(of_jax && strcmp(of_jax, "platform") == 0)) ||
           (dialect == GS_DIALECT_PYTORCH &&
            !gs_trace_meta_number(trace, "env.PYTORCH_NO_CUDA_MEMORY_CACHING", 0));
}

static void note_allocator(gs_viewer *viewer, uint32_t call)
{
    const gs_trace *trace = viewer->model->trace;
    gs_memory_facts *facts = &viewer->result->memory;
    gs_dialect dialect = gs_model_site(viewer->model, call)->dialect;
    if (dialect >= GS_DIALECT_PYTORCH && !facts->cache && caches(trace, dialect))
        facts->cache = dialect;
    facts->pools |= gs_call_api(trace, &trace->calls.at[call])->async;
}

static void count_block(gs_viewer *viewer, const gs_memory_block *block)
{
    uint32_t row = viewer->call_rows[block->allocated] = line_row(viewer, block->allocated);
    int64_t steady = gs_viewer_is_steady(viewer, block->allocated) ? block->bytes : 0;
    int64_t peak = viewer->result->memory.peak_time;
    note_allocator(viewer, block->allocated);
    add_if(viewer, row, GS_AMOUNT_ALLOCATIONS, 1, block->allocated);
    add_if(viewer, row, GS_AMOUNT_ALLOCATED, block->bytes, block->allocated);
    if (block->freed != GS_NONE) {
        viewer->call_rows[block->freed] = row;
        add_if(viewer, row, GS_AMOUNT_FREED, block->bytes, block->freed);
    } else {
        gs_viewer_add(viewer, row, GS_AMOUNT_UNFREED, block->bytes, steady);
    }
    if (block->life.start <= peak && peak < block->life.end)
        gs_viewer_add(viewer, row, GS_AMOUNT_AT_PEAK, block->bytes, steady);
    gs_span life = {block->life.start, gs_min(block->life.end, viewer->model->trace->length)};
    gs_viewer_show(viewer,
                   (gs_row_piece){row, GS_AMOUNT_ALLOCATED, life, block->bytes, block->allocated});
}

/* Other profilers can have the calls without their sizes. */
static void count_unsized(gs_viewer *viewer)
{
    const gs_model *model = viewer->model;
    for (uint32_t i = model->window.first_call; i < model->window.end_call; i++) {
        const gs_call *call = &model->trace->calls.at[i];
        const gs_api *api = gs_call_api(model->trace, call);
        if (api->class != GS_API_ALLOCATE || api->pinned || call->result ||
            !gs_text_matches("*Malloc* *Alloc* *Create", api->name))
            continue;
        viewer->call_rows[i] = line_row(viewer, i);
        add_if(viewer, viewer->call_rows[i], GS_AMOUNT_ALLOCATIONS, 1, i);
        note_allocator(viewer, i);
        viewer->result->memory.unsized++;
    }
}

/* A pool that fills in the first few iterations is no leak. */
static int64_t count_allocating(const gs_viewer *viewer)
{
    const gs_loop *loop = gs_model_main_loop(viewer->model);
    size_t next = loop ? loop->warm_up : 0;
    int64_t count = 0;
    GS_EACH(allocation, viewer->model->trace->allocations) {
        if (!loop || !viewer->call_rows[allocation->call])
            continue;
        for (; next < loop->iterations.count &&
               loop->iterations.at[next].first_call <= allocation->call;
             next++)
            count += allocation->call < loop->iterations.at[next].end_call;
    }
    return count;
}

static void open_view(gs_viewer *viewer)
{
    const gs_trace *trace = viewer->model->trace;
    gs_span window = viewer->model->window.span;
    gs_blocks blocks = gs_blocks_find(trace);
    viewer->result->memory =
        (gs_memory_facts){.peak_time = gs_blocks_peak(&blocks, window, true).time,
                          .pinned_peak = gs_blocks_peak(&blocks, window, false).bytes,
                          .strangers = blocks.strangers,
                          .several_gpus = trace->devices.count > 1};
    GS_EACH(block, blocks.list)
        if (gs_block_is_on_gpu(block) && block->life.start <= window.end &&
            block->life.end >= window.start)
            count_block(viewer, block);
    viewer->result->memory.allocating = count_allocating(viewer);
    if (!trace->allocations.count)
        count_unsized(viewer);
    free(blocks.list.at);
}

const gs_view_steps gs_by_memory = {.rest = "(no allocation)", .open = open_view};
