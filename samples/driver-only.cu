/* A program with no CUDA runtime: it loads PTX through the driver, and waits for the context after
 * every launch. The fixed form waits once. */
#include "sample.h"

#include <cuda.h>

constexpr int BLOCK = 256;

static const char PTX[] = R"(
.version 7.0
.target sm_70
.address_size 64
.visible .entry advance(.param .u64 cells, .param .u32 rounds)
{
    .reg .pred more;
    .reg .u32 block, size, index, left;
    .reg .u64 base, at;
    .reg .f32 x, minus;
    ld.param.u64 base, [cells];
    ld.param.u32 left, [rounds];
    mov.u32 block, %ctaid.x;
    mov.u32 size, %ntid.x;
    mov.u32 index, %tid.x;
    mad.lo.u32 index, block, size, index;
    mad.wide.u32 at, index, 4, base;
    ld.f32 x, [at];
again:
    neg.f32 minus, x;
    fma.rn.f32 x, minus, x, 1.9;
    sub.u32 left, left, 1;
    setp.gt.s32 more, left, 0;
    @more bra again;
    st.f32 [at], x;
    ret;
})";

void run()
{
    int rounds = option("rounds", 2000), steps = option("steps", 800), sms = 0;
    CUdevice device;
    CUcontext context;
    CUmodule module;
    CUfunction advance;
    CUdeviceptr cells;
    CHECK(cuInit(0));
    CHECK(cuDeviceGet(&device, 0));
    CHECK(cuDeviceGetAttribute(&sms, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, device));
    CHECK(cuDevicePrimaryCtxRetain(&context, device));
    CHECK(cuCtxSetCurrent(context));
    CHECK(cuModuleLoadData(&module, PTX));
    CHECK(cuModuleGetFunction(&advance, module, "advance"));
    int blocks = 8 * sms;
    CHECK(cuMemAlloc(&cells, sizeof(float) * blocks * BLOCK));
    CHECK(cuMemsetD32(cells, 0, (size_t)blocks * BLOCK));
    void *arguments[] = {&cells, &rounds};
    CHECK(cuCtxSynchronize());

    int64_t start = now_ns();
    for (int step = 0; step < steps; step++) {
        CHECK(cuLaunchKernel(advance, blocks, 1, 1, BLOCK, 1, 1, 0, nullptr, arguments, nullptr));
        if (!fixed)
            CHECK(cuCtxSynchronize()); // expect: explicit-sync
    }
    float first[BLOCK];
    CHECK(cuMemcpyDtoH(first, cells, sizeof first));
    report_time((now_ns() - start) / (steps ? steps : 1));
    report_result(first, sizeof first);
    issued.kernels += steps;
    issued.memsets++;
    issued.copies++;
    CHECK(cuMemFree(cells));
    CHECK(cuModuleUnload(module));
}
