// Usage: runtime SCENARIO
// The scenarios that most need the CUDA runtime's own way to the driver. Only a GPU runs this.
#include "kernels.cu"

#include <cstdio>
#include <cstdlib>
#include <map>
#include <string>
#include <thread>
#include <vector>

#include <sys/wait.h>
#include <unistd.h>

#define EXPECT(condition) expect(condition, #condition, __LINE__)
#define CUDA(call) EXPECT((call) == cudaSuccess)

namespace
{

constexpr int ROUNDS = 200, STEPS = 12, BLOCK = 32, LATE = 100000;

void expect(bool holds, const char *what, int line)
{
    if (holds)
        return;
    printf("failed: runtime.cu:%d: %s\n", line, what);
    fflush(stdout);
    _exit(1);
}

struct Cell {
    uint64_t *at, expected = 0;
    cudaStream_t stream;

    explicit Cell(cudaStream_t on = 0, uint64_t *given = nullptr) : at(given), stream(on)
    {
        if (!given)
            CUDA(cudaMalloc(&at, sizeof *at));
        CUDA(cudaMemsetAsync(at, 0, sizeof *at, stream));
    }

    void step(const Cell &from, uint64_t value)
    {
        mix<<<1, BLOCK, 0, stream>>>(at, from.at, value);
        CUDA(cudaGetLastError());
        expected = mixed(from.expected, value, 1, BLOCK);
    }

    void round()
    {
        for (int value = 0; value < STEPS; value++)
            step(*this, value);
    }

    void rounds(int count)
    {
        for (int i = 0; i < count; i++) {
            CUDA(cudaStreamSynchronize(stream));
            round();
            step(*this, i);
        }
    }

    void verify() const
    {
        uint64_t value;
        CUDA(cudaStreamSynchronize(stream));
        CUDA(cudaMemcpy(&value, at, sizeof value, cudaMemcpyDeviceToHost));
        EXPECT(value == expected);
    }
};

cudaStream_t new_stream()
{
    cudaStream_t stream;
    CUDA(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    return stream;
}

uint64_t *new_pinned()
{
    uint64_t *address;
    CUDA(cudaHostAlloc(&address, sizeof *address, cudaHostAllocMapped));
    return address;
}

void steady()
{
    Cell sum;
    sum.rounds(ROUNDS);
    sum.verify();
}

void spin_on_mapped()
{
    Cell sum, flag(0, new_pinned());
    for (int round = 0; round < ROUNDS; round++) {
        sum.round();
        flag.step(sum, 1);
        while (*(volatile uint64_t *)flag.at != flag.expected)
            std::this_thread::yield();
    }
    CUDA(cudaDeviceSynchronize());
}

void pinned_result_after_free()
{
    uint64_t *result = new_pinned();
    for (int round = 0; round < ROUNDS; round++) {
        Cell temporary;
        dawdle<<<1, 1>>>(LATE);
        temporary.round();
        temporary.step(temporary, round);
        CUDA(cudaMemcpyAsync(result, temporary.at, sizeof *result, cudaMemcpyDeviceToHost));
        CUDA(cudaFree(temporary.at));
        EXPECT(*result == temporary.expected);
    }
}

#ifdef HAS_MANAGED
void managed_variable()
{
    CUDA(cudaFree(nullptr));
    Cell shared(0, &managed_cell);
    for (int round = 0; round < ROUNDS; round++) {
        dawdle<<<1, 1>>>(LATE);
        shared.round();
        CUDA(cudaDeviceSynchronize());
        EXPECT(managed_cell == shared.expected);
    }
}
#endif

void capture()
{
    Cell sum(new_stream());
    sum.rounds(ROUNDS);
    CUDA(cudaStreamBeginCapture(sum.stream, cudaStreamCaptureModeGlobal));
    for (int round = 0; round < 20; round++)
        sum.round();
    cudaGraph_t graph;
    cudaGraphExec_t executable;
    size_t nodes;
    CUDA(cudaStreamEndCapture(sum.stream, &graph));
    CUDA(cudaGraphGetNodes(graph, nullptr, &nodes));
    EXPECT(nodes == 20 * STEPS);
    CUDA(cudaGraphInstantiateWithFlags(&executable, graph, 0));
    CUDA(cudaGraphLaunch(executable, sum.stream));
    sum.rounds(10);
    sum.verify();
}

void expect_success(pid_t child)
{
    int status;
    EXPECT(waitpid(child, &status, 0) == child && status == 0);
}

void fork_first()
{
    pid_t child = fork();
    steady();
    if (!child)
        exit(0);
    expect_success(child);
}

void fork_with_work_held()
{
    Cell sum;
    sum.rounds(ROUNDS);
    pid_t child = fork();
    if (!child)
        _exit(0);
    expect_success(child);
    sum.rounds(10);
    sum.verify();
}

void run_threads(bool have_streams)
{
    std::vector<std::thread> threads;
    for (int i = 0; i < 4; i++)
        threads.emplace_back([=] {
            Cell sum(have_streams ? new_stream() : 0);
            sum.rounds(ROUNDS);
            sum.verify();
            sum.round();
        });
    for (std::thread &thread : threads)
        thread.join();
    CUDA(cudaDeviceSynchronize());
}

} // namespace

int main(int count, char **words)
{
    const std::map<std::string, void (*)()> scenarios = {
        {"steady", steady},
        {"spin_on_mapped", spin_on_mapped},
        {"pinned_result_after_free", pinned_result_after_free},
#ifdef HAS_MANAGED
        {"managed_variable", managed_variable},
#endif
        {"capture", capture},
        {"fork_first", fork_first},
        {"fork_with_work_held", fork_with_work_held},
        {"threads_with_own_streams", [] { run_threads(true); }},
        {"threads_with_default_stream", [] { run_threads(false); }},
    };
    scenarios.at(words[count - 1])();
    puts("ok");
}
