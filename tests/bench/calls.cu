// The `calls` part of launches.cu: what one call of each kind takes, for the model of tracing's
// cost.
#include "timing.cuh"

#include <algorithm>
#include <atomic>
#include <numeric>
#include <string>
#include <thread>
#include <vector>

#include <cuda.h>
#include <dlfcn.h>

struct Kilobyte {
    char bytes[1024];
};

__global__ void wide(Kilobyte)
{
}

namespace
{

constexpr double BUDGET_US = 20000; // for each figure
constexpr int BATCH = 100;          // too few to fill the launch queue

bool all_succeeded = true;
bool driver_failed;

void check_driver(CUresult result)
{
    driver_failed |= result != CUDA_SUCCESS;
}

#define TEXT(name) #name
#define DRIVER(name)                                                                               \
    reinterpret_cast<decltype(&name)>(dlsym(dlopen("libcuda.so.1", RTLD_LAZY), TEXT(name)))

// Prints the median of `measure`, which starts with the GPU idle. Its first result is warm-up.
template <class Measure> void report(const std::string &name, Measure measure)
{
    std::vector<double> results;
    measure();
    for (double end = now_us() + BUDGET_US; results.size() < 3 || now_us() < end;) {
        cudaDeviceSynchronize();
        results.push_back(measure());
    }
    cudaDeviceSynchronize();
    std::sort(results.begin(), results.end());
    if (cudaError_t error = cudaGetLastError(); error != cudaSuccess || driver_failed) {
        fprintf(stderr, "%s: %s\n", name.c_str(),
                driver_failed ? "a driver call failed" : cudaGetErrorString(error));
        all_succeeded = driver_failed = false;
    } else {
        printf("%s_us %.3f\n", name.c_str(), results[results.size() / 2]);
    }
}

template <class Call> void report_each(const std::string &name, int count, Call call)
{
    report(name, [&] { return each_us(count, call); });
}

// The host's time, and the GPU's once the operations have queued up behind a kernel.
template <class Call> void report_queued(const std::string &name, cudaStream_t stream, Call call)
{
    report_each(name, BATCH, call);
    int kilohertz;
    cudaEvent_t start, end;
    check(cudaDeviceGetAttribute(&kilohertz, cudaDevAttrClockRate, 0));
    check(cudaEventCreate(&start));
    check(cudaEventCreate(&end));
    report(name + "_on_gpu", [&] {
        float ms = 0;
        spin<<<1, 32, 0, stream>>>(2LL * kilohertz);
        cudaEventRecord(start, stream);
        each_us(BATCH, call);
        cudaEventRecord(end, stream);
        cudaEventSynchronize(end);
        cudaEventElapsedTime(&ms, start, end);
        return 1000.0 * ms / BATCH;
    });
}

void time_launches(cudaStream_t stream)
{
    report_queued("runtime_launch", stream, [&] { launch(stream, 1); });
    cudaFunction_t function;
    check(cudaGetFuncBySymbol(&function, reinterpret_cast<const void *>(nothing)));
    int count = 0;
    float factor = 2;
    void *arguments[] = {&device_memory, &device_memory, &count, &factor};
    auto launch_kernel = DRIVER(cuLaunchKernel);
    report_each("driver_launch", BATCH, [&] {
        count++;
        check_driver(launch_kernel(function, 1, 1, 1, 32, 1, 1, 0, stream, arguments, nullptr));
    });
    report_each("launch_1kb_arguments", BATCH, [&] { wide<<<1, 32, 0, stream>>>({}); });
    report_each("launch_and_stream_sync", BATCH, [&] {
        launch(stream, 1);
        cudaStreamSynchronize(stream);
    });
    cudaHostFn_t idle = [](void *) {};
    report_each("host_function", 20, [&] { cudaLaunchHostFunc(stream, idle, nullptr); });
}

void time_copies(cudaStream_t stream)
{
    std::vector<char> pageable(SMALL);
    auto copy = [&](std::string name, void *to, void *from, cudaMemcpyKind kind, bool queues) {
        auto async = [&] { cudaMemcpyAsync(to, from, SMALL, kind, stream); };
        if (queues)
            report_queued(name + "_async", stream, async);
        else
            report_each(name + "_async", BATCH, async);
        report_each(name + "_blocking", BATCH, [&] { cudaMemcpy(to, from, SMALL, kind); });
    };
    char *device = reinterpret_cast<char *>(device_memory);
    copy("pinned_upload", device, pinned_memory, cudaMemcpyHostToDevice, true);
    copy("pinned_download", pinned_memory, device, cudaMemcpyDeviceToHost, true);
    copy("pageable_upload", device, pageable.data(), cudaMemcpyHostToDevice, false);
    copy("pageable_download", pageable.data(), device, cudaMemcpyDeviceToHost, false);
    copy("device_copy", device, device + SMALL, cudaMemcpyDeviceToDevice, true);
    report_queued("memset_async", stream, [&] { cudaMemsetAsync(device, 0, SMALL, stream); });
    report_queued("2d_upload_async", stream, [&] {
        cudaMemcpy2DAsync(device, 512, pinned_memory, 256, 256, 16, cudaMemcpyHostToDevice, stream);
    });
}

void time_waits(cudaStream_t stream)
{
    cudaEvent_t event;
    cudaStream_t other;
    check(cudaEventCreateWithFlags(&event, cudaEventDisableTiming));
    check(cudaStreamCreate(&other));
    report_each("event_record", BATCH, [&] { cudaEventRecord(event, stream); });
    report_each("event_query", BATCH, [&] { cudaEventQuery(event); });
    report_each("event_sync", BATCH, [&] { cudaEventSynchronize(event); });
    report_each("stream_wait", BATCH, [&] { cudaStreamWaitEvent(other, event); });
    report_each("stream_sync", BATCH, [&] { cudaStreamSynchronize(stream); });
    report_each("device_sync", BATCH, [] { cudaDeviceSynchronize(); });
    check(cudaEventDestroy(event));
    check(cudaEventCreate(&event));
    report_each("timing_event_record", BATCH, [&] { cudaEventRecord(event, stream); });
    check(cudaStreamDestroy(other));
}

void time_resources(cudaStream_t stream)
{
    void *memory = nullptr;
    cudaStream_t other = nullptr;
    cudaEvent_t event = nullptr;
    report_each("malloc_and_free", 10, [&] { cudaMalloc(&memory, SMALL), cudaFree(memory); });
    report_each("malloc_and_free_4mb", 1, [&] { cudaMalloc(&memory, 4 << 20), cudaFree(memory); });
    // A block that stays allocated keeps the pool from giving its memory back at each sync.
    void *kept;
    check(cudaMallocAsync(&kept, SMALL, stream));
    report_each("malloc_and_free_async", BATCH,
                [&] { cudaMallocAsync(&memory, SMALL, stream), cudaFreeAsync(memory, stream); });
    check(cudaFreeAsync(kept, stream));
    report_each("malloc_and_free_host", 10,
                [&] { cudaMallocHost(&memory, SMALL), cudaFreeHost(memory); });
    report_each("malloc_and_free_host_4mb", 1,
                [&] { cudaMallocHost(&memory, 4 << 20), cudaFreeHost(memory); });
    report_each("stream_create_and_destroy", 10,
                [&] { cudaStreamCreate(&other), cudaStreamDestroy(other); });
    report_each("event_create_and_destroy", BATCH,
                [&] { cudaEventCreate(&event), cudaEventDestroy(event); });
}

void time_inquiries()
{
    int value;
    cudaPointerAttributes attributes;
    report_each("get_device", BATCH, [&] { cudaGetDevice(&value); });
    report_each("set_device", BATCH, [] { cudaSetDevice(0); });
    report_each("device_get_attribute", BATCH,
                [&] { cudaDeviceGetAttribute(&value, cudaDevAttrMultiProcessorCount, 0); });
    report_each("pointer_get_attributes", BATCH,
                [&] { cudaPointerGetAttributes(&attributes, device_memory); });
}

cudaGraph_t capture(cudaStream_t stream, int nodes, double *node_us = nullptr)
{
    cudaGraph_t graph;
    check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    double each = each_us(nodes, [&] { launch(stream, 1); });
    check(cudaStreamEndCapture(stream, &graph));
    if (node_us)
        *node_us = each;
    return graph;
}

void time_graphs(cudaStream_t stream, int nodes)
{
    std::string name = "graph_" + std::to_string(nodes);
    cudaGraph_t graphs[] = {capture(stream, nodes), capture(stream, nodes)};
    cudaGraphExec_t exec = nullptr;
    report(name + "_capture_per_node", [&] {
        double each;
        cudaGraphDestroy(capture(stream, nodes, &each));
        return each;
    });
    report_each(name + "_instantiate_and_destroy", 1,
                [&] { cudaGraphInstantiate(&exec, graphs[0], 0), cudaGraphExecDestroy(exec); });
    report(name + "_first_launch", [&] {
        cudaGraphInstantiate(&exec, graphs[0], 0);
        double time = each_us(1, [&] { cudaGraphLaunch(exec, stream); });
        cudaStreamSynchronize(stream);
        cudaGraphExecDestroy(exec);
        return time;
    });
    check(cudaGraphInstantiate(&exec, graphs[0], 0));
    report_each(name + "_later_launch", 5, [&] { cudaGraphLaunch(exec, stream); });
    int turn = 0;
    cudaGraphExecUpdateResultInfo outcome;
    report_each(name + "_exec_update", 2,
                [&] { cudaGraphExecUpdate(exec, graphs[++turn % 2], &outcome); });
    check(cudaGraphExecDestroy(exec));
}

// The module is compiled beforehand, so that only loading is timed.
void time_modules()
{
    char ptx[] = ".version 7.0\n.target sm_75\n.address_size 64\n.visible .entry none() { ret; }\n";
    CUlinkState link = nullptr;
    void *cubin = nullptr;
    size_t size;
    check_driver(DRIVER(cuLinkCreate)(0, nullptr, nullptr, &link));
    if (!driver_failed) {
        check_driver(DRIVER(cuLinkAddData)(link, CU_JIT_INPUT_PTX, ptx, sizeof ptx, "none", 0,
                                           nullptr, nullptr));
        check_driver(DRIVER(cuLinkComplete)(link, &cubin, &size));
    }
    auto load = DRIVER(cuModuleLoadData);
    auto unload = DRIVER(cuModuleUnload);
    report_each("module_load_and_unload", 1, [&] {
        CUmodule module = nullptr;
        check_driver(load(&module, cubin));
        check_driver(unload(module));
    });
}

// A launch as each of the threads sees it. They start together, once each has made a call.
void time_contention(int count)
{
    std::vector<cudaStream_t> streams(count);
    for (cudaStream_t &stream : streams)
        check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    report("launch_from_" + std::to_string(count) + "_threads", [&] {
        std::atomic<int> ready{0};
        std::vector<double> times(count);
        std::vector<std::thread> threads;
        for (int i = 0; i < count; i++)
            threads.emplace_back([&, i] {
                launch(streams[i], 5);
                for (ready++; ready < count;)
                    std::this_thread::yield();
                times[i] = each_us(5 * BATCH, [&] { launch(streams[i], 1); });
                check(cudaGetLastError());
            });
        for (std::thread &thread : threads)
            thread.join();
        return std::accumulate(times.begin(), times.end(), 0.0) / count;
    });
}

void time_threads(cudaStream_t stream)
{
    report("first_launch_of_thread", [&] {
        double time = 0;
        std::thread([&] {
            time = each_us(1, [&] { launch(stream, 1); });
            check(cudaGetLastError());
        }).join();
        return time;
    });
    time_contention(2);
    time_contention(4);
}

} // namespace

bool time_calls(cudaStream_t stream)
{
    time_launches(stream);
    time_copies(stream);
    time_waits(stream);
    time_inquiries();
    time_resources(stream);
    time_threads(stream);
    for (int nodes : {1, 10, 100})
        time_graphs(stream, nodes);
    time_modules();
    return all_succeeded;
}
