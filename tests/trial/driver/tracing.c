/* Enough for the recorder, under the fake CUPTI, to leave a trace that `try` can work from. */
#include "tests/trial/driver/sim.h"

enum {
    SHORT_NS = 900,
    BYTES_PER_NS = 50
};

#define NAME(function) [CUPTI_DRIVER_TRACE_CBID_##function] = #function

const char *fake_function_name(CUpti_CallbackDomain domain, CUpti_CallbackId id)
{
    static const char *const names[CUPTI_DRIVER_TRACE_CBID_SIZE] = {
        NAME(cuLaunchKernel),  NAME(cuStreamSynchronize),  NAME(cuMemAlloc_v2),
        NAME(cuMemFree_v2),    NAME(cuMemsetD8Async),      NAME(cuMemcpyHtoD_v2),
        NAME(cuMemcpyDtoH_v2), NAME(cuMemcpyHtoDAsync_v2), NAME(cuMemcpyDtoHAsync_v2),
    };
    return domain == CUPTI_CB_DOMAIN_DRIVER_API && id < COUNT(names) ? names[id] : NULL;
}

/* The recorder calls the driver. */
#define UNLOCKED(call)                                                                             \
    (pthread_mutex_unlock(&sim_lock), (call), (void)pthread_mutex_lock(&sim_lock))

void sim_cross(CUpti_CallbackId id, CUpti_ApiCallbackSite site, const void *parameters)
{
    if (fake_attached)
        UNLOCKED(fake_cross(CUPTI_CB_DOMAIN_DRIVER_API, id, site, parameters));
}

void sim_wait_as_traced(void)
{
    uint64_t end = fake_free_at;
    struct timespec until = {(time_t)(end / 1000000000), (long)(end % 1000000000)};
    if (end > fake_now())
        UNLOCKED(clock_nanosleep(CLOCK_REALTIME, TIMER_ABSTIME, &until, NULL));
}

void sim_trace_start(void)
{
    UNLOCKED(fake_start());
}

void sim_trace_context(void)
{
    fake_context = (uint32_t)(uintptr_t)&sim_context;
    UNLOCKED(fake_announce_context());
}

static uint32_t id_of(CUstream stream)
{
    return stream == LEGACY ? LEGACY_STREAM : (uint32_t)(uintptr_t)stream;
}

void sim_trace_stream(CUstream stream)
{
    RECORD(0, CUpti_ActivityStream, STREAM, .contextId = fake_context, .streamId = id_of(stream),
           .flag = stream->flags ? CUPTI_ACTIVITY_STREAM_CREATE_FLAG_NON_BLOCKING
                                 : CUPTI_ACTIVITY_STREAM_CREATE_FLAG_DEFAULT);
}

static uint8_t kind_of(uint64_t buffer_id)
{
    return buffer_id ? CUPTI_ACTIVITY_MEMORY_KIND_DEVICE : CUPTI_ACTIVITY_MEMORY_KIND_PAGEABLE;
}

void sim_trace_work(CUstream stream, const operation *work)
{
    if (!fake_attached || !work->counted)
        return;
    uint64_t length = work->bytes / BYTES_PER_NS;
    if (work->function && strcmp(work->function->kernel->name, "dawdle") == 0)
        memcpy(&length, work->arguments, sizeof length);
    fake_span span = fake_schedule(SHORT_NS + length);
    if (work->function)
        RECORD(span.end, CUpti_ActivityKernel9, CONCURRENT_KERNEL, ON_STREAM(span, id_of(stream)),
               .completed = span.end, .name = work->function->kernel->name,
               .gridX = (int)work->grid, .gridY = 1, .gridZ = 1, .blockX = (int)work->block,
               .blockY = 1, .blockZ = 1, .registersPerThread = 16);
    else if (work->element)
        RECORD(span.end, CUpti_ActivityMemset4, MEMSET, ON_STREAM(span, id_of(stream)),
               .bytes = work->bytes, .memoryKind = kind_of(work->to_id));
    else
        RECORD(span.end, CUpti_ActivityMemcpy5, MEMCPY, ON_STREAM(span, id_of(stream)),
               .bytes = work->bytes, .srcKind = kind_of(work->from_id),
               .dstKind = kind_of(work->to_id),
               .copyKind = !work->from_id ? CUPTI_ACTIVITY_MEMCPY_KIND_HTOD
                           : !work->to_id ? CUPTI_ACTIVITY_MEMCPY_KIND_DTOH
                                          : CUPTI_ACTIVITY_MEMCPY_KIND_DTOD);
}
