#include "trial/preload/kernels.h"

#include "util/map.h"

#include <stdlib.h>
#include <string.h>

enum {
    MOST_KERNELS = 1 << 16,
    MOST_PROOFS = 1 << 16
};

static gs_known_kernel *kernels[MOST_KERNELS];
static uint32_t kernel_count;
static gs_map numbers, proofs;
/* Each setting's value, and for each handle a hash of them all. Both are kept above 0. */
static gs_map settings;
static uint64_t settings_serial = 1;

static uint64_t key_of(CUfunction handle, CUcontext context)
{
    return gs_hash_fold(gs_hash_fold(0, (uintptr_t)handle), (uintptr_t)context);
}

gs_known_kernel *gs_kernels_find(CUfunction handle, CUcontext context)
{
    uint32_t number = gs_map_get(&numbers, key_of(handle, context));
    return number == GS_NONE ? NULL : kernels[number];
}

/* A launch takes a function or a kernel, and a query for functions turns a kernel down. */
static CUfunction function_of(CUfunction handle)
{
    size_t offset, size;
    CUfunction function = handle;
    if (gs_real.cuFuncGetParamInfo(handle, 0, &offset, &size) == CUDA_ERROR_INVALID_HANDLE)
        gs_real.cuKernelGetFunction(&function, (CUkernel)handle);
    return function;
}

static void ask_layout(gs_known_kernel *kernel, gs_kernel_parameter *parameters)
{
    while (kernel->parameter_count < GS_MOST_PARAMETERS) {
        size_t offset, size;
        CUresult result =
            gs_real.cuFuncGetParamInfo(kernel->function, kernel->parameter_count, &offset, &size);
        kernel->has_layout = result == CUDA_ERROR_INVALID_VALUE;
        if (result != CUDA_SUCCESS)
            return;
        parameters[kernel->parameter_count++] =
            (gs_kernel_parameter){(uint32_t)offset, (uint32_t)size};
        if (offset + size > kernel->argument_size)
            kernel->argument_size = (uint32_t)(offset + size);
    }
}

gs_known_kernel *gs_kernels_learn(CUfunction handle, CUcontext context)
{
    gs_known_kernel *kernel = gs_kernels_find(handle, context);
    if (kernel || kernel_count == MOST_KERNELS)
        return kernel;
    gs_known_kernel head = {.handle = handle, .function = function_of(handle)};
    gs_kernel_parameter parameters[GS_MOST_PARAMETERS];
    ask_layout(&head, parameters);
    int width = 0;
    gs_real.cuFuncGetAttribute(&width, CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH, head.function);
    head.has_clusters = width != 0;

    size_t size = head.parameter_count * sizeof *parameters;
    kernel = malloc(sizeof head + size);
    if (!kernel || gs_map_put(&numbers, key_of(handle, context), kernel_count) < 0) {
        free(kernel);
        return NULL;
    }
    *kernel = head;
    memcpy(kernel->parameters, parameters, size);
    return kernels[kernel_count++] = kernel;
}

void gs_kernels_forget(void)
{
    while (kernel_count)
        free(kernels[--kernel_count]);
    gs_map_free(&numbers);
    gs_map_free(&proofs);
    gs_map_free(&settings);
}

static uint32_t stored(uint64_t key)
{
    uint32_t value = gs_map_get(&settings, key);
    return value == GS_NONE ? 0 : value;
}

static uint32_t storable(uint64_t setting, int value)
{
    return (uint32_t)(gs_hash_mix(setting, (unsigned)value) >> 33) | 1;
}

uint64_t gs_kernel_settings(gs_known_kernel *kernel)
{
    if (kernel->settings_serial != settings_serial)
        kernel->settings =
            (uint64_t)stored((uintptr_t)kernel->handle) << 32 | stored((uintptr_t)kernel->function);
    kernel->settings_serial = settings_serial;
    return kernel->settings;
}

bool gs_kernels_have_setting(CUfunction handle, uint64_t setting, int value)
{
    return stored(gs_hash_mix(setting, (uintptr_t)handle)) == storable(setting, value);
}

/* Libraries switch between a few values, and a kernel then comes back to a hash that it has had. */
void gs_kernels_note_setting(CUfunction handle, uint64_t setting, int value)
{
    uint64_t key = gs_hash_mix(setting, (uintptr_t)handle);
    uint32_t all = stored((uintptr_t)handle) ^ stored(key) ^ storable(setting, value);
    gs_map_put(&settings, key, storable(setting, value));
    gs_map_put(&settings, (uintptr_t)handle, all);
    settings_serial++;
}

void gs_form_prove(uint64_t form)
{
    if (proofs.count > MOST_PROOFS)
        gs_map_free(&proofs);
    gs_map_put(&proofs, form, 0);
}

bool gs_form_is_proven(uint64_t form)
{
    return gs_map_get(&proofs, form) != GS_NONE;
}

const void *gs_launch_argument(const gs_launch_request *request,
                               const gs_kernel_parameter *parameter, uint32_t index)
{
    if (request->arguments)
        return request->extra ? NULL : request->arguments[index];
    const char *bytes = NULL;
    size_t size = 0;
    for (void **extra = request->extra; extra && extra[0] != CU_LAUNCH_PARAM_END; extra += 2) {
        if (extra[0] == CU_LAUNCH_PARAM_BUFFER_POINTER)
            bytes = extra[1];
        else if (extra[0] == CU_LAUNCH_PARAM_BUFFER_SIZE && extra[1])
            size = *(const size_t *)extra[1];
        else
            return NULL;
    }
    return bytes && parameter->offset + parameter->size <= size ? bytes + parameter->offset : NULL;
}
