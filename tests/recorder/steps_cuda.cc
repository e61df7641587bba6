// The actor's steps that use CUDA and CUPTI.
#include "actor.h"

#include <atomic>
#include <thread>
#include <vector>

#include <cupti.h>
#include <nvtx3/nvToolsExt.h>

extern "C" CUresult cuProfilerStart();
extern "C" CUresult cuProfilerStop();

CUcontext context;
CUstream stream;
CUfunction spin, poke;
CUdeviceptr memory;

NOINLINE void launch(CUfunction kernel, long argument)
{
    void *arguments[] = {&argument};
    CHECK(cuLaunchKernel(kernel, 1, 1, 1, 32, 1, 1, 0, stream, arguments, nullptr));
}

namespace
{

const char kernels[] = R"(
.version 7.0
.target sm_70
.address_size 64
.visible .entry _Z4spinl(.param .u64 ns) {
    .reg .u64 end, now; .reg .pred early;
    ld.param.u64 end, [ns]; mov.u64 now, %globaltimer; add.u64 end, end, now;
again:
    mov.u64 now, %globaltimer; setp.lt.u64 early, now, end; @early bra again;
    ret;
}
.visible .entry poke(.param .u64 address) {
    .reg .u64 place;
    ld.param.u64 place, [address]; st.global.u64 [place], place;
    ret;
})";

CUgraphExec graph;

void open_device()
{
    CUmodule module;
    CHECK(cuInit(0));
    CHECK(cuDevicePrimaryCtxRetain(&context, 0));
    CHECK(cuCtxSetCurrent(context));
    CHECK(cuModuleLoadData(&module, kernels));
    CHECK(cuModuleGetFunction(&spin, module, "_Z4spinl"));
    CHECK(cuModuleGetFunction(&poke, module, "poke"));
    CHECK(cuStreamCreate(&stream, CU_STREAM_DEFAULT));
    CHECK(cuMemAlloc(&memory, 1 << 20));
}

void launch_many(long count)
{
    for (long i = 0; i < count; i++)
        launch(spin, 0);
}

void wait_for_stream()
{
    CHECK(cuStreamSynchronize(stream));
}

// Two callers with frames of one size, so that only return addresses tell their stacks apart.
template <int Side> NOINLINE void launch_from_side()
{
    launch(spin, Side);
    asm volatile("");
}

void launch_from_both_sides(long count)
{
    for (long i = 0; i < count; i++)
        (i % 37 == 36 ? launch_from_side<1> : launch_from_side<0>)();
}

void launch_from_threads(long count)
{
    std::vector<std::thread> threads(4);
    for (std::thread &thread : threads)
        thread = std::thread([count] {
            CHECK(cuCtxSetCurrent(context));
            launch_many(count);
        });
    for (std::thread &thread : threads)
        thread.join();
}

// Frames of a 4 ms period; that of the given number takes 60 ms more.
void run_frames(long count, long slow)
{
    for (long i = 0; i < count; i++) {
        nvtxRangePushA("frame");
        launch(spin, 0);
        if (i == slow)
            sleep_ms(60);
        wait_for_stream();
        nvtxRangePop();
        sleep_ms(4);
    }
}

// Prints the time after each synchronised launch, so that a test knows what was done before a kill.
void run_until_killed()
{
    for (;;) {
        launch(spin, 0);
        wait_for_stream();
        timespec now;
        clock_gettime(CLOCK_REALTIME, &now);
        printf("%ld%09ld\n", now.tv_sec, now.tv_nsec);
        sleep_ms(1);
    }
}

void use_event()
{
    CUevent event;
    CHECK(cuEventCreate(&event, 0));
    CHECK(cuEventRecord(event, stream));
    CHECK(cuStreamWaitEvent(nullptr, event, 0));
    CHECK(cuEventSynchronize(event));
}

void migrate_a_page()
{
    CUdeviceptr managed;
    CHECK(cuMemAllocManaged(&managed, 4096, CU_MEM_ATTACH_GLOBAL));
    *reinterpret_cast<volatile char *>(managed) = 1;
    launch(poke, static_cast<long>(managed));
}

void capture_graph(long pause_ms)
{
    CUgraph captured;
    CHECK(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
    launch_many(2);
    sleep_ms(pause_ms);
    launch_many(1);
    CHECK(cuStreamEndCapture(stream, &captured));
    CHECK(cuGraphInstantiateWithFlags(&graph, captured, 0));
}

// With no kernels, only the condition is made, in a graph that is never launched.
void make_conditional_graph(long kernels)
{
#if CUDA_VERSION >= 12030
    CUgraph outer, body;
    CUgraphNodeParams branch = {CU_GRAPH_NODE_TYPE_CONDITIONAL};
    CHECK(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
    CHECK(cuStreamEndCapture(stream, &outer));
    CHECK(DRIVER(cuGraphConditionalHandleCreate)(&branch.conditional.handle, outer, context, 1,
                                                 CU_GRAPH_COND_ASSIGN_DEFAULT));
    if (!kernels)
        return;
    branch.conditional.type = CU_GRAPH_COND_TYPE_IF;
    branch.conditional.size = 1;
    branch.conditional.ctx = context;
    add_node(outer, &branch);
    CHECK(DRIVER(cuStreamBeginCaptureToGraph)(stream, branch.conditional.phGraph_out[0], nullptr,
                                              nullptr, 0, CU_STREAM_CAPTURE_MODE_GLOBAL));
    launch_many(kernels);
    CHECK(cuStreamEndCapture(stream, &body));
    CHECK(cuGraphInstantiateWithFlags(&graph, outer, 0));
#else
    (void)kernels;
    puts("too old");
#endif
}

const char *cupti_name()
{
    return dlopen("libcupti.so.13", RTLD_NOW) ? "libcupti.so.13" : "libcupti.so.12";
}

#define CUPTI(name) find<decltype(name)>(cupti_name(), #name)

// As PyTorch's profiler does, even though its subscription fails.
void take_over_buffers()
{
    auto request = [](uint8_t **buffer, size_t *size, size_t *max_records) {
        alignas(8) static uint8_t space[16][1 << 16];
        static std::atomic<int> next;
        *buffer = static_cast<uint8_t *>(memset(space[next++ % 16], 0, *size = sizeof *space));
        *max_records = 0;
    };
    CHECK(CUPTI(cuptiActivityRegisterCallbacks)(
        request, [](CUcontext, uint32_t, uint8_t *, size_t, size_t) {}));
}

void subscribe()
{
    CUpti_SubscriberHandle handle;
    CUPTI(cuptiSubscribe)
    (
        &handle, [](void *, CUpti_CallbackDomain, CUpti_CallbackId, const void *) {}, nullptr);
}

} // namespace

Steps cuda_steps()
{
    static char host[64];
    return {
        {"init", [](long) { open_device(); }},
        {"launch", launch_many},
        {"long", [](long ms) { launch(spin, ms * 1000000); }},
        {"sides", launch_from_both_sides},
        {"threads", launch_from_threads},
        {"frames", [](long slow) { run_frames(250, slow); }},
        {"forever", [](long) { run_until_killed(); }},
        {"sync", [](long) { wait_for_stream(); }},
        {"copy", [](long) { CHECK(cuMemcpyDtoH(host, memory, sizeof host)); }},
        {"memset", [](long) { CHECK(cuMemsetD8Async(memory, 0, 4096, stream)); }},
        {"free-async", [](long) { CHECK(cuMemFreeAsync(memory, stream)); }},
        {"event", [](long) { use_event(); }},
        {"cheap", [](long) { CHECK(cuCtxGetCurrent(&context)); }},
        {"managed", [](long) { migrate_a_page(); }},
        {"capture", capture_graph},
        {"conditional", make_conditional_graph},
        {"graph", [](long) { CHECK(cuGraphLaunch(graph, stream)); }},
        {"reset", [](long) { CHECK(cuDevicePrimaryCtxReset(0)); }},
        {"stray", [](long) { launch(poke, 8), printf("error %d\n", cuStreamSynchronize(stream)); }},
        {"profiler", [](long on) { CHECK(on ? cuProfilerStart() : cuProfilerStop()); }},
        {"own-cupti", [](long) { cupti_name(); }},
        {"subscribe", [](long) { subscribe(); }},
        {"take-buffers", [](long) { take_over_buffers(); }},
        {"disable-kernels",
         [](long) { CHECK(CUPTI(cuptiActivityDisable)(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL)); }},
        {"fake-drop",
         [](long count) { find<void(size_t)>(cupti_name(), "fake_drop_records")(count); }},
        {"fake-failure", [](long) { find<void(size_t)>(cupti_name(), "fake_fail")(0); }},
    };
}
