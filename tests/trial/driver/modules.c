/* Modules and libraries. Whatever is loaded, it holds what kernels.cu does. */
#include "tests/trial/driver/sim.h"
#include "tests/trial/kernels.h"

#include <unistd.h>

typedef struct {
    bool alive, is_library;
    CUdeviceptr variable;
} module;

static module modules[16];
static struct CUfunc_st functions[128];

static void store_mixed(const operation *work, CUdeviceptr to, CUdeviceptr from, uint64_t value)
{
    uint64_t *target = sim_reach(to, sizeof *target), *source = sim_reach(from, sizeof *source);
    if (target && source)
        __atomic_store_n(target, mixed(*source, value, work->grid, work->block), __ATOMIC_RELEASE);
}

static void mix(const operation *work)
{
    uint64_t given[3];
    memcpy(given, work->arguments, sizeof given);
    store_mixed(work, given[0], given[1], given[2]);
}

static void mix_odd(const operation *work)
{
    struct {
        uint8_t tiny;
        CUdeviceptr cell;
        uint16_t small;
        number_list numbers;
    } given;
    memcpy(&given, work->arguments, sizeof given);
    store_mixed(work, given.cell, given.cell, odd_value(given.tiny, given.small, &given.numbers));
}

/* This GPU is a millisecond late anyway. */
static void dawdle(const operation *work)
{
    uint64_t nanoseconds;
    memcpy(&nanoseconds, work->arguments, sizeof nanoseconds);
    if (nanoseconds > 1000000)
        usleep(nanoseconds / 1000);
}

static const kernel kernels[] = {
    {"mix", mix, 3, {0, 8, 16}, {8, 8, 8}},
    {"mix_odd", mix_odd, 4, {0, 8, 16, 20}, {1, 8, 2, sizeof(number_list)}},
    {"dawdle", dawdle, 1, {0}, {8}},
};

const kernel *sim_kernel(CUfunction function)
{
    if (function < functions || function >= functions + COUNT(functions) || !function->id)
        sim_abort("a kernel is used that is not loaded");
    return function->kernel;
}

static CUresult load(void *handle, bool is_library)
{
    for (module *each = modules; each < modules + COUNT(modules); each++) {
        if (each->alive)
            continue;
        *each = (module){true, is_library};
        return ANSWER((module **)handle, each);
    }
    return CUDA_ERROR_OUT_OF_MEMORY;
}

static void forget(module *gone)
{
    for (size_t i = 0; i < COUNT(functions); i++)
        if (functions[i].module == gone)
            functions[i] = (struct CUfunc_st){0};
    if (gone->variable)
        sim_release(sim_buffer(gone->variable));
    *gone = (module){0};
}

/* Libraries belong to no context. */
void sim_reset_modules(void)
{
    for (module *each = modules; each < modules + COUNT(modules); each++)
        if (each->is_library)
            each->variable = 0;
        else
            forget(each);
}

static CUresult unload(void *handle)
{
    TRY(sim_wait_for_all());
    forget(handle);
    return CUDA_SUCCESS;
}

static CUresult get_function(void *handle, const void *from, const char *name, bool of_library)
{
    static uint64_t last_id;
    const kernel *named = kernels;
    while (strcmp(named->name, name) != 0)
        if (++named == kernels + COUNT(kernels))
            return CUDA_ERROR_NOT_FOUND;
    CUfunction vacant = NULL;
    for (CUfunction each = functions; each < functions + COUNT(functions); each++) {
        if (each->module == from && each->kernel == named && each->is_library_kernel == of_library)
            return ANSWER((CUfunction *)handle, each);
        vacant = vacant || each->id ? vacant : each;
    }
    if (!vacant)
        return CUDA_ERROR_OUT_OF_MEMORY;
    *vacant = (struct CUfunc_st){++last_id, named, from, of_library};
    return ANSWER((CUfunction *)handle, vacant);
}

static CUresult get_variable(CUdeviceptr *address, size_t *size, void *handle, const char *name)
{
    module *from = handle;
    if (strcmp(name, "managed_cell") != 0)
        return CUDA_ERROR_NOT_FOUND;
    if (!from->variable) {
        TRY(sim_allocate(&from->variable, sizeof(uint64_t), MANAGED));
        memset((void *)from->variable, 0, sizeof(uint64_t));
    }
    if (size)
        *size = sizeof(uint64_t);
    return address ? ANSWER(address, from->variable) : CUDA_SUCCESS;
}

static CUresult check_kind(CUfunction function, bool of_library)
{
    sim_kernel(function);
    return function->is_library_kernel == of_library ? CUDA_SUCCESS : CUDA_ERROR_INVALID_HANDLE;
}

static CUresult get_parameter(CUfunction function, bool of_library, size_t index, size_t *offset,
                              size_t *size)
{
    TRY(check_kind(function, of_library));
    if (index >= function->kernel->count)
        return CUDA_ERROR_INVALID_VALUE;
    *offset = function->kernel->offsets[index];
    return size ? ANSWER(size, function->kernel->sizes[index]) : CUDA_SUCCESS;
}

static int attribute(CUfunction_attribute which)
{
    return which == CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK           ? 1024
           : which == CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES ? 48 << 10
                                                                      : 0;
}

ENTRY(cuModuleLoadData, (CUmodule * handle, const void *image), load(handle, false))
ENTRY(cuModuleUnload, (CUmodule handle), unload(handle))
ENTRY(cuModuleGetFunction, (CUfunction * function, CUmodule handle, const char *name),
      get_function(function, handle, name, false))
ENTRY(cuModuleGetGlobal_v2,
      (CUdeviceptr * address, size_t *size, CUmodule handle, const char *name),
      get_variable(address, size, handle, name))
ENTRY_WITHOUT_CONTEXT(cuLibraryLoadData,
                      (CUlibrary * handle, const void *code, CUjit_option *jit, void **jit_values,
                       unsigned jit_count, CUlibraryOption *options, void **values, unsigned count),
                      load(handle, true))
ENTRY_WITHOUT_CONTEXT(cuLibraryUnload, (CUlibrary handle), unload(handle))
ENTRY_WITHOUT_CONTEXT(cuLibraryGetKernel, (CUkernel * found, CUlibrary handle, const char *name),
                      get_function(found, handle, name, true))
ENTRY(cuLibraryGetManaged,
      (CUdeviceptr * address, size_t *size, CUlibrary handle, const char *name),
      get_variable(address, size, handle, name))
ENTRY(cuKernelGetFunction, (CUfunction * function, CUkernel handle),
      check_kind((CUfunction)handle, true)
          ?: get_function(function, ((CUfunction)handle)->module,
                          ((CUfunction)handle)->kernel->name, false))
ENTRY(cuKernelGetParamInfo, (CUkernel handle, size_t index, size_t *offset, size_t *size),
      get_parameter((CUfunction)handle, true, index, offset, size))
ENTRY(cuFuncGetParamInfo, (CUfunction function, size_t index, size_t *offset, size_t *size),
      get_parameter(function, false, index, offset, size))
ENTRY(cuFuncGetAttribute, (int *value, CUfunction_attribute which, CUfunction function),
      check_kind(function, false) ?: ANSWER(value, attribute(which)))
ENTRY(cuFuncGetName, (const char **name, CUfunction function),
      check_kind(function, false) ?: ANSWER(name, function->kernel->name))
