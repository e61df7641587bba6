#include "cupti/facts/settings.h"

#include "cupti/clock.h"
#include "cupti/facts/reader.h"
#include "cupti/lane.h"

void gs_settings_put(gs_setting_name name, int64_t object, int64_t value)
{
    gs_setting_row row = {gs_now(), name, object, value};
    gs_lane_put(GS_TABLE_SETTINGS, &row, sizeof row);
}

static int64_t size_or_most(uint64_t size)
{
    return size > INT64_MAX ? INT64_MAX : (int64_t)size;
}

static void read_device_flags(const gs_driver_call *call)
{
    const cuDevicePrimaryCtxSetFlags_v2_params *given = call->parameters;
    gs_settings_put(GS_SETTING_DEVICE_FLAGS, given->dev, given->flags);
}

static void read_context_flags(const gs_driver_call *call)
{
    gs_settings_put(GS_SETTING_CONTEXT_FLAGS, call->data->contextUid,
                    *(const unsigned *)call->parameters);
}

static void context_made(CUcontext context, unsigned flags, const CUexecAffinityParam *shares,
                         int share_count)
{
    uint32_t id = 0;
    gs_cupti.GetContextId(context, &id);
    gs_settings_put(GS_SETTING_CONTEXT_FLAGS, id, flags);
    for (int i = 0; shares && i < share_count; i++)
        if (shares[i].type == CU_EXEC_AFFINITY_TYPE_SM_COUNT)
            gs_settings_put(GS_SETTING_CONTEXT_SMS, id, shares[i].param.smCount.val);
}

/* No one release's headers have all three versions. */
static void read_context_2(const gs_driver_call *call)
{
    const struct {
        CUcontext *context;
        unsigned flags;
    } *given = call->parameters;
    context_made(*given->context, given->flags, NULL, 0);
}

static void read_context_3(const gs_driver_call *call)
{
    const struct {
        CUcontext *context;
        const CUexecAffinityParam *shares;
        int share_count;
        unsigned flags;
    } *given = call->parameters;
    context_made(*given->context, given->flags, given->shares, given->share_count);
}

static void read_context_4(const gs_driver_call *call)
{
    const struct {
        CUcontext *context;
        const struct {
            const CUexecAffinityParam *shares;
            int share_count;
        } * more;
        unsigned flags;
    } *given = call->parameters;
    context_made(*given->context, given->flags, given->more ? given->more->shares : NULL,
                 given->more ? given->more->share_count : 0);
}

static void read_limit(const gs_driver_call *call)
{
    const cuCtxSetLimit_params *given = call->parameters;
    if (given->limit <= CU_LIMIT_PERSISTING_L2_CACHE_SIZE)
        gs_settings_put(GS_SETTING_STACK_SIZE + given->limit, call->data->contextUid,
                        size_or_most(given->value));
}

static void read_pool_attribute(const gs_driver_call *call)
{
    const cuMemPoolSetAttribute_params *given = call->parameters;
    unsigned place = given->attr - CU_MEMPOOL_ATTR_REUSE_FOLLOW_EVENT_DEPENDENCIES;
    if (given->attr == CU_MEMPOOL_ATTR_RELEASE_THRESHOLD)
        gs_settings_put(GS_SETTING_POOL_RELEASE_THRESHOLD, (intptr_t)given->pool,
                        size_or_most(*(const cuuint64_t *)given->value));
    else if (given->attr < CU_MEMPOOL_ATTR_RELEASE_THRESHOLD)
        gs_settings_put(GS_SETTING_POOL_FOLLOWS_EVENTS + place, (intptr_t)given->pool,
                        *(const int *)given->value);
}

/* Whether the program has chosen a device's pool. Until then the default pool is the one. */
static _Atomic uint64_t has_chosen_pool;

static void read_pool_choice(const gs_driver_call *call)
{
    const cuDeviceSetMemPool_params *given = call->parameters;
    has_chosen_pool |= UINT64_C(1) << (given->dev & 63);
    gs_settings_put(GS_SETTING_DEVICE_POOL, given->dev, (intptr_t)given->pool);
}

static void read_pool_query(const gs_driver_call *call)
{
    const cuDeviceGetMemPool_params *given = call->parameters;
    if (!(has_chosen_pool >> (given->dev & 63) & 1))
        gs_settings_put(GS_SETTING_DEVICE_POOL, given->dev, (intptr_t)*given->pool);
}

static void before_unload(const gs_driver_call *call)
{
    (void)call;
    gs_arguments_forget_kernels();
}

const gs_fact_reader gs_setting_readers[] = {
    {"cuDevicePrimaryCtxSetFlags", read_device_flags},
    {"cuDevicePrimaryCtxSetFlags_v2", read_device_flags},
    {"cuCtxSetFlags", read_context_flags},
    {"cuCtxCreate_v2", read_context_2},
    {"cuCtxCreate_v3", read_context_3},
    {"cuCtxCreate_v4", read_context_4},
    {"cuCtxSetLimit", read_limit},
    {"cuMemPoolSetAttribute", read_pool_attribute},
    {"cuDeviceSetMemPool", read_pool_choice},
    {"cuDeviceGetMemPool", read_pool_query},
    {"cuDeviceGetDefaultMemPool", read_pool_query},
    {"cuLibraryUnload", NULL, before_unload},
    {"cuModuleUnload", NULL, before_unload},
    {NULL},
};
