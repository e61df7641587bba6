#include "calibrate/probe.h"

#include "calibrate/driver.h"
#include "util/numbers.h"

#include <sched.h>
#include <stdlib.h>
#include <time.h>

#define TRIALS 45
/* Far fewer than a stream's queue holds, so that no call waits for room. */
#define BATCH 100
#define LARGE_BATCH 4
#define GRAPH_NODES 101
#define TINY_BYTES 8
#define SMALL_BYTES 4096
#define LARGE_BYTES (16 << 20)

/* gs_hold keeps the stream busy for so many nanoseconds. */
static const char ptx[] = ".version 6.0\n"
                          ".target sm_50\n"
                          ".address_size 64\n"
                          ".visible .entry " GS_PROBE_KERNEL "(.param .u64 unused) { ret; }\n"
                          ".visible .entry gs_hold(.param .u64 length) {\n"
                          "    .reg .pred early;\n"
                          "    .reg .u64 now, end;\n"
                          "    ld.param.u64 end, [length];\n"
                          "    mov.u64 now, %globaltimer;\n"
                          "    add.u64 end, end, now;\n"
                          "again:\n"
                          "    mov.u64 now, %globaltimer;\n"
                          "    setp.lt.u64 early, now, end;\n"
                          "    @early bra again;\n"
                          "    ret;\n"
                          "}\n";

typedef struct {
    gs_driver driver;
    int status; /* of the first call that failed */
    gs_handle stream, empty, hold, start, end, small_graph, large_graph;
    uint64_t device_memory;
    void *host_memory;
} gs_probe;

/* After a failure no further call is made, so only the end has to look. */
#define CALL(probe, function, ...)                                                                 \
    ((probe)->status = (probe)->status ? (probe)->status : (probe)->driver.function(__VA_ARGS__))

typedef void action(gs_probe *probe);

static int64_t now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * GS_SECOND + time.tv_nsec;
}

static void launch(gs_probe *probe, gs_handle kernel, int64_t argument)
{
    void *arguments[] = {&argument};
    CALL(probe, launch, kernel, 1, 1, 1, 1, 1, 1, 0, probe->stream, arguments, NULL);
}

static void launch_empty(gs_probe *probe)
{
    launch(probe, probe->empty, 0);
}

static void sync_stream(gs_probe *probe)
{
    CALL(probe, stream_sync, probe->stream);
}

static void round_trip(gs_probe *probe)
{
    launch_empty(probe);
    sync_stream(probe);
}

static void record_event(gs_probe *probe)
{
    CALL(probe, event_record, probe->end, probe->stream);
}

static void launch_small_graph(gs_probe *probe)
{
    CALL(probe, graph_launch, probe->small_graph, probe->stream);
}

static void launch_large_graph(gs_probe *probe)
{
    CALL(probe, graph_launch, probe->large_graph, probe->stream);
}

static void upload_tiny(gs_probe *probe)
{
    CALL(probe, upload, probe->device_memory, probe->host_memory, TINY_BYTES, probe->stream);
}

static void upload_small(gs_probe *probe)
{
    CALL(probe, upload, probe->device_memory, probe->host_memory, SMALL_BYTES, probe->stream);
}

static void upload_large(gs_probe *probe)
{
    CALL(probe, upload, probe->device_memory, probe->host_memory, LARGE_BYTES, probe->stream);
}

static void download_large(gs_probe *probe)
{
    CALL(probe, download, probe->host_memory, probe->device_memory, LARGE_BYTES, probe->stream);
}

/* The host's time to do something `count` times, starting on an idle stream. */
static int64_t time_host(gs_probe *probe, action *act, int count)
{
    int64_t start = now();
    for (int i = 0; i < count; i++)
        act(probe);
    int64_t took = now() - start;
    sync_stream(probe);
    return took;
}

/* The GPU's time for the same. It is held back until all is queued, so that the host's pace does
 * not show. */
static int64_t time_gpu(gs_probe *probe, action *act, int count)
{
    float milliseconds = 0;
    launch(probe, probe->hold, 2 * time_host(probe, act, count) + 100 * GS_US);
    CALL(probe, event_record, probe->start, probe->stream);
    for (int i = 0; i < count; i++)
        act(probe);
    record_event(probe);
    sync_stream(probe);
    CALL(probe, event_elapsed, &milliseconds, probe->start, probe->end);
    return gs_scale(GS_MS, milliseconds);
}

static int64_t typical(gs_probe *probe, int64_t (*timer)(gs_probe *, action *, int), action *act,
                       int count)
{
    gs_values times = {0};
    for (int trial = 0; trial < TRIALS; trial++)
        GS_PUSH(times, timer(probe, act, count) / count);
    int64_t median = gs_values_quantile(&times, 0.5, 0);
    free(times.at);
    return median;
}

static gs_handle make_graph(gs_probe *probe, int nodes)
{
    gs_handle graph = NULL, executable = NULL;
    CALL(probe, capture_begin, probe->stream, 0);
    for (int i = 0; i < nodes; i++)
        launch_empty(probe);
    CALL(probe, capture_end, probe->stream, &graph);
    CALL(probe, graph_instantiate, &executable, graph, 0);
    return executable;
}

static void set_up(gs_probe *probe, char *gpu)
{
    int device = 0;
    gs_handle context = NULL, module = NULL;
    CALL(probe, init, 0);
    CALL(probe, device_get, &device, 0);
    CALL(probe, device_name, gpu, GS_GPU_NAME_SIZE, device);
    CALL(probe, context_retain, &context, device);
    CALL(probe, context_set, context);
    CALL(probe, module_load, &module, ptx);
    CALL(probe, function_get, &probe->empty, module, GS_PROBE_KERNEL);
    CALL(probe, function_get, &probe->hold, module, "gs_hold");
    CALL(probe, stream_create, &probe->stream, 0);
    CALL(probe, event_create, &probe->start, 0);
    CALL(probe, event_create, &probe->end, 0);
    CALL(probe, allocate_device, &probe->device_memory, LARGE_BYTES);
    CALL(probe, allocate_pinned, &probe->host_memory, LARGE_BYTES);
    probe->small_graph = make_graph(probe, 1);
    probe->large_graph = make_graph(probe, GRAPH_NODES);
}

/* Cores differ in their distance from the GPU, and figures from several processes are subtracted.
 * Done after start-up, so that the driver's and the recorder's threads stay free. */
static void bind_to_last_cpu(void)
{
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) != 0)
        return;
    for (int cpu = 0; CPU_COUNT(&allowed) > 1; cpu++)
        CPU_CLR(cpu, &allowed);
    sched_setaffinity(0, sizeof allowed, &allowed);
}

static int64_t each_more_node(int64_t large, int64_t small)
{
    return gs_max(0, large - small) / (GRAPH_NODES - 1);
}

static int64_t megabytes_a_second(gs_probe *probe, action *copy)
{
    return gs_scale(1000, gs_share(LARGE_BYTES, typical(probe, time_gpu, copy, 1)));
}

static void measure(gs_probe *probe, gs_calibration *costs)
{
    static const struct {
        const char *name;
        int64_t (*timer)(gs_probe *, action *, int);
        action *act;
    } plain[] = {
        {"round_trip", time_host, round_trip},
        {"launch", time_host, launch_empty},
        {"copy_call", time_host, upload_tiny},
        {"sync_call", time_host, sync_stream},
        {"other_call", time_host, record_event},
        {"graph_launch", time_host, launch_small_graph},
        {"stream_slot", time_gpu, launch_empty},
        {"graph_gap", time_gpu, launch_small_graph},
        {"pinned_copy_latency", time_gpu, upload_tiny},
        {"copy_slot", time_gpu, upload_small},
    };
    /* The first pass over the driver's command buffers is slower than the rest, and a recorder's
     * threads are still starting. */
    typical(probe, time_host, launch_empty, 4 * BATCH);
    for (size_t i = 0; i < GS_COUNT(plain); i++)
        gs_calibration_set(costs, plain[i].name,
                           typical(probe, plain[i].timer, plain[i].act, BATCH));

    gs_calibration_set(costs, "graph_launch_node",
                       each_more_node(typical(probe, time_host, launch_large_graph, LARGE_BATCH),
                                      typical(probe, time_host, launch_small_graph, LARGE_BATCH)));
    gs_calibration_set(costs, "graph_slot",
                       each_more_node(typical(probe, time_gpu, launch_large_graph, LARGE_BATCH),
                                      typical(probe, time_gpu, launch_small_graph, LARGE_BATCH)));
    gs_calibration_set(costs, "pinned_h2d_mbps", megabytes_a_second(probe, upload_large));
    gs_calibration_set(costs, "pinned_d2h_mbps", megabytes_a_second(probe, download_large));
}

int gs_probe_measure(gs_calibration *costs, char gpu[GS_GPU_NAME_SIZE], gs_error *error)
{
    gs_probe probe = {0};
    if (gs_driver_load(&probe.driver, error) < 0)
        return -1;
    set_up(&probe, gpu);
    bind_to_last_cpu();
    measure(&probe, costs);
    if (probe.status == 0)
        return 0;
    const char *reason = NULL;
    probe.driver.error_text(probe.status, &reason);
    return gs_fail(error, GS_BAD_CALL, "CUDA failed with error %d (%s). Run 'gapscope doctor'",
                   probe.status, reason ? reason : "unknown");
}
