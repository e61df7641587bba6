#include "cupti/facts/arguments.h"

#include "cupti/clock.h"
#include "cupti/facts/digest.h"
#include "cupti/facts/driver.h"
#include "cupti/facts/reader.h"
#include "cupti/lane.h"

#include <stdatomic.h>
#include <stdlib.h>

enum {
    UNKNOWN_LAYOUT = UINT16_MAX,
    MOST_ARGUMENTS = 1024
};

static _Atomic unsigned unloads;

void gs_arguments_forget_kernels(void)
{
    unloads++;
}

/* A launch takes a function or a kernel, and the first query turns a kernel down. */
static uint16_t ask_sizes(CUfunction kernel, uint16_t *sizes)
{
    gs_parameter_query *query = gs_driver.FuncGetParamInfo;
    for (uint16_t count = 0; query && count < MOST_ARGUMENTS;) {
        size_t offset, size;
        CUresult result = query(kernel, count, &offset, &size);
        if (result == CUDA_ERROR_INVALID_VALUE)
            return count;
        if (result == CUDA_SUCCESS)
            sizes[count++] = (uint16_t)size;
        else if (result == CUDA_ERROR_INVALID_HANDLE && query != gs_driver.KernelGetParamInfo)
            query = gs_driver.KernelGetParamInfo;
        else
            break;
    }
    return UNKNOWN_LAYOUT;
}

/* GS_NONE without memory. */
static uint32_t learn_layout(gs_argument_state *state, CUfunction kernel)
{
    size_t needed = state->used + 1 + MOST_ARGUMENTS;
    if (needed > state->capacity) {
        uint16_t *grown = reallocarray(state->sizes, 2 * needed, sizeof *grown);
        if (!grown)
            return GS_NONE;
        state->sizes = grown;
        state->capacity = 2 * needed;
    }
    uint16_t *layout = state->sizes + state->used;
    layout[0] = ask_sizes(kernel, layout + 1);
    state->used += 1 + (layout[0] == UNKNOWN_LAYOUT ? 0 : layout[0]);
    return (uint32_t)(layout - state->sizes);
}

/* NULL where the driver does not tell. */
static const uint16_t *layout_of(const gs_driver_call *call, CUfunction kernel)
{
    gs_argument_state *state = &call->state->arguments;
    if (state->unloads != unloads) {
        state->unloads = unloads;
        state->used = 0;
        gs_map_free(&state->layouts);
    }
    uint64_t key = gs_hash_fold(0, (uintptr_t)kernel) ^ (uintptr_t)call->data->symbolName;
    uint32_t index = gs_map_get(&state->layouts, key);
    if (index == GS_NONE) {
        int64_t since = gs_now();
        index = learn_layout(state, kernel);
        if (index == GS_NONE)
            return NULL;
        gs_map_put(&state->layouts, key, index);
        gs_lane_put_delay(GS_DELAY_TRACER, call->state->thread, since, gs_now());
    }
    return state->sizes[index] == UNKNOWN_LAYOUT ? NULL : state->sizes + index;
}

/* Where the arguments lie in one buffer, this is that buffer. */
typedef struct {
    const char *bytes;
    size_t size;
} packed_arguments;

static packed_arguments find_packed(void *const *extra)
{
    packed_arguments packed = {0};
    for (; extra && extra[0] != CU_LAUNCH_PARAM_END; extra += 2) {
        if (extra[0] == CU_LAUNCH_PARAM_BUFFER_POINTER)
            packed.bytes = extra[1];
        else if (extra[0] == CU_LAUNCH_PARAM_BUFFER_SIZE)
            packed.size = *(const size_t *)extra[1];
    }
    return packed;
}

static void take(const gs_driver_call *call, CUfunction kernel, void *const *pointers,
                 void *const *extra)
{
    gs_argument_event *launch = &call->state->arguments.launch;
    packed_arguments packed = pointers ? (packed_arguments){0} : find_packed(extra);
    const uint16_t *layout = pointers ? layout_of(call, kernel) : NULL;
    if (pointers && !layout)
        return;
    launch->kernel = (uintptr_t)kernel;
    launch->correlation = call->data->correlationId;
    launch->count = layout ? layout[0] : packed.bytes != NULL;
    if (packed.bytes)
        launch->digests[0] = (uint32_t)gs_digest(packed.bytes, packed.size);
    for (uint32_t i = 0; layout && i < launch->count; i++) {
        uint64_t digest = pointers[i] ? gs_digest(pointers[i], layout[1 + i]) : 0;
        uint32_t *last = &launch->digests[GS_ARGUMENT_LIMIT - 1];
        if (i < GS_ARGUMENT_LIMIT)
            launch->digests[i] = (uint32_t)digest;
        else
            *last = (uint32_t)gs_digest_join(*last, digest);
    }
}

static void read_launch(const gs_driver_call *call)
{
    const cuLaunchKernel_params *given = call->parameters;
    take(call, given->f, given->kernelParams, given->extra);
}

static void read_configured_launch(const gs_driver_call *call)
{
    const cuLaunchKernelEx_params *given = call->parameters;
    take(call, given->f, given->kernelParams, given->extra);
}

static void read_cooperative_launch(const gs_driver_call *call)
{
    const cuLaunchCooperativeKernel_params *given = call->parameters;
    take(call, given->f, given->kernelParams, NULL);
}

const gs_fact_reader gs_argument_readers[] = {
    {"cuLaunchKernel", read_launch},
    {"cuLaunchKernelEx", read_configured_launch},
    {"cuLaunchCooperativeKernel", read_cooperative_launch},
    {NULL},
};

void gs_arguments_send(gs_argument_state *state, uint64_t stack)
{
    gs_argument_event *launch = &state->launch;
    if (!launch->kernel)
        return;
    launch->stack = stack;
    size_t count = (size_t)gs_min(launch->count, GS_ARGUMENT_LIMIT);
    gs_lane_put(GS_EVENT_ARGUMENTS, launch,
                offsetof(gs_argument_event, digests) + count * sizeof *launch->digests);
    launch->kernel = 0;
}

void gs_arguments_close(gs_argument_state *state)
{
    gs_map_free(&state->layouts);
    free(state->sizes);
}
