/* generate PATH EVENTS [RANK]: writes a trace with about so many calls and operations.
 *
 * It is a training loop on two streams with a hidden sync, a pageable copy, small kernels and now
 * and then a slow step, so that loops, rules and the replay all have work. Ranks have a GPU each,
 * eight to a host, and end each step with an all-reduce to which rank 3 comes last. */
#include "tests/support/program.h"
#include "trace/writer.h"

#include <stdlib.h>

enum {
    LAYERS = 48,
    KERNEL_NAMES = 12,
    STRAGGLER = 3,
    RANKS_A_HOST = 8,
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

int main(int argc, char **argv)
{
    gs_error error = {.message = "usage: generate PATH EVENTS [RANK]"};
    gs_writer *writer = argc > 2 ? gs_writer_create(argv[1], &error) : NULL;
    if (writer) {
        int64_t rank = argc > 3 ? strtoll(argv[3], NULL, 10) : -1;
        gs_program program = gs_program_begin(gs_writer_sink(writer));
        gs_program_meta(&program, "wall_clock", 1);
        if (rank >= 0)
            describe_rank(&program, rank);
        for (int line = 0; line < KERNEL_NAMES + 4; line++)
            gs_program_frame(&program, line > 0, line ? "step" : "main", "train.cu", 10 + line);
        int64_t steps = strtoll(argv[2], NULL, 10) / (2 * LAYERS + 4);
        for (int64_t step = 0; step < steps; step++)
            run_step(&program, step, rank);
        gs_program_end(&program);
        if (gs_writer_close(writer, &error) == 0)
            return 0;
    }
    fprintf(stderr, "%s\n", error.message);
    return 1;
}
