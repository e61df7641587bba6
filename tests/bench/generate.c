/* generate PATH EVENTS [RANK]: writes a trace with about so many calls and operations.
 *
 * It is a training loop on two streams with a hidden sync, a pageable copy, small kernels and now
 * and then a slow step, so that loops, rules and the replay all have work. Ranks have a GPU each,
 * eight to a host, and end each step with an all-reduce to which rank 3 comes last.
 *
 * generate PATH EVENTS workers|serial THREADS: a loop of three launches and a stream sync, whose
 * steps are dealt out to threads. Workers take them in turn, each in a stream of its own. Serial
 * threads share a stream, and each takes a run of steps and ends. The times are the same in all. */
#include "tests/support/program.h"
#include "trace/writer.h"

#include <stdlib.h>
#include <string.h>

enum {
    LAYERS = 48,
    KERNEL_NAMES = 12,
    STRAGGLER = 3,
    RANKS_A_HOST = 8,
    SHORT_STEP_LAUNCHES = 3,
};

#define RANK_PERIOD (4 * GS_MS)

/* Up to a tenth more. */
static int64_t varied(const gs_program *program, int64_t ns)
{
    return ns + (int64_t)(gs_hash_mix((uint64_t)program->now, 1) % (uint64_t)(ns / 10));
}

static void run_layers(gs_program *program)
{
    for (int layer = 0; layer < LAYERS; layer++) {
        char name[64];
        snprintf(name, sizeof name, "void layer_%d<float>(float*, int)", layer % KERNEL_NAMES);
        program->stack = 2 + layer % KERNEL_NAMES;
        program->stream = layer % 8 == 7 ? 2 : 1;
        program->now += varied(program, 2 * GS_US);
        gs_program_launch(program, name, varied(program, (layer % 3 ? 3 : 60) * GS_US));
    }
    program->stream = 1;
}

static void run_step(gs_program *program, int64_t step, int64_t rank)
{
    int64_t start = program->now;
    int64_t lines = 2 + KERNEL_NAMES;
    program->now += varied(program, (step % 97 == 50 && rank < 0 ? 2000 : 300) * GS_US);
    program->now += rank == STRAGGLER ? GS_MS : 0;
    program->stack = lines;
    gs_program_call(program, "cudaMalloc", varied(program, 40 * GS_US), 0);
    run_layers(program);
    program->stack = lines + 1;
    gs_program_call(program, "cudaFree", 35 * GS_US, gs_program_ready(program));
    if (rank >= 0)
        gs_program_launch(program, "ncclDevKernel_AllReduce_Sum_f32_RING_LL",
                          GS_PROGRAM_START + (step + 1) * RANK_PERIOD - program->now);
    program->stack = lines + 2;
    gs_program_copy(program, GS_MEMORY_PAGEABLE, 1 << 20);
    GS_PROGRAM_ADD(program, RANGES, range, start, program->now, program->thread, GS_RANGE_NVTX,
                   gs_program_string(program, "work"));
}

static void describe_rank(gs_program *program, int64_t rank)
{
    char text[32];
    gs_program_meta(program, "rank", rank);
    gs_program_meta(program, "pid", 1000 + rank);
    snprintf(text, sizeof text, "node%" PRId64, rank / RANKS_A_HOST);
    GS_PROGRAM_ADD(program, META, meta, "host", text);
    snprintf(text, sizeof text, "GPU-%" PRId64, rank);
    gs_program_device(program, text);
}

static void add_frames(gs_program *program, const char *file, int lines)
{
    for (int line = 0; line < lines; line++)
        gs_program_frame(program, line > 0, line ? "step" : "main", file, 10 + line);
}

static void train(gs_program *program, int64_t events, int64_t rank)
{
    if (rank >= 0)
        describe_rank(program, rank);
    add_frames(program, "train.cu", KERNEL_NAMES + 4);
    for (int64_t step = 0; step < events / (2 * LAYERS + 4); step++)
        run_step(program, step, rank);
}

/* It issues its own work, as a gs_program has only a few streams. */
static void run_short_step(gs_program *program, int64_t stream)
{
    int64_t ready = 0;
    program->now += varied(program, 20 * GS_US);
    for (int64_t launch = 0; launch < SHORT_STEP_LAUNCHES; launch++) {
        int64_t start = gs_max(program->now + 7 * GS_US, ready + GS_US);
        ready = start + varied(program, 10 * GS_US);
        program->stack = 2 + launch;
        int64_t id = gs_program_call(program, "cudaLaunchKernel", varied(program, 4 * GS_US), 0);
        GS_PROGRAM_ADD(program, GPU_OPS, op, start, ready, .context = 1, .stream = stream,
                       .correlation = id, .shape = 1 + launch);
    }
    program->stack++;
    int64_t id = gs_program_call(program, "cudaStreamSynchronize", GS_US, ready);
    GS_PROGRAM_ADD(program, LINKS, link, id, GS_LINK_STREAM_SYNC, .context = 1, .stream = stream);
}

static void describe_short_step(gs_program *program, int64_t streams)
{
    static const char *const names[SHORT_STEP_LAUNCHES] = {"unpack", "filter", "pack"};
    add_frames(program, "serve.cu", SHORT_STEP_LAUNCHES + 2);
    for (int64_t i = 0; i < SHORT_STEP_LAUNCHES; i++)
        GS_PROGRAM_ADD(program, SHAPES, shape, 1 + i, GS_OP_KERNEL, names[i], 1056, 1, 1, 256, 1, 1,
                       0, 32, .carveout = -1);
    for (int64_t i = 0; i < streams; i++)
        GS_PROGRAM_ADD(program, STREAMS, stream, .context = 1, .stream = GS_PROGRAM_STREAMS + i,
                       .kind = GS_STREAM_NON_BLOCKING);
}

static void deal_out(gs_program *program, int64_t events, bool workers, int64_t threads)
{
    int64_t steps = events / (2 * SHORT_STEP_LAUNCHES + 1);
    int64_t first_thread = program->thread;
    describe_short_step(program, workers ? threads : 1);
    for (int64_t step = 0; step < steps; step++) {
        int64_t turn = workers ? step % threads : step * threads / steps;
        program->thread = first_thread + turn;
        run_short_step(program, GS_PROGRAM_STREAMS + (workers ? turn : 0));
    }
}

static int64_t number(const char *text)
{
    return strtoll(text, NULL, 10);
}

int main(int argc, char **argv)
{
    gs_error error = {.message = "usage: generate PATH EVENTS [RANK | workers|serial THREADS]"};
    bool workers = argc == 5 && strcmp(argv[3], "workers") == 0;
    bool threaded = argc == 5 && (workers || strcmp(argv[3], "serial") == 0) && number(argv[4]) > 0;
    gs_writer *writer =
        argc == 3 || argc == 4 || threaded ? gs_writer_create(argv[1], &error) : NULL;
    if (writer) {
        gs_program program = gs_program_begin(gs_writer_sink(writer));
        gs_program_meta(&program, "wall_clock", 1);
        if (threaded)
            deal_out(&program, number(argv[2]), workers, number(argv[4]));
        else
            train(&program, number(argv[2]), argc > 3 ? number(argv[3]) : -1);
        gs_program_end(&program);
        if (gs_writer_close(writer, &error) == 0)
            return 0;
    }
    fprintf(stderr, "%s\n", error.message);
    return 1;
}
