/* One slow kernel, full of branches and uneven loops: the length of each Collatz sequence.
 * The GPU is the limit, so only a better kernel helps (fix=kernel). A graph does not (fix=graph).
 */
#include "sample.cuh"

constexpr int NUMBERS_PER_THREAD = 32;
constexpr unsigned long long FIRST = 1 << 30;

__global__ void collatz(unsigned *lengths, unsigned long long first)
{
    unsigned length = 0;
    for (int i = 0; i < NUMBERS_PER_THREAD; i++)
        for (auto n = first + thread_index() * NUMBERS_PER_THREAD + i; n != 1; length++) {
            if (n % 2)
                n = 3 * n + 1;
            else
                n /= 2;
        }
    lengths[thread_index()] = length;
}

/* Takes all the halvings after an odd number at once, which leaves no branch in the loop. */
__global__ void collatz_by_runs(unsigned *lengths, unsigned long long first)
{
    unsigned length = 0;
    for (int i = 0; i < NUMBERS_PER_THREAD; i++)
        for (auto n = first + thread_index() * NUMBERS_PER_THREAD + i;; n = 3 * n + 1, length++) {
            int halvings = __ffsll(n) - 1;
            n >>= halvings;
            length += halvings;
            if (n == 1)
                break;
        }
    lengths[thread_index()] = length;
}

void run()
{
    enum {
        KERNEL,
        GRAPH
    };
    int fix = choice("fix", "kernel|graph");
    Field field;
    Stream stream;
    auto *lengths = (unsigned *)field.cells;

    Sequence search(fixed && fix == GRAPH, stream, [&] {
        if (fixed && fix == KERNEL)
            collatz_by_runs<<<field.blocks, BLOCK, 0, stream>>>(lengths, FIRST);
        else
            collatz<<<field.blocks, BLOCK, 0, stream>>>(lengths, FIRST); // expect: launch-bound
        issued.kernels++;
    });
    for (Steps step(option("steps", 30)); step.next();)
        search.issue();
    field.report();
}
