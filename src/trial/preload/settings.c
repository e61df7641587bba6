#include "trial/preload/settings.h"

#include "trial/preload/process.h"

enum {
    MOST_POOLS = 32
};

static struct {
    CUmemoryPool pool;
    cuuint64_t threshold;
} pools[MOST_POOLS];
static size_t pool_count;

static bool sets(gs_experiment_setting setting)
{
    return gs_process.runs[GS_EXPERIMENT_SETTINGS] && gs_process.orders.settings & setting;
}

static unsigned change_flags(unsigned flags, unsigned changed)
{
    if (!sets(GS_SET_SPIN))
        return flags;
    gs_process_count_changed(GS_EXPERIMENT_SETTINGS, changed != flags);
    return changed;
}

unsigned gs_settings_context_flags(unsigned flags)
{
    return change_flags(flags, (flags & ~(unsigned)CU_CTX_SCHED_MASK) | CU_CTX_SCHED_SPIN);
}

unsigned gs_settings_event_flags(unsigned flags)
{
    return change_flags(flags, flags & ~(unsigned)CU_EVENT_BLOCKING_SYNC);
}

static size_t index_of(CUmemoryPool pool)
{
    size_t index = 0;
    while (index < pool_count && pools[index].pool != pool)
        index++;
    return index;
}

static CUresult set_threshold(CUmemoryPool pool, cuuint64_t threshold)
{
    return gs_real.cuMemPoolSetAttribute(pool, CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, &threshold);
}

void gs_settings_keep_pool(CUmemoryPool pool)
{
    CUdevice device;
    if (!sets(GS_SET_KEEP_POOL) ||
        (!pool && (gs_real.cuCtxGetDevice(&device) || gs_real.cuDeviceGetMemPool(&pool, device))))
        return;
    gs_process_lock();
    if (index_of(pool) == pool_count && pool_count < MOST_POOLS && !gs_process.captures) {
        pools[pool_count].pool = pool;
        gs_real.cuMemPoolGetAttribute(pool, CU_MEMPOOL_ATTR_RELEASE_THRESHOLD,
                                      &pools[pool_count++].threshold);
        gs_process_count_changed(GS_EXPERIMENT_SETTINGS,
                                 set_threshold(pool, UINT64_MAX) == CUDA_SUCCESS);
    }
    gs_process_unlock();
}

void gs_settings_forget_pool(CUmemoryPool pool)
{
    gs_process_lock();
    size_t index = index_of(pool);
    if (index < pool_count)
        pools[index] = pools[--pool_count];
    gs_process_unlock();
}

bool gs_settings_restore_pools(void)
{
    gs_process_lock();
    bool any = pool_count > 0;
    while (pool_count) {
        pool_count--;
        set_threshold(pools[pool_count].pool, pools[pool_count].threshold);
        gs_real.cuMemPoolTrimTo(pools[pool_count].pool, pools[pool_count].threshold);
    }
    gs_process_unlock();
    return any;
}
