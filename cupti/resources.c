#include "cupti/resources.h"

#include "cupti/clock.h"
#include "cupti/cubin.h"
#include "cupti/facts/nodes.h"
#include "cupti/facts/reader.h"
#include "cupti/facts/regions.h"
#include "cupti/lane.h"

#include <stdatomic.h>

static atomic_bool device_launch;

static void see_module(const CUpti_ModuleResourceData *module)
{
    if (!device_launch && gs_cubin_launches_kernels(module->pCubin, module->cubinSize))
        device_launch = true;
    gs_mapping_row row = {.time_ns = gs_now(),
                          .kind = GS_MAPPING_MANAGED_VARIABLE,
                          .bytes =
                              (int64_t)gs_cubin_managed_bytes(module->pCubin, module->cubinSize)};
    if (row.bytes)
        gs_lane_put(GS_TABLE_MAPPINGS, &row, sizeof row);
}

void gs_resources_enable(CUpti_SubscriberHandle subscriber)
{
    static const CUpti_CallbackId wanted[] = {
        CUPTI_CBID_RESOURCE_CU_INIT_FINISHED,
        CUPTI_CBID_RESOURCE_CONTEXT_CREATED,
        CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING,
        CUPTI_CBID_RESOURCE_STREAM_DESTROY_STARTING,
        CUPTI_CBID_RESOURCE_MODULE_LOADED,
        CUPTI_CBID_RESOURCE_MODULE_UNLOAD_STARTING,
        CUPTI_CBID_RESOURCE_GRAPHNODE_CREATED,
        CUPTI_CBID_RESOURCE_GRAPHNODE_CLONED,
    };
    for (size_t i = 0; i < GS_COUNT(wanted); i++)
        gs_cupti.EnableCallback(1, subscriber, CUPTI_CB_DOMAIN_RESOURCE, wanted[i]);
}

void gs_resources_see(CUpti_CallbackId id, const CUpti_ResourceData *data)
{
    bool ends_context = id == CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING;
    bool is_copy = id == CUPTI_CBID_RESOURCE_GRAPHNODE_CLONED;
    if (ends_context)
        gs_regions_doubt();
    if (ends_context || id == CUPTI_CBID_RESOURCE_STREAM_DESTROY_STARTING)
        gs_streams_forget();
    if (ends_context || id == CUPTI_CBID_RESOURCE_MODULE_UNLOAD_STARTING)
        gs_arguments_forget_kernels();
    if (id == CUPTI_CBID_RESOURCE_MODULE_LOADED && data->resourceDescriptor)
        see_module(data->resourceDescriptor);
    if ((is_copy || id == CUPTI_CBID_RESOURCE_GRAPHNODE_CREATED) && data->resourceDescriptor)
        gs_nodes_see(data->resourceDescriptor, is_copy);
}

bool gs_resources_saw_device_launch(void)
{
    return device_launch;
}
