// The loops that tests/bench/overhead.py times under each tracer. It prints "name value" lines.
//
//   launches [launch] [ignored] [sync] [copies] [long] [frames] [calls]
//            [soak=COUNT] [threads=COUNT]

#include "timing.cuh"

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <string>
#include <thread>
#include <vector>

#include <unistd.h>

float *device_memory, *pinned_memory;

__global__ void nothing(float *, const float *, int, float)
{
}

__global__ void spin(long long cycles)
{
    for (long long start = clock64(); clock64() - start < cycles;) {
    }
}

void launch(cudaStream_t stream, long count)
{
    static thread_local int serial;
    for (long i = 0; i < count; i++)
        nothing<<<1, 32, 0, stream>>>(device_memory, device_memory + 512, serial++ % 512, 2.0f);
}

// The sorted results of `measure`.
template <class Measure> static std::vector<double> repeat(size_t count, Measure measure)
{
    std::vector<double> results(count);
    std::generate(results.begin(), results.end(), measure);
    std::sort(results.begin(), results.end());
    return results;
}

// The median of batches, which are too short to fill the launch queue.
template <class Call> static void time_batches(const char *name, cudaStream_t stream, Call call)
{
    auto times = repeat(60, [&] {
        double each = each_us(500, call);
        check(cudaStreamSynchronize(stream));
        return each;
    });
    printf("%s %.3f\n", name, times[times.size() / 2]);
}

static void launch_and_wait(cudaStream_t stream)
{
    launch(stream, 1);
    check(cudaStreamSynchronize(stream));
}

static void upload(cudaStream_t stream)
{
    check(cudaMemcpyAsync(device_memory, pinned_memory, SMALL, cudaMemcpyHostToDevice, stream));
}

static void time_long_kernels(cudaStream_t stream)
{
    int kilohertz;
    check(cudaDeviceGetAttribute(&kilohertz, cudaDevAttrClockRate, 0));
    auto times = repeat(5, [&] {
        double start = now_us();
        for (int i = 0; i < 300; i++)
            spin<<<1, 32, 0, stream>>>(kilohertz / 10);
        check(cudaStreamSynchronize(stream));
        return (now_us() - start) / 300;
    });
    printf("long_kernel_us %.3f\n", times[times.size() / 2]);
}

static void time_frames(cudaStream_t stream)
{
    auto times = repeat(15000, [&] {
        double start = now_us();
        launch(stream, 20);
        check(cudaStreamSynchronize(stream));
        return now_us() - start;
    });
    printf("frame_p50_us %.1f\nframe_p999_us %.1f\nframe_max_us %.1f\n", times[times.size() / 2],
           times[times.size() - times.size() / 1000], times.back());
}

static void print_memory()
{
    long size = 0, resident = 0;
    std::ifstream("/proc/self/statm") >> size >> resident;
    size_t free = 0, total = 0, disk = 0;
    check(cudaMemGetInfo(&free, &total));
    if (const char *folder = getenv("GAPSCOPE_OUTPUT"))
        for (const auto &file : std::filesystem::directory_iterator(folder))
            disk += file.file_size();
    printf("host_bytes %ld\ngpu_bytes %zu\ndisk_bytes %zu\n", resident * getpagesize(),
           total - free, disk);
}

static void soak(cudaStream_t stream, long count)
{
    for (int part = 0; part < 10; part++) {
        launch(stream, count / 10);
        check(cudaStreamSynchronize(stream));
        print_memory();
    }
}

static void launch_from_threads(long count)
{
    std::vector<std::thread> threads(4);
    double start = now_us();
    for (std::thread &thread : threads)
        thread = std::thread([count] {
            cudaStream_t stream;
            check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
            launch(stream, count / 4);
            check(cudaStreamSynchronize(stream));
        });
    for (std::thread &thread : threads)
        thread.join();
    printf("launches_per_second %.0f\n", count / (now_us() - start) * 1e6);
}

int main(int argc, char **argv)
{
    cudaStream_t stream;
    int device, status = 0;
    setvbuf(stdout, nullptr, _IOLBF, 0);
    check(cudaStreamCreate(&stream));
    check(cudaMalloc(&device_memory, 2 * SMALL));
    check(cudaMallocHost(&pinned_memory, SMALL));
    spin<<<1, 32, 0, stream>>>(1);
    launch_and_wait(stream);
    for (std::string part : std::vector<std::string>(argv + 1, argv + argc)) {
        long count = atol(part.c_str() + part.find('=') + 1);
        if (part == "launch")
            time_batches("launch_us", stream, [&] { launch(stream, 1); });
        else if (part == "ignored")
            time_batches("ignored_us", stream, [&] { check(cudaGetDevice(&device)); });
        else if (part == "sync")
            time_batches("launch_and_sync_us", stream, [&] { launch_and_wait(stream); });
        else if (part == "copies")
            time_batches("small_copy_us", stream, [&] { upload(stream); });
        else if (part == "calls")
            status = !time_calls(stream);
        else if (part == "long")
            time_long_kernels(stream);
        else if (part == "frames")
            time_frames(stream);
        else if (part.rfind("soak=", 0) == 0)
            soak(stream, count);
        else if (part.rfind("threads=", 0) == 0)
            launch_from_threads(count);
        else
            check(cudaErrorInvalidValue);
    }
    check(cudaGetLastError());
    return status;
}
