// A CUDA program that does what its arguments say, in order: `actor init launch:100 sync exit:3`.
// It uses the driver alone, so the same steps run on a GPU and on the fakes of tests/fake.
// A step that fails prints why and ends the program with status 70.

#include <atomic>
#include <chrono>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <map>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

#include <cuda.h>
#include <cupti.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <nvtx3/nvToolsExt.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

extern "C" CUresult cuProfilerStart();
extern "C" CUresult cuProfilerStop();

#define NOINLINE __attribute__((noinline))
#define CHECK(call) require((call) == 0, #call)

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

CUcontext context;
CUstream stream;
CUfunction spin, poke;
CUdeviceptr memory;
CUgraphExec graph;
char **rest; // the steps that are still to come

// The faults that this process alone sees.
std::atomic<long> clock_step;
std::atomic<bool> disk_is_full, disk_is_stalled;

void require(bool holds, const char *what)
{
    if (holds)
        return;
    printf("failed: %s\n", what);
    exit(70);
}

template <class Function> Function *find(const char *library, const char *name)
{
    void *handle = dlopen(library, RTLD_NOW);
    require(handle && dlsym(handle, name), name);
    return reinterpret_cast<Function *>(dlsym(handle, name));
}

const char *cupti_name()
{
    return dlopen("libcupti.so.13", RTLD_NOW) ? "libcupti.so.13" : "libcupti.so.12";
}

#define CUPTI(name) find<decltype(name)>(cupti_name(), #name)

void sleep_ms(long ms)
{
    timespec time = {ms / 1000, ms % 1000 * 1000000};
    CHECK(nanosleep(&time, nullptr)); // which fails if a signal interrupts it
}

NOINLINE void work_on_host(long ms)
{
    auto end = std::chrono::steady_clock::now() + std::chrono::milliseconds(ms);
    while (std::chrono::steady_clock::now() < end)
        for (volatile int i = 0; i < 10000; i = i + 1) {
        }
}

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

NOINLINE void launch(CUfunction kernel, long argument)
{
    void *arguments[] = {&argument};
    CHECK(cuLaunchKernel(kernel, 1, 1, 1, 32, 1, 1, 0, stream, arguments, nullptr));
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

void use_every_kind_of_range()
{
    nvtxDomainHandle_t domain = nvtxDomainCreateA("library");
    nvtxEventAttributes_t event = {NVTX_VERSION, NVTX_EVENT_ATTRIB_STRUCT_SIZE};
    event.messageType = NVTX_MESSAGE_TYPE_REGISTERED;
    event.message.registered = nvtxDomainRegisterStringA(domain, "registered");
    nvtxRangePushW(L"wide \u00e9\u4e16");
    nvtxDomainRangePushEx(domain, &event);
    nvtxRangeId_t id = nvtxRangeStartA("started");
    nvtxRangePop();
    nvtxMarkA("mark");
    nvtxDomainRangePop(domain);
    std::thread([id] { nvtxRangeEnd(id); }).join();
    nvtxRangeEnd(id);
}

// The child takes the next `count` steps, and the parent those after them.
void fork_child(long count)
{
    pid_t child = fork();
    int status = 0;
    if (child == 0) {
        rest[count] = nullptr;
        return;
    }
    waitpid(child, &status, 0);
    printf("child ended with %#x\n", status);
    rest += count;
}

// As a daemon does. Nothing may be written to the files that then take the numbers.
void replace_descriptors()
{
    for (int descriptor = 3; descriptor < 1024; descriptor++)
        syscall(SYS_close, descriptor); // unseen by sanitizers, which know of one table only
    for (int i = 0; i < 64; i++)
        require(open("own-file", O_RDWR | O_CREAT, 0600) >= 0, "open");
}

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

void use_sqlite()
{
    const char *library = "libsqlite3.so.0";
    void *database;
    require(!dlsym(RTLD_DEFAULT, "sqlite3_open") && !dlsym(RTLD_DEFAULT, "unw_backtrace"),
            "no leaked symbols");
    CHECK(find<int(const char *, void **)>(library, "sqlite3_open")(
        ("own-" + std::to_string(getpid()) + ".db").c_str(), &database));
    CHECK(find<int(void *, const char *, void *, void *, void *)>(library, "sqlite3_exec")(
        database, "CREATE TABLE IF NOT EXISTS t (x)", nullptr, nullptr, nullptr));
    CHECK(find<int(void *)>(library, "sqlite3_close")(database));
    CHECK(find<int()>(library, "sqlite3_shutdown")());
}

void throw_and_catch()
{
    try {
        launch(spin, 0);
        throw std::runtime_error("caught");
    } catch (const std::exception &error) {
        puts(error.what());
    }
}

// A handler that passes the signal on to any handler that was there before.
void chain_handler(long number)
{
    static struct sigaction before, ours;
    ours.sa_flags = SA_SIGINFO;
    ours.sa_sigaction = [](int signal, siginfo_t *details, void *state) {
        if (before.sa_flags & SA_SIGINFO)
            before.sa_sigaction(signal, details, state);
    };
    sigaction(static_cast<int>(number), &ours, &before);
}

void write_to_forbidden_page()
{
    *static_cast<volatile int *>(mmap(nullptr, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)) =
        1;
}

void become_real_time()
{
    sched_param priority = {1};
    if (sched_setscheduler(0, SCHED_FIFO, &priority) != 0)
        puts("not permitted");
}

using Steps = std::map<std::string, std::function<void(long)>>;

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
        {"event", [](long) { use_event(); }},
        {"cheap", [](long) { CHECK(cuCtxGetCurrent(&context)); }},
        {"managed", [](long) { migrate_a_page(); }},
        {"capture", capture_graph},
        {"graph", [](long) { CHECK(cuGraphLaunch(graph, stream)); }},
        {"reset", [](long) { CHECK(cuDevicePrimaryCtxReset(0)); }},
        {"stray", [](long) { launch(poke, 8), printf("error %d\n", cuStreamSynchronize(stream)); }},
        {"profiler", [](long on) { CHECK(on ? cuProfilerStart() : cuProfilerStop()); }},
        {"push", [](long) { nvtxRangePushA("outer"); }},
        {"pop", [](long) { nvtxRangePop(); }},
        {"ranges", [](long) { use_every_kind_of_range(); }},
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

Steps process_steps()
{
    return {
        {"sleep", sleep_ms},
        {"work", work_on_host},
        {"await", [](long) { puts("waiting"), getchar(); }},
        {"exit", [](long status) { exit(static_cast<int>(status)); }},
        {"_exit", [](long status) { _exit(static_cast<int>(status)); }},
        {"quick_exit", [](long status) { quick_exit(static_cast<int>(status)); }},
        {"exec", [](long) { execv("/proc/self/exe", rest - 1); }},
        {"execl", [](long) { execlp("sh", "sh", "-c", "echo $0; exit 5", "replaced", nullptr); }},
        {"failed-exec", [](long) { execl("/nonexistent", "x", nullptr), printf("%d\n", errno); }},
        {"fork", fork_child},
        {"kill", [](long number) { kill(getpid(), static_cast<int>(number)); }},
        {"crash", [](long) { write_to_forbidden_page(); }},
        {"handle", chain_handler},
        {"close-all", [](long) { replace_descriptors(); }},
        {"sqlite", [](long) { use_sqlite(); }},
        {"throw", [](long) { throw_and_catch(); }},
        {"real-time", [](long) { become_real_time(); }},
        {"step-clock", [](long seconds) { clock_step += seconds; }},
        {"fill-disk", [](long) { disk_is_full = true; }},
        {"stall-disk", [](long on) { disk_is_stalled = on; }},
    };
}

} // namespace

// The two below replace libc's for the whole process. SQLite writes with pwrite64.

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
extern "C" int clock_gettime(clockid_t clock, timespec *time) noexcept
{
    long result = syscall(SYS_clock_gettime, clock, time);
    if (clock == CLOCK_REALTIME)
        time->tv_sec += clock_step;
    return static_cast<int>(result);
}

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
extern "C" ssize_t pwrite64(int descriptor, const void *data, size_t size, off64_t offset)
{
    while (disk_is_stalled)
        usleep(1000);
    errno = ENOSPC;
    return disk_is_full ? -1 : syscall(SYS_pwrite64, descriptor, data, size, offset);
}

int main(int, char **argv)
{
    setvbuf(stdout, nullptr, _IOLBF, 0);
    Steps steps = cuda_steps();
    steps.merge(process_steps());
    for (rest = argv + 1; *rest;) {
        std::string step = *rest++;
        size_t colon = step.find(':');
        steps.at(step.substr(0, colon))(colon == std::string::npos ? 0
                                                                   : stol(step.substr(colon + 1)));
    }
}
