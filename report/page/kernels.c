#include "report/page/data.h"

#include "analysis/kernels.h"
#include "model/occupancy.h"
#include "model/place.h"
#include "report/events.h"
#include "report/wording.h"

#define MAX_KERNELS 300
#define MAX_VARIANTS 12
#define MAX_LAUNCHERS 8
#define WARP_SIZE 32
#define MAX_BLOCK_SIZE 1024
#define MAX_REGISTERS 255
#define SHARED_STEP 1024
/* More than any GPU has: it bounds the sweep over a damaged trace's device. */
#define MAX_SHARED (1 << 20)

typedef struct {
    const char *key;
    int64_t first, last, step;
    void (*set)(gs_shape_row *shape, int64_t value);
} sweep;

static void set_threads(gs_shape_row *shape, int64_t threads)
{
    shape->block_x = threads;
    shape->block_y = shape->block_z = 1;
}

static void set_registers(gs_shape_row *shape, int64_t registers)
{
    shape->registers = registers;
}

static void set_shared(gs_shape_row *shape, int64_t bytes)
{
    shape->static_shared = 0;
    shape->dynamic_shared = bytes;
}

/* A step function, as pairs of a value and the occupancy from there on. */
static void put_curve(gs_json *json, const gs_kernel_summary *kernel, sweep over, int64_t now)
{
    gs_json_begin(json, over.key);
    gs_json_integer(json, "now", now);
    gs_json_integer(json, "last", over.last);
    gs_json_begin_list(json, "steps");
    double previous = -1;
    for (int64_t value = over.first; value <= over.last; value += over.step) {
        gs_shape_row shape = kernel->shape;
        gs_occupancy occupancy;
        over.set(&shape, value);
        bool fits = gs_occupancy_compute(&occupancy, &kernel->device, &shape);
        double share = fits ? occupancy.theoretical : 0;
        if (share != previous) {
            gs_json_integer(json, NULL, value);
            gs_json_real(json, NULL, share);
        }
        previous = share;
    }
    gs_json_end_list(json);
    gs_json_end(json);
}

static void put_occupancy(gs_json *json, const gs_kernel_summary *kernel)
{
    const gs_shape_row *shape = &kernel->shape;
    gs_occupancy occupancy;
    if (!gs_occupancy_compute(&occupancy, &kernel->device, shape)) {
        gs_json_null(json, "occupancy");
        return;
    }
    gs_device_row device = gs_device_complete(&kernel->device);
    int64_t most_shared = gs_min(device.shared_per_sm, MAX_SHARED);
    gs_json_begin(json, "occupancy");
    gs_json_real(json, "share", occupancy.theoretical);
    gs_json_text(json, "limiter", gs_limit_name(occupancy.limiter));
    gs_json_integer(json, "blocksPerSm", occupancy.blocks_per_sm);
    gs_json_integer(json, "blocks", occupancy.blocks);
    gs_json_integer(json, "capacity", occupancy.capacity);
    gs_json_real(json, "filled", occupancy.filled);
    put_curve(json, kernel, (sweep){"threads", WARP_SIZE, MAX_BLOCK_SIZE, WARP_SIZE, set_threads},
              occupancy.threads);
    put_curve(json, kernel, (sweep){"registers", 1, MAX_REGISTERS, 1, set_registers},
              shape->registers);
    put_curve(json, kernel, (sweep){"shared", 0, most_shared, SHARED_STEP, set_shared},
              gs_clamp(shape->static_shared, 0, MAX_SHARED) +
                  gs_clamp(shape->dynamic_shared, 0, MAX_SHARED));
    gs_json_end(json);
}

/* The count of graphs cannot tell: it includes those that were recorded by node. */
static bool has_whole_graphs(const gs_page_input *page)
{
    GS_EACH(loop, page->analysis->loops)
        if (loop->graph_time > 0)
            return true;
    const gs_model *model = page->model;
    if (!model)
        return false;
    for (uint32_t i = model->window.first_op; i < model->window.end_op; i++)
        if (gs_op_shape(model->trace, &model->trace->ops.at[i])->kind == GS_OP_GRAPH)
            return true;
    return false;
}

static void put_variant(gs_page_input *page, const gs_kernel_summary *kernel)
{
    gs_json *json = &page->json;
    gs_json_begin(json, NULL);
    gs_page_text(page, "fullName", kernel->shape.name);
    gs_json_text(json, "launch", gs_event_shape_text(&page->arena, &kernel->shape));
    gs_json_integer(json, "count", kernel->count);
    gs_json_integer(json, "total", kernel->total);
    put_occupancy(json, kernel);
    gs_json_end(json);
}

static void put_launchers(gs_page_input *page, gs_launchers launchers)
{
    gs_json *json = &page->json;
    gs_json_begin_list(json, "launchers");
    for (size_t i = 0; i < launchers.count && i < MAX_LAUNCHERS; i++) {
        gs_json_begin(json, NULL);
        gs_page_text(page, "operator", launchers.at[i].via);
        gs_json_text(json, "site", gs_place_text(&launchers.at[i].place).text);
        gs_json_integer(json, "count", launchers.at[i].count);
        gs_json_integer(json, "total", launchers.at[i].total);
        gs_json_end(json);
    }
    gs_json_end_list(json);
}

static void put_kernel(gs_page_input *page, const gs_kernel_row *kernel)
{
    gs_json *json = &page->json;
    const gs_kernel_summary *all = page->analysis->kernels.at;
    int64_t longest = 0;
    GS_EACH(variant, kernel->variants)
        longest = gs_max(longest, all[*variant].longest);
    gs_json_begin(json, NULL);
    gs_json_text(json, "name", kernel->sum.name.text);
    gs_json_integer(json, "count", kernel->sum.count);
    gs_json_integer(json, "total", kernel->sum.total);
    gs_json_integer(json, "longest", longest);
    gs_json_real(json, "share", kernel->sum.share);
    put_launchers(page, kernel->launchers);
    gs_json_integer(json, "variantCount", (int64_t)kernel->variants.count);
    gs_json_begin_list(json, "variants");
    /* Past the analysis's first kernels, each name keeps only its largest. */
    for (size_t i = 0; i < kernel->variants.count && i < MAX_VARIANTS; i++)
        if (i == 0 || kernel->variants.at[i] < MAX_KERNELS)
            put_variant(page, &all[kernel->variants.at[i]]);
    gs_json_end_list(json);
    gs_json_end(json);
}

void gs_page_kernels(gs_page_input *page)
{
    const gs_analysis *analysis = page->analysis;
    gs_json *json = &page->json;
    gs_kernel_table kernels = gs_kernel_table_of(analysis);
    gs_json_text(json, "graphs",
                 has_whole_graphs(page) ? gs_wording_graphs(&page->arena, analysis) : NULL);
    gs_json_text(json, "summed", gs_wording_summed(&page->arena, analysis));
    gs_json_integer(json, "kernelCount", (int64_t)kernels.count);
    gs_json_begin_list(json, "kernels");
    for (size_t i = 0; i < kernels.count && i < MAX_KERNELS; i++)
        put_kernel(page, &kernels.at[i]);
    gs_json_end_list(json);
    gs_kernel_table_free(&kernels);
}
