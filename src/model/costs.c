#include "model/costs.h"

#include "model/order.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    LAUNCH_SAMPLES = 20000
};
/* The runtime and the tracer spend up to this much on a launch outside its timestamps. */
#define AROUND_LAUNCH (GS_US * 7 / 10)
/* A launch that is slower than this is held up by something other than cold caches. */
#define COLDEST_LAUNCH (250 * GS_US)
/* Tracing a graph as a whole costs more for more nodes, whose number is not recorded. */
#define TRACED_NODES (30 * GS_US)
/* CUPTI instruments each block: nanoseconds of an SM's time, up to this share of a kernel's. */
#define TRACED_BLOCK 9.0
#define TRACED_KERNEL_SHARE 0.06

/* The reference machine: an H100 with driver 580 (docs/figures.md). */
static const struct {
    const char *name;
    int64_t value;
    bool on_host;
} reference[] = {
    {"launch", 3470, true},
    {"traced_launch", 5270, true},
    {"copy_call", 1900, true},
    {"traced_copy_call", 3200, true},
    {"sync_call", 250, true},
    {"traced_sync_call", 950, true},
    {"other_call", 1170, true},
    {"traced_other_call", 1870, true},
    {"graph_launch", 1770, true},
    {"traced_graph_launch", 4700, true},
    {"graph_launch_node", 1, true},
    {"round_trip", 9100, true},
    {"traced_round_trip", 11250, true},
    {"stream_slot", 1855, false},
    {"traced_stream_slot", 1860, false},
    {"graph_slot", 783, false},
    {"graph_gap", 1720, false},
    {"traced_graph_gap", 3080, false},
    {"empty_kernel", 864, false},
    {"pinned_copy_latency", 2380, false},
    {"pinned_h2d_mbps", 48000, false},
    {"pinned_d2h_mbps", 52000, false},
};

typedef struct {
    const gs_trace *trace;
    double host_scale;
} source;

static int64_t calibrated(const gs_trace *trace, const char *name)
{
    char key[64];
    snprintf(key, sizeof key, "cost.%s", name);
    int64_t value = gs_trace_meta_number(trace, key, -1);
    return value < GS_SECOND ? value : -1;
}

static int64_t cost(const source *from, const char *name)
{
    int64_t value = calibrated(from->trace, name);
    for (size_t i = 0; value < 0 && i < GS_COUNT(reference); i++)
        if (strcmp(reference[i].name, name) == 0)
            value = gs_scale(reference[i].value, reference[i].on_host ? from->host_scale : 1);
    return value;
}

static int64_t added(const source *from, const char *name)
{
    char traced[48];
    snprintf(traced, sizeof traced, "traced_%s", name);
    return gs_max(0, cost(from, traced) - cost(from, name));
}

static int64_t median_launch(const gs_model *model, int64_t fallback)
{
    const gs_trace *trace = model->trace;
    gs_values durations = {0};
    size_t stride = (trace->calls.count / LAUNCH_SAMPLES) | 1;
    for (size_t i = 0; i < trace->calls.count; i += stride) {
        const gs_call *call = &trace->calls.at[i];
        if (gs_call_api(trace, call)->class == GS_API_LAUNCH && call->op != GS_NONE &&
            model->waits[i].kind == GS_WAIT_NONE && !gs_model_is_first_use(model, (uint32_t)i))
            GS_PUSH(durations, call->end - call->start +
                                   gs_min(call->start - gs_model_gap(model, (uint32_t)i).start,
                                          AROUND_LAUNCH));
    }
    int64_t median = durations.count < 8 ? fallback : gs_values_quantile(&durations, 0.5, 0);
    free(durations.at);
    return median;
}

static bool traces_operators(const gs_trace *trace)
{
    GS_EACH(frame, trace->frames)
        if (frame->kind == GS_FRAME_OPERATOR)
            return true;
    return false;
}

void gs_costs_estimate(gs_costs *costs, const gs_model *model)
{
    const gs_trace *trace = model->trace;
    source from = {trace, 1};
    int64_t expected = cost(&from, "traced_launch");
    from.host_scale =
        gs_share(gs_clamp(median_launch(model, expected), expected / 3, 3 * expected), expected);
    int64_t kernel = cost(&from, "empty_kernel");
    *costs = (gs_costs){
        .calibrated = calibrated(trace, "launch") >= 0,
        .launch = cost(&from, "launch"),
        .copy_call = cost(&from, "copy_call"),
        .sync_call = cost(&from, "sync_call"),
        .graph_launch = cost(&from, "graph_launch"),
        .graph_launch_node = cost(&from, "graph_launch_node"),
        .stream_gap = cost(&from, "stream_slot") - kernel,
        .node_gap = cost(&from, "graph_slot") - kernel,
        .graph_gap = cost(&from, "graph_gap") - kernel,
        .pinned_latency = cost(&from, "pinned_copy_latency"),
        .to_device_rate = (double)gs_max(1, cost(&from, "pinned_h2d_mbps")) / 1000,
        .to_host_rate = (double)gs_max(1, cost(&from, "pinned_d2h_mbps")) / 1000,
        .tracer_launch = added(&from, "launch"),
        .tracer_copy = added(&from, "copy_call"),
        .tracer_sync = added(&from, "sync_call"),
        .tracer_graph = added(&from, "graph_launch"),
        .tracer_other = added(&from, "other_call"),
        .tracer_gap = added(&from, "stream_slot"),
        .tracer_graph_gap = added(&from, "graph_gap"),
    };
    costs->tracer_latency = gs_max(0, added(&from, "round_trip") - costs->tracer_launch);
    costs->tracer_launch_share = gs_share(costs->tracer_launch, cost(&from, "traced_launch"));
    costs->doubt = costs->calibrated ? 0.2 : 0.35;
    /* PyTorch's profiler took a step from 11.6 to 16.7 ms by tracing operators as well. */
    if (traces_operators(trace)) {
        costs->tracer_host_share = 0.35;
        costs->doubt = 0.8;
    }
}

/* A launch with cold caches is slow throughout, in the tracer's code as in the driver's. */
static int64_t steady_cost(const gs_costs *costs, const gs_api *api, int64_t whole)
{
    switch (api->class) {
    case GS_API_LAUNCH:
        return gs_scale(whole, costs->tracer_launch_share);
    case GS_API_GRAPH_LAUNCH:
        if (costs->tracer_graph == 0)
            return 0;
        return gs_max(costs->tracer_graph,
                      gs_min(whole, TRACED_NODES) * 3 / 4 +
                          gs_scale(gs_max(0, whole - TRACED_NODES), costs->tracer_launch_share));
    case GS_API_COPY:
    case GS_API_MEMSET:
        return costs->tracer_copy;
    default:
        return gs_api_is_sync(api) ? costs->tracer_sync : costs->tracer_other;
    }
}

gs_tracer_cost gs_costs_tracer(const gs_model *model, uint32_t index)
{
    const gs_call *call = &model->trace->calls.at[index];
    gs_span gap = gs_model_gap(model, index);
    int64_t host = gap.end - gap.start;
    gs_span working = {call->start + model->waits[index].ns, call->end};
    int64_t own =
        working.end - working.start - gs_spans_overlap(&model->tracer[call->thread], working);
    int64_t whole =
        gs_model_is_first_use(model, index) ? model->costs.launch : gs_min(own, COLDEST_LAUNCH);
    int64_t total = steady_cost(&model->costs, gs_call_api(model->trace, call),
                                whole + gs_min(host, AROUND_LAUNCH));
    /* Part of the cost falls outside the call's timestamps, where it looks like host code. */
    int64_t before = gs_min(gs_min(total / 3, model->costs.tracer_other), host * 3 / 4);
    int64_t operators = gs_scale(gs_min(host, 100 * GS_US), model->costs.tracer_host_share);
    /* A framework's dispatch fills the caches, and runs slower once the tracer has been in them. */
    int64_t evicted =
        call->op != GS_NONE && gs_model_site(model, index)->dialect >= GS_DIALECT_PYTORCH
            ? gs_min(host * 3 / 10, 5 * model->costs.tracer_launch / 2)
            : 0;
    return (gs_tracer_cost){gs_min(total - before, own * 3 / 4),
                            gs_max(gs_min(before + evicted, host), operators)};
}

int64_t gs_costs_kernel_tracer(const gs_model *model, uint32_t index)
{
    const gs_op *op = &model->trace->ops.at[index];
    const gs_shape_row *shape = gs_op_shape(model->trace, op);
    int64_t sms = model->trace->devices.at[gs_op_device(model->trace, op)].sm_count;
    if (shape->kind != GS_OP_KERNEL || sms <= 0 || model->costs.tracer_launch == 0)
        return 0;
    double blocks = (double)shape->grid_x * (double)shape->grid_y * (double)shape->grid_z;
    return (int64_t)fmax(0, fmin(blocks / (double)sms * TRACED_BLOCK,
                                 (double)(op->end - op->start) * TRACED_KERNEL_SHARE));
}
