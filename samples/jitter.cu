/* A real-time loop with a frame of 2 ms every 3 ms (period=0 runs free). The slow form disturbs
 * frames chosen by `seed`, and prints `planted: FRAME CAUSE` for each. The fixed form does not. */
#include "sample.cuh"

#include <algorithm>
#include <atomic>
#include <cstdio>
#include <mutex>
#include <numeric>
#include <random>
#include <semaphore.h>
#include <sys/mman.h>
#include <thread>
#include <vector>

constexpr int SPIKE_US = 2500;
constexpr int HOST_STAGE_US = 30;
constexpr size_t PAGE = 4096;

enum Disturbance {
    GARBAGE_COLLECTION,
    HELD_LOCK,
    SLEEP,
    RIVAL_THREAD,
    FIRST_TOUCH,
    PINNED_ALLOCATION,
    AUTOTUNING,
    FOREIGN_KERNEL,
    HARD_INPUT,
    NONE,
};

static const char *const CAUSES[NONE] = {"host-running", "host-asleep",  "host-asleep",
                                         "preempted",    "page-faults",  "slow-call",
                                         "extra-work",   "other-stream", "gpu-work"};

static void bind_to_cpu(int cpu)
{
    cpu_set_t only;
    CPU_ZERO(&only);
    CPU_SET(cpu, &only);
    CHECK(sched_setaffinity(0, sizeof only, &only));
}

/* Another thread of the program. It runs `job` when asked, and the job says when to go on. */
class Helper : Uncopied
{
    sem_t asked;
    std::atomic<bool> leaving{false};
    std::thread thread;

  public:
    std::atomic<bool> ready{false};

    template <class Job> explicit Helper(Job job)
    {
        sem_init(&asked, 0, 0);
        thread = std::thread([this, job] {
            while (sem_wait(&asked) == 0 && !leaving)
                job(*this);
        });
    }

    ~Helper()
    {
        leaving = true;
        sem_post(&asked);
        thread.join();
    }

    void ask()
    {
        ready = false;
        sem_post(&asked);
        while (!ready)
            std::this_thread::yield();
    }
};

static void touch_new_memory()
{
    size_t bytes = 2048 * PAGE;
    void *memory = mmap(nullptr, bytes, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(memory == MAP_FAILED);
    madvise(memory, bytes, MADV_NOHUGEPAGE);
    for (size_t at = 0; at < bytes; at += PAGE)
        ((volatile char *)memory)[at] = 1;
    munmap(memory, bytes);
}

__global__ void try_variant(float *cells, int rounds)
{
    cells[thread_index()] = orbit(cells[thread_index()] / 2, rounds);
}

/* Everything in the program that can get in the loop's way. */
class Surroundings
{
    const int loop_cpu = sched_getcpu();
    Field scratch;
    Stream foreign_stream{cudaStreamNonBlocking};
    std::mutex log_lock;
    std::vector<void *> pinned;

    Helper logger{[this](Helper &self) {
        std::lock_guard<std::mutex> writing(log_lock);
        self.ready = true;
        sleep_until(now_ns() + SPIKE_US * 1000L);
    }};
    Helper rival{[this](Helper &self) {
        bind_to_cpu(loop_cpu);
        host_work(SPIKE_US);
        self.ready = true;
    }};
    Helper mapper{[this](Helper &self) {
        advance<<<scratch.blocks, BLOCK, 0, foreign_stream>>>(scratch.cells, full_rounds(SPIKE_US));
        issued.kernels++;
        self.ready = true;
    }};

  public:
    Surroundings()
    {
        mapper.ask();
        try_variant<<<scratch.blocks, BLOCK, 0, foreign_stream>>>(scratch.cells, 1);
        issued.kernels++;
        CHECK(cudaDeviceSynchronize());
        bind_to_cpu(loop_cpu);
    }

    ~Surroundings()
    {
        for (void *buffer : pinned)
            cudaFreeHost(buffer);
    }

    void disturb(Disturbance how, cudaStream_t stream)
    {
        switch (how) {
        case GARBAGE_COLLECTION:
            return host_work(SPIKE_US);
        case HELD_LOCK:
            logger.ask();
            log_lock.lock();
            return log_lock.unlock();
        case SLEEP:
            return sleep_until(now_ns() + SPIKE_US * 1000L);
        case RIVAL_THREAD:
            return rival.ask();
        case FIRST_TOUCH:
            return touch_new_memory();
        case PINNED_ALLOCATION:
            CHECK(cudaMallocHost(&pinned.emplace_back(), 8 << 20));
            return;
        case AUTOTUNING:
            for (int us = 0; us < SPIKE_US; us += 250, issued.kernels++)
                try_variant<<<scratch.blocks, BLOCK, 0, stream>>>(scratch.cells, full_rounds(250));
            return;
        case FOREIGN_KERNEL:
            return mapper.ask();
        default:
            return;
        }
    }
};

/* Disturbed frames lie at least five apart, and never among the first. */
static std::vector<Disturbance> draw_plan(int frames, int each, int seed)
{
    std::vector<Disturbance> plan(frames, NONE);
    std::vector<int> slots(max(frames / 5 - 2, 0));
    std::iota(slots.begin(), slots.end(), 2);
    std::shuffle(slots.begin(), slots.end(), std::mt19937(seed));
    for (int i = 0; i < min(each * NONE, (int)slots.size()); i++)
        plan[slots[i] * 5] = Disturbance(i % NONE);
    return plan;
}

void run()
{
    int frames = option("steps", 300), each = option("each", 5);
    int64_t period = option("period", 3000) * 1000L;
    auto plan = draw_plan(frames, fixed ? 0 : each, option("seed", 1));
    std::vector<int64_t> latencies(frames);
    Field image, detections;
    HostBuffer transfer(PAGE);
    Stream stream(cudaStreamNonBlocking);
    Surroundings surroundings;
    int rounds = full_rounds(option("work", 550)), blocks = image.blocks;

    for (int frame = 0; frame < frames; frame++) {
        if (period)
            sleep_until((now_ns() / period + 1) * period);
        int64_t start = now_ns();
        CHECK(cudaMemcpyAsync(image.cells, transfer.values, PAGE, cudaMemcpyHostToDevice, stream));
        advance<<<blocks, BLOCK, 0, stream>>>(image.cells, rounds);
        host_work(HOST_STAGE_US);
        surroundings.disturb(plan[frame], stream);
        int search = rounds + (plan[frame] == HARD_INPUT) * full_rounds(SPIKE_US);
        advance<<<blocks, BLOCK, 0, stream>>>(detections.cells, search);
        advance<<<blocks, BLOCK, 0, stream>>>(image.cells, rounds);
        CHECK(cudaMemcpyAsync(transfer.values, image.cells, PAGE, cudaMemcpyDeviceToHost, stream));
        CHECK(cudaStreamSynchronize(stream));
        latencies[frame] = now_ns() - start;
    }
    issued.kernels += 3 * frames;
    issued.copies += 2 * frames;

    for (int frame = 0; frame < frames; frame++)
        if (plan[frame] != NONE)
            printf("planted: %d %s\n", frame, CAUSES[plan[frame]]);
    report_time(median(latencies.data(), frames));
    report_result(transfer.values, PAGE);
}
