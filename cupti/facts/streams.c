#include "cupti/facts/streams.h"

#include "cupti/facts/driver.h"
#include "cupti/library.h"
#include "util/map.h"
#include "util/numbers.h"

#include <stdatomic.h>

static _Atomic unsigned losses;

/* The driver checks the handle before CUPTI gets it. A stream need not be the current context's. */
static gs_stream_id ask(CUstream handle, CUcontext context)
{
    gs_stream_id id = {0};
    bool is_default = handle == CU_STREAM_LEGACY || handle == CU_STREAM_PER_THREAD;
    if (!is_default && (!gs_driver.StreamGetCtx || gs_driver.StreamGetCtx(handle, &context)))
        return id;
    if (!context || gs_cupti.GetContextId(context, &id.context) ||
        gs_cupti.GetStreamIdEx(context, is_default ? NULL : handle, handle == CU_STREAM_PER_THREAD,
                               &id.stream))
        id.stream = 0;
    return id;
}

gs_stream_id gs_streams_identify(gs_stream_cache *cache, CUstream handle, CUcontext current,
                                 bool is_per_thread)
{
    if (!handle)
        handle = is_per_thread ? CU_STREAM_PER_THREAD : CU_STREAM_LEGACY;
    size_t place = (gs_hash_fold(0, (uintptr_t)handle) >> 40) % GS_COUNT(cache->recent);
    __typeof__(&cache->recent[0]) known = &cache->recent[place];
    unsigned now = losses;
    if (known->handle != handle || known->current != current || known->losses != now ||
        !known->id.stream)
        *known = (__typeof__(*known)){handle, current, now, ask(handle, current)};
    return known->id;
}

void gs_streams_forget(void)
{
    losses++;
}
