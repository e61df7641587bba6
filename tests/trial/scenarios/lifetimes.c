/* Processes, contexts and modules that begin and end. */
#include "tests/trial/scenarios/scenario.h"

#include <stdlib.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

/* Its last round is sent and not waited for. */
static void run_rounds(cell *sum, int count)
{
    for (int round = 0; round < count; round++) {
        CU(cuStreamSynchronize, sum->stream);
        run_round(sum);
    }
}

static cell start_and_run(void)
{
    start();
    cell sum = new_cell(new_stream(CU_STREAM_NON_BLOCKING));
    run_rounds(&sum, ROUNDS);
    return sum;
}

static void expect_success(pid_t child)
{
    int status;
    EXPECT_EQUAL(waitpid(child, &status, 0), child);
    EXPECT_EQUAL(status, 0);
}

SCENARIO(fork_first)
{
    pid_t child = fork();
    cell sum = start_and_run();
    verify(&sum);
    if (!child)
        exit(0);
    expect_success(child);
}

SCENARIO(fork_with_work_held)
{
    cell sum = start_and_run();
    for (int repeat = 0; repeat < 4; repeat++) {
        if (repeat % 2)
            CU(cuStreamSynchronize, sum.stream);
        pid_t child = fork();
        if (!child) {
            struct timespec time;
            clock_gettime(CLOCK_MONOTONIC, &time);
            usleep(1000);
            exit(0);
        }
        expect_success(child);
        run_rounds(&sum, 10);
    }
    verify(&sum);
}

SCENARIO(exec_of_child)
{
    cell sum = start_and_run();
    pid_t child = fork();
    if (!child) {
        command_line[command_line[2] ? 2 : 1] = "quiet_child";
        execv("/proc/self/exe", command_line);
        _exit(127);
    }
    run_rounds(&sum, 10);
    expect_success(child);
    verify(&sum);
}

SCENARIO(quiet_child)
{
    cell sum = start_and_run();
    verify(&sum);
    exit(0);
}

SCENARIO(exit_with_work_held)
{
    start_and_run();
}

static cell left_at_exit;

static void finish_at_exit(void)
{
    run_round(&left_at_exit);
    verify(&left_at_exit);
    CU(cuMemFree, left_at_exit.at);
    CU(cuStreamDestroy, left_at_exit.stream);
}

SCENARIO(work_in_exit_handler)
{
    start();
    atexit(finish_at_exit);
    left_at_exit = new_cell(new_stream(CU_STREAM_NON_BLOCKING));
    run_rounds(&left_at_exit, ROUNDS);
}

/* The handle of one kernel may come back as that of another. */
SCENARIO(module_unload)
{
    start();
    cell sum = new_cell(new_stream(CU_STREAM_NON_BLOCKING));
    for (int repeat = 0; repeat < 4; repeat++) {
        for (int step = 0; step < STEPS * ROUNDS / 2; step++) {
            if (step % STEPS == 0)
                CU(cuStreamSynchronize, sum.stream);
            if (repeat % 2)
                run_odd_step(&sum, 1);
            else
                mix_into(&sum, &sum, 1, 1);
        }
        CU(cuModuleUnload, module);
        CU(cuModuleLoadData, &module, kernels_ptx);
        CU(cuModuleGetFunction, repeat % 2 ? &mix : &mix_odd, module,
           repeat % 2 ? "mix" : "mix_odd");
    }
    verify(&sum);
}

SCENARIO(context_reset)
{
    for (int repeat = 0; repeat < 3; repeat++) {
        cell sum = start_and_run();
        for (int i = 0; i < 8; i++) {
            cell temporary = new_cell(new_stream(CU_STREAM_NON_BLOCKING));
            run_round(&temporary);
            verify(&temporary);
            CU(cuMemFree, temporary.at);
            CU(cuStreamDestroy, temporary.stream);
        }
        verify(&sum);
        run_round(&sum);
        CU(cuDevicePrimaryCtxReset, 0);
    }
}

SCENARIO(stream_destroyed_with_work_held)
{
    start();
    cell sum = new_cell(NULL);
    verify(&sum);
    for (int round = 0; round < ROUNDS; round++) {
        sum.stream = new_stream(CU_STREAM_NON_BLOCKING);
        run_round(&sum);
        CU(cuStreamDestroy, sum.stream);
        CU(cuCtxSynchronize);
    }
    EXPECT_EQUAL(download(sum.at), sum.expected);
}
