/* A simulated CUDA program with one H100, as rows for a sink: the brief form of program.py, for
 * unit tests and benchmarks. Set `thread`, `stream`, `stack` and `now` freely between calls.
 *
 *     gs_program program = gs_program_begin(NULL);
 *     program.stack = gs_program_frame(&program, 0, "main", "main.cu", 41);
 *     gs_program_launch(&program, "blur", 200 * GS_US);
 *     gs_program_sync(&program);
 *     program.now += 150 * GS_US;
 *     gs_trace *trace = gs_program_end(&program);
 */
#ifndef GS_TESTS_SUPPORT_PROGRAM_H
#define GS_TESTS_SUPPORT_PROGRAM_H

#include "trace/builder.h"

#include <inttypes.h>
#include <stdio.h>

#define GS_PROGRAM_START (1700000000 * GS_SECOND)
#define GS_PROGRAM_STREAMS 8

/* Adds a raw row: GS_PROGRAM_ADD(&program, HOLES, hole, .start_ns = 1, .end_ns = 2). */
#define GS_PROGRAM_ADD(program, table, type, ...)                                                  \
    (program)->sink->add((program)->sink, GS_TABLE_##table, &(gs_##type##_row){__VA_ARGS__})

typedef struct {
    gs_sink *sink;
    gs_builder *builder;
    int64_t now, thread, stack;
    int64_t stream;                    /* from 1, the legacy stream; the others do not block */
    int64_t ready[GS_PROGRAM_STREAMS]; /* when each stream's work ends */
    int64_t correlation, frames;
    gs_map ids; /* of strings and shapes */
} gs_program;

static inline void gs_program_meta(gs_program *program, const char *key, int64_t number)
{
    char text[24];
    snprintf(text, sizeof text, "%" PRId64, number);
    GS_PROGRAM_ADD(program, META, meta, key, text);
}

static inline void gs_program_device(gs_program *program, const char *uuid)
{
    GS_PROGRAM_ADD(program, DEVICES, device, 0, uuid, "NVIDIA H100 80GB HBM3", 9, 0, 132, 64, 32,
                   65536, 65536, 233472, 232448, 3, INT64_C(80) << 30);
}

/* With no sink, the rows go to a builder of its own. */
static inline gs_program gs_program_begin(gs_sink *sink)
{
    gs_program program = {.sink = sink, .now = GS_PROGRAM_START, .thread = 1000, .stream = 1};
    if (!sink) {
        program.builder = gs_builder_new();
        program.sink = gs_builder_sink(program.builder);
    }
    GS_PROGRAM_ADD(&program, META, meta, "producer", "gapscope");
    gs_program_meta(&program, "start_ns", program.now);
    gs_program_meta(&program, "complete", 1);
    gs_program_device(&program, "GPU-0000");
    GS_PROGRAM_ADD(&program, MODULES, module, 1, "/opt/app", "");
    for (int64_t stream = 1; stream < GS_PROGRAM_STREAMS; stream++)
        GS_PROGRAM_ADD(&program, STREAMS, stream, .context = 1, .stream = stream,
                       .kind = stream == 1 ? GS_STREAM_LEGACY : GS_STREAM_NON_BLOCKING);
    return program;
}

static inline int64_t gs_program_string(gs_program *program, const char *text)
{
    size_t known = program->ids.count;
    int64_t id = gs_map_number(&program->ids, gs_hash_text(0, text)) + 1;
    if (program->ids.count > known)
        GS_PROGRAM_ADD(program, STRINGS, string, id, text);
    return id;
}

/* A new frame that `parent`, or 0, called. */
static inline int64_t gs_program_frame(gs_program *program, int64_t parent, const char *function,
                                       const char *file, int64_t line)
{
    int64_t id = ++program->frames;
    GS_PROGRAM_ADD(program, FRAMES, frame, id, parent, GS_FRAME_NATIVE, 1, 16 * id);
    GS_PROGRAM_ADD(program, SYMBOLS, symbol, id, 0, function, file, line);
    return id;
}

/* Any call. It also waits for GPU work that ends at `until`. Returns its correlation id. */
static inline int64_t gs_program_call(gs_program *program, const char *api, int64_t cost,
                                      int64_t until)
{
    int64_t start = program->now;
    program->now = gs_max(start + cost, until + 2 * GS_US);
    GS_PROGRAM_ADD(program, API_CALLS, call, start, program->now, program->thread,
                   gs_program_string(program, api), ++program->correlation, 0, program->stack);
    return program->correlation;
}

static inline void gs_program_issue(gs_program *program, const char *api, gs_shape_row shape,
                                    int64_t duration, int64_t bytes, bool blocks)
{
    size_t known = program->ids.count;
    uint64_t key = gs_hash_mix(shape.kind + 1, 64 * shape.source + shape.destination);
    shape.id = gs_map_number(&program->ids, gs_hash_text(key, shape.name)) + 1;
    if (program->ids.count > known)
        program->sink->add(program->sink, GS_TABLE_SHAPES, &shape);

    int64_t *ready = &program->ready[program->stream];
    int64_t start = gs_max(program->now + 7 * GS_US, *ready + GS_US);
    *ready = start + duration;
    int64_t correlation = gs_program_call(program, api, 4 * GS_US, blocks ? *ready : 0);
    GS_PROGRAM_ADD(program, GPU_OPS, op, start, *ready, 0, 1, program->stream, correlation,
                   shape.id, bytes, 0);
}

/* A kernel that fills the GPU. */
static inline void gs_program_launch(gs_program *program, const char *name, int64_t duration)
{
    gs_shape_row shape = {0, GS_OP_KERNEL, name, 1056, 1, 1, 256, 1, 1, 0, 32, .carveout = -1};
    gs_program_issue(program, "cudaLaunchKernel", shape, duration, 0, false);
}

/* A cudaMemcpy from the device. */
static inline void gs_program_copy(gs_program *program, gs_memory_kind to, int64_t bytes)
{
    gs_shape_row shape = {.kind = GS_OP_COPY,
                          .carveout = -1,
                          .direction = GS_DEVICE_TO_HOST,
                          .source = GS_MEMORY_DEVICE,
                          .destination = to};
    int64_t duration = 2 * GS_US + bytes / (to == GS_MEMORY_PAGEABLE ? 10 : 50);
    gs_program_issue(program, "cudaMemcpy", shape, duration, bytes, true);
}

/* When all work so far ends. */
static inline int64_t gs_program_ready(const gs_program *program)
{
    int64_t ready = 0;
    for (size_t i = 0; i < GS_PROGRAM_STREAMS; i++)
        ready = gs_max(ready, program->ready[i]);
    return ready;
}

static inline void gs_program_sync(gs_program *program)
{
    int64_t id =
        gs_program_call(program, "cudaDeviceSynchronize", GS_US, gs_program_ready(program));
    GS_PROGRAM_ADD(program, LINKS, link, id, GS_LINK_CONTEXT_SYNC, .context = 1);
}

/* Returns the trace, for gs_trace_free, or NULL where the rows went to the caller's sink. */
static inline gs_trace *gs_program_end(gs_program *program)
{
    gs_error error;
    gs_program_meta(program, "end_ns", gs_max(program->now, gs_program_ready(program)));
    gs_map_free(&program->ids);
    return program->builder ? gs_builder_finish(program->builder, &error) : NULL;
}

#endif
