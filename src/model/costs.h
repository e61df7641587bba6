/* What calls and launches cost on the traced machine, and how much of that is the tracer's.
 *
 * Values come from `gapscope calibrate` where the trace carries them. Otherwise they are those of
 * a reference machine, with the host's scaled by how long a launch takes in this trace. */
#ifndef GS_MODEL_COSTS_H
#define GS_MODEL_COSTS_H

#include "model/order.h"
#include "model/threads.h"

/* The runtime and the tracer spend up to this many nanoseconds on a call outside its timestamps. */
#define GS_AROUND_CALL 700

typedef struct {
    bool calibrated;
    double doubt; /* the share by which the tracer's cost may be wrong */

    /* Untraced. */
    int64_t launch, copy_call, sync_call;
    int64_t graph_launch, graph_launch_node;
    int64_t stream_gap;     /* between two queued kernels of a stream */
    int64_t node_gap;       /* between two nodes of a graph */
    int64_t graph_gap;      /* between two queued graphs */
    int64_t pinned_latency; /* also what handing over between a copy engine and the SMs takes */
    double to_device_rate, to_host_rate; /* of pinned copies, in bytes a nanosecond */

    /* What the tracer adds. */
    int64_t tracer_launch, tracer_copy, tracer_sync, tracer_graph, tracer_graph_node, tracer_other;
    int64_t tracer_gap, tracer_copy_gap, tracer_graph_gap; /* on the GPU, before each operation */
    int64_t tracer_latency;                                /* from a launch's return to a sync's */
    double tracer_launch_share;                            /* of a traced launch */
    double tracer_host_share; /* of the time outside CUDA, where operators are traced */
} gs_costs;

void gs_costs_estimate(gs_costs *costs, const gs_trace *trace, const gs_threads *threads,
                       const gs_wait *waits, const gs_spans *first_use);

#endif
