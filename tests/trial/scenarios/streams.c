/* Order between streams, and a program's own captures. */
#include "tests/trial/scenarios/scenario.h"

#include <pthread.h>
#include <unistd.h>

typedef enum {
    BY_ITSELF,
    BY_STREAM_WAIT,
    BY_CONTEXT_WAIT,
    BY_EVENT,
    BY_FREE
} ordering;

/* One cell passes from stream to stream. */
static void take_turns(CUstream one, CUstream other, ordering how)
{
    cell sum = new_cell(one);
    CUevent event;
    CU(cuEventCreate, &event, CU_EVENT_DISABLE_TIMING);
    for (int round = 0; round < 2 * ROUNDS; round++) {
        CUstream next = round % 2 ? one : other;
        CUdeviceptr unused = 0;
        if (how == BY_FREE)
            CU(cuMemAlloc, &unused, 4096);
        delay(sum.stream, LATE / 2);
        run_round(&sum);
        if (how == BY_STREAM_WAIT)
            CU(cuStreamSynchronize, sum.stream);
        if (how == BY_CONTEXT_WAIT)
            CU(cuCtxSynchronize);
        if (how == BY_FREE)
            CU(cuMemFree, unused);
        if (how == BY_EVENT) {
            CU(cuEventRecord, event, sum.stream);
            CU(cuStreamWaitEvent, next, event, 0);
        }
        sum.stream = next;
        mix_into(&sum, &sum, 99, 1);
    }
    verify(&sum);
}

static void take_turns_apart(ordering how)
{
    start();
    take_turns(new_stream(CU_STREAM_NON_BLOCKING), new_stream(CU_STREAM_NON_BLOCKING), how);
}

SCENARIO(legacy_and_blocking)
{
    start();
    take_turns(CU_STREAM_LEGACY, new_stream(CU_STREAM_DEFAULT), BY_ITSELF);
}

SCENARIO(legacy_and_per_thread)
{
    start();
    take_turns(CU_STREAM_LEGACY, CU_STREAM_PER_THREAD, BY_ITSELF);
}

SCENARIO(ordered_by_stream_waits)
{
    take_turns_apart(BY_STREAM_WAIT);
}

SCENARIO(ordered_by_context_waits)
{
    take_turns_apart(BY_CONTEXT_WAIT);
}

SCENARIO(ordered_by_events)
{
    take_turns_apart(BY_EVENT);
}

SCENARIO(ordered_by_frees)
{
    take_turns_apart(BY_FREE);
}

SCENARIO(interleaved_streams)
{
    start();
    cell cells[3];
    for (size_t i = 0; i < COUNT(cells); i++)
        cells[i] = new_cell(new_stream(CU_STREAM_NON_BLOCKING));
    for (int round = 0; round < ROUNDS; round++) {
        for (size_t step = 0; step < STEPS * COUNT(cells); step++)
            mix_into(&cells[step % COUNT(cells)], &cells[step % COUNT(cells)], step, 1);
        CU(cuStreamSynchronize, cells[0].stream);
    }
    for (size_t i = 0; i < COUNT(cells); i++)
        verify(&cells[i]);
}

/* Its waits keep the streams apart for no reason, but some also come before a download. */
SCENARIO(independent_streams)
{
    start();
    cell cells[] = {new_cell(new_stream(CU_STREAM_NON_BLOCKING)),
                    new_cell(new_stream(CU_STREAM_NON_BLOCKING))};
    for (int round = 0; round < ROUNDS; round++) {
        cell *sum = &cells[round % 2];
        delay(sum->stream, LATE);
        run_round(sum);
        if (round % 4 < 2)
            CU(cuStreamSynchronize, sum->stream);
        else
            CU(cuCtxSynchronize);
        for (size_t i = 0; round % 25 == 24 && i < COUNT(cells); i++)
            EXPECT_EQUAL(download(cells[i].at), cells[i].expected);
    }
}

/* The second stream never touches what is freed. */
SCENARIO(frees_beside_other_stream)
{
    start();
    cell sum = new_cell(new_stream(CU_STREAM_NON_BLOCKING));
    cell other = new_cell(new_stream(CU_STREAM_NON_BLOCKING));
    for (int round = 0; round < ROUNDS; round++) {
        cell temporary = new_cell(sum.stream);
        run_round(&other);
        mix_into(&temporary, &sum, round, 1);
        mix_into(&sum, &temporary, 1, 1);
        CU(cuMemFree, temporary.at);
    }
    verify(&sum);
    verify(&other);
}

/* The other stream gets its work from an entry point that no experiment knows. */
SCENARIO(other_entry_point_on_other_stream)
{
    start();
    cell sum = new_cell(new_stream(CU_STREAM_NON_BLOCKING));
    CUstream other = new_stream(CU_STREAM_NON_BLOCKING);
    cell input = new_cell(sum.stream);
    for (int round = 1; round <= ROUNDS; round++) {
        CU(cuCtxSynchronize);
        CU(cuStreamWriteValue64, other, input.at, input.expected = round, 0);
        run_round(&sum);
        CU(cuCtxSynchronize);
        mix_into(&input, &input, sum.expected, 1);
        mix_into(&sum, &input, 1, 1);
        if (round % 10 == 0)
            verify(&sum);
    }
}

/* The host stays away for so long that held work has to go out without it. */
SCENARIO(pauses_on_per_thread_stream)
{
    start();
    cell sum = new_cell(CU_STREAM_PER_THREAD);
    for (int round = 0; round < ROUNDS / 2; round++) {
        run_round(&sum);
        for (int step = 0; step < round % 7; step++)
            mix_into(&sum, &sum, 1, 1);
        usleep(400);
        if (round % 4 == 0)
            run_round(&sum);
        if (round % 4 == 1)
            EXPECT_EQUAL(download(sum.at), sum.expected);
        sum.stream = round % 4 == 2 ? CU_STREAM_LEGACY : sum.stream;
        mix_into(&sum, &sum, 1, 1 + round);
        sum.stream = CU_STREAM_PER_THREAD;
    }
    verify(&sum);
}

/* Runs the captured rounds, and no others. */
static void end_and_launch(cell *sum, size_t rounds)
{
    CUgraph graph;
    CUgraphExec executable;
    size_t nodes;
    CU(cuStreamEndCapture, sum->stream, &graph);
    CU(cuGraphGetNodes, graph, NULL, &nodes);
    EXPECT_EQUAL(nodes, rounds * STEPS);
    CU(cuGraphInstantiateWithFlags, &executable, graph, 0);
    CU(cuGraphLaunch, executable, sum->stream);
    verify(sum);
    CU(cuGraphExecDestroy, executable);
    CU(cuGraphDestroy, graph);
}

static void warm_up(cell *sum)
{
    for (int round = 0; round < 2 * ROUNDS; round++) {
        run_round(sum);
        CU(cuStreamSynchronize, sum->stream);
    }
    run_round(sum);
}

/* The second stream joins the capture through an event. */
SCENARIO(capture)
{
    start();
    CUstream origin = new_stream(CU_STREAM_DEFAULT), joined = new_stream(CU_STREAM_NON_BLOCKING);
    cell sum = new_cell(origin);
    CUevent event;
    CU(cuEventCreate, &event, CU_EVENT_DISABLE_TIMING);
    for (int repeat = 0; repeat < 3; repeat++) {
        warm_up(&sum);
        CU(cuStreamBeginCapture, origin, (CUstreamCaptureMode)repeat);
        for (int round = 0; round < 20; round++) {
            run_round(&sum);
            CU(cuEventRecord, event, sum.stream);
            sum.stream = round % 2 ? origin : joined;
            CU(cuStreamWaitEvent, sum.stream, event, 0);
        }
        end_and_launch(&sum, 20);
    }
}

static void *work_beside_capture(void *sum)
{
    CU(cuCtxSetCurrent, context);
    for (int round = 0; round < ROUNDS; round++)
        run_round(sum);
    return NULL;
}

SCENARIO(capture_beside_thread)
{
    start();
    cell sum = new_cell(new_stream(CU_STREAM_NON_BLOCKING));
    cell other = new_cell(new_stream(CU_STREAM_NON_BLOCKING));
    warm_up(&sum);
    CU(cuStreamSynchronize, sum.stream);
    CU(cuStreamBeginCapture, sum.stream, CU_STREAM_CAPTURE_MODE_GLOBAL);
    pthread_t thread;
    EXPECT_EQUAL(pthread_create(&thread, NULL, work_beside_capture, &other), 0);
    for (int round = 0; round < 20; round++)
        run_round(&sum);
    pthread_join(thread, NULL);
    end_and_launch(&sum, 20);
    verify(&other);
}

SCENARIO(wait_during_capture)
{
    start();
    cell sum = new_cell(new_stream(CU_STREAM_NON_BLOCKING));
    warm_up(&sum);
    CU(cuStreamBeginCapture, sum.stream, CU_STREAM_CAPTURE_MODE_GLOBAL);
    cell never_run = sum;
    run_round(&never_run);
    EXPECT_EQUAL(ATTEMPT(cuStreamSynchronize, sum.stream), CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
    CUgraph graph;
    EXPECT_EQUAL(ATTEMPT(cuStreamEndCapture, sum.stream, &graph),
                 CUDA_ERROR_STREAM_CAPTURE_INVALIDATED);
    warm_up(&sum);
    verify(&sum);
}
