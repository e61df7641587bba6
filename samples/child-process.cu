/* A job whose first stage runs in a forked child, which leaves through _exit. Both stages wait for
 * the device after every kernel; the fixed form does not. The counts cover both processes. */
#include "sample.cuh"

#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

static void stage(int steps, int rounds)
{
    Field field;
    for (Steps step(steps); step.next();) {
        advance<<<field.blocks, BLOCK>>>(field.cells, rounds);
        issued.kernels++;
        if (!fixed)
            CHECK(cudaDeviceSynchronize()); // expect: explicit-sync
    }
    field.report();
}

void run()
{
    int steps = option("steps", 500), rounds = full_rounds(option("work", 20)), outcome = 0;
    void *shared =
        mmap(nullptr, sizeof issued, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    CHECK(shared == MAP_FAILED);
    pid_t child = fork();
    CHECK(child < 0);
    if (child == 0) {
        stage(steps, rounds);
        *(Issued *)shared = issued;
        _exit(0);
    }
    CHECK(waitpid(child, &outcome, 0) != child);
    CHECK(outcome);
    issued = *(Issued *)shared;
    stage(steps, rounds);
}
