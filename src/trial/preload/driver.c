#include "trial/preload/driver.h"

#include "trial/preload/shim.h"
#include "util/numbers.h"

gs_real_functions gs_real;

static CUresult missing(void)
{
    return CUDA_ERROR_NOT_SUPPORTED;
}

static void *find(const char *name)
{
    void *function = gapscope_trial_shim.driver_symbol(name);
    return function ? function : (void *)missing;
}

/* The header turns a name into that of its latest version. */
#define TEXT(name) #name
#define FIND(name) gs_real.name = (__typeof__(name) *)find(TEXT(name));

void gs_real_find(void){GS_REAL_FUNCTIONS(FIND)}

CUcontext gs_context_current(void)
{
    CUcontext context = NULL;
    gs_real.cuCtxGetCurrent(&context);
    return context;
}

bool gs_context_enter(CUcontext context)
{
    return gs_context_current() != context && gs_real.cuCtxPushCurrent(context) == CUDA_SUCCESS;
}

void gs_context_leave(bool entered)
{
    if (entered)
        gs_real.cuCtxPopCurrent(&(CUcontext){NULL});
}

int gs_context_attribute(CUdevice_attribute attribute)
{
    CUdevice device;
    int value = 0;
    if (gs_real.cuCtxGetDevice(&device) == CUDA_SUCCESS)
        gs_real.cuDeviceGetAttribute(&value, attribute, device);
    return value;
}

bool gs_stream_is_capturing(CUstream stream)
{
    CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
    gs_real.cuStreamIsCapturing(stream, &status);
    return status != CU_STREAM_CAPTURE_STATUS_NONE;
}

gs_pointer_facts gs_pointer_examine(CUdeviceptr address, size_t size)
{
    CUpointer_attribute asked[] = {
        CU_POINTER_ATTRIBUTE_MEMORY_TYPE,      CU_POINTER_ATTRIBUTE_IS_MANAGED,
        CU_POINTER_ATTRIBUTE_RANGE_START_ADDR, CU_POINTER_ATTRIBUTE_RANGE_SIZE,
        CU_POINTER_ATTRIBUTE_BUFFER_ID,        CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL,
        CU_POINTER_ATTRIBUTE_SYNC_MEMOPS};
    gs_pointer_facts facts = {0};
    uint64_t managed = 0, start = 0, length = 0, blocks = 0;
    void *answers[] = {&facts.type,   &managed,      &start, &length,
                       &facts.buffer, &facts.device, &blocks};
    if (gs_real.cuPointerGetAttributes(GS_COUNT(asked), asked, answers, address) != CUDA_SUCCESS)
        return (gs_pointer_facts){0};
    facts.is_managed = managed;
    facts.is_plain = facts.type == CU_MEMORYTYPE_DEVICE && !managed && !blocks &&
                     address - start < length && size <= length - (address - start);
    return facts;
}
