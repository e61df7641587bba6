#include "cupti/metadata.h"

#include "calibrate/cache.h"
#include "config/rank.h"
#include "cupti/library.h"
#include "util/numbers.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* No others are stored: environments hold secrets. */
static const char *const variables[] = {
    "CUDA_AUTO_BOOST",
    "CUDA_CACHE_DISABLE",
    "CUDA_CACHE_MAXSIZE",
    "CUDA_DEVICE_MAX_CONNECTIONS",
    "CUDA_DEVICE_MAX_COPY_CONNECTIONS",
    "CUDA_DEVICE_ORDER",
    "CUDA_DISABLE_PTX_JIT",
    "CUDA_FORCE_JIT",
    "CUDA_FORCE_PTX_JIT",
    "CUDA_LAUNCH_BLOCKING",
    "CUDA_MANAGED_FORCE_DEVICE_ALLOC",
    "CUDA_MODULE_DATA_LOADING",
    "CUDA_MODULE_LOADING",
    "CUDA_MPS_ACTIVE_THREAD_PERCENTAGE",
    "CUDA_SCALE_LAUNCH_QUEUES",
    "CUDA_VISIBLE_DEVICES",
    "PYTORCH_NO_CUDA_MEMORY_CACHING",
    "XLA_PYTHON_CLIENT_ALLOCATOR",
};

void gs_metadata_add(gs_sink *sink, const char *key, const char *value)
{
    sink->add(sink, GS_TABLE_META, &(gs_meta_row){key, value});
}

void gs_metadata_add_number(gs_sink *sink, const char *key, int64_t value)
{
    char text[24];
    snprintf(text, sizeof text, "%" PRId64, value);
    gs_metadata_add(sink, key, text);
}

static void add_if_set(gs_sink *sink, const char *key, int64_t value)
{
    if (value)
        gs_metadata_add_number(sink, key, value);
}

void gs_metadata_add_process(gs_sink *sink, const gs_recording *options, int64_t start)
{
    gs_metadata_add_number(sink, "start_ns", start);
    gs_metadata_add(sink, "program", program_invocation_name);
    if (gs_rank_of_process().rank >= 0)
        gs_metadata_add_number(sink, "rank", gs_rank_of_process().rank);
    add_if_set(sink, "light", options->light);
    add_if_set(sink, "graph_nodes", options->graph_nodes);
    add_if_set(sink, "ring_ns", options->ring);
    add_if_set(sink, "driver_version", gs_driver_version());
    add_if_set(sink, "cupti_version", gs_cupti.file.version);
    if (gs_cupti.file.handle)
        gs_metadata_add(sink, "cupti_path", gs_cupti.file.path);
    for (size_t i = 0; i < GS_COUNT(variables); i++) {
        char key[64];
        snprintf(key, sizeof key, "env.%s", variables[i]);
        const char *value = getenv(variables[i]);
        if (value)
            gs_metadata_add(sink, key, value);
    }
}

static void add_processor(gs_sink *sink)
{
    FILE *file = fopen("/proc/cpuinfo", "re");
    if (!file)
        return;
    char line[256], name[sizeof line];
    while (fgets(line, sizeof line, file)) {
        if (sscanf(line, "model name : %255[^\n]", name) == 1) {
            gs_metadata_add(sink, "cpu", name);
            break;
        }
    }
    fclose(file);
}

void gs_metadata_add_machine(gs_sink *sink)
{
    char host[HOST_NAME_MAX + 1] = "";
    gethostname(host, sizeof host - 1);
    gs_metadata_add(sink, "producer", PACKAGE_NAME);
    gs_metadata_add(sink, "producer_version", PACKAGE_VERSION);
    gs_metadata_add(sink, "host", host);
    gs_metadata_add_number(sink, "pid", getpid());
    gs_metadata_add_number(sink, "wall_clock", 1);
    add_processor(sink);
}

void gs_metadata_add_costs(gs_sink *sink, const char *gpu)
{
    gs_calibration costs = {0};
    gs_calibration_load(&costs, gpu);
    for (size_t i = 0; i < costs.count; i++) {
        char key[sizeof "cost." + sizeof costs.at[i].name];
        snprintf(key, sizeof key, "cost.%s", costs.at[i].name);
        gs_metadata_add_number(sink, key, costs.at[i].value);
    }
}
