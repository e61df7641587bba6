/* The few questions that the recorder puts to the driver, each once for a kernel, a stream or a
 * device. None waits for the GPU, or is forbidden during a capture. */
#ifndef GS_CUPTI_FACTS_DRIVER_H
#define GS_CUPTI_FACTS_DRIVER_H

#include <cuda.h>

typedef CUresult gs_parameter_query(void *kernel, size_t index, size_t *offset, size_t *size);

/* Each is NULL where the driver is too old for it. */
typedef struct {
    gs_parameter_query *FuncGetParamInfo, *KernelGetParamInfo;
    CUresult (*StreamGetCtx)(CUstream stream, CUcontext *context);
    CUresult (*DeviceGetAttribute)(int *value, CUdevice_attribute attribute, CUdevice device);
    CUresult (*DeviceGetCount)(int *count);
} gs_driver_functions;

/* Constant once loaded. */
extern gs_driver_functions gs_driver;

void gs_driver_load(void);
/* 0 where the driver does not say. */
int gs_driver_count_devices(void);

#endif
