/* Mutated files mostly exercise SQLite, so this target goes straight to the rows. The input is a
 * loop's body for a simulated program, then edits that damage the rows on their way. */
#include "analysis/analyze.h"
#include "model/build.h"
#include "report/advice/advice.h"
#include "rules/straggler/straggler.h"
#include "tests/fuzz/outputs.h"
#include "tests/support/program.h"
#include "trace/schema.h"

#include <string.h>

enum {
    HEADER_BYTES = 3, /* iterations, options, steps */
    EDIT_BYTES = 5,   /* table, period, phase, column, change */
    MAX_EDITS = 16,
};

typedef struct {
    gs_sink sink;
    gs_sink *next;
    const uint8_t *edits;
    size_t edit_count;
    unsigned seen[GS_TABLE_COUNT];
} vandal;

static int64_t changed(int64_t value, uint8_t change)
{
    static const int64_t extremes[] = {0, -1, INT64_MAX, INT64_MIN, UINT32_MAX, GS_TIME_LIMIT};
    uint64_t step = UINT64_C(1) << change % 48;
    switch (change / 48) {
    case 0:
    case 1:
        return (int64_t)((uint64_t)value + step);
    case 2:
        return (int64_t)((uint64_t)value - step);
    case 3:
        return change % 12;
    default:
        return extremes[change % GS_COUNT(extremes)];
    }
}

static int damage(gs_sink *sink, gs_table table, const void *row)
{
    vandal *self = (vandal *)sink;
    const gs_table_schema *schema = gs_schema_table(table);
    int64_t copy[GS_MAX_ROW_SIZE / sizeof(int64_t)];
    memcpy(copy, row, schema->row_size);
    unsigned number = self->seen[table]++;
    for (size_t i = 0; i < self->edit_count; i++) {
        const uint8_t *edit = self->edits + i * EDIT_BYTES;
        size_t column = edit[3] % (schema->column_count + 1);
        if (edit[0] % GS_TABLE_COUNT != table ||
            number % (edit[1] + 1U) != edit[2] % (edit[1] + 1U))
            continue;
        if (column == schema->column_count)
            return 0;
        if (schema->columns[column].type != GS_COLUMN_TEXT)
            copy[column] = changed(copy[column], edit[4]);
    }
    return self->next->add(self->next, table, copy);
}

static void link_call(gs_program *program, uint8_t value)
{
    static const char *const names[] = {"cudaEventRecord", "cudaStreamWaitEvent",
                                        "cudaEventSynchronize", "cudaStreamSynchronize",
                                        "cudaStreamQuery"};
    size_t kind = value % GS_COUNT(names);
    int64_t until = kind >= GS_LINK_EVENT_SYNC ? program->ready[program->stream] : 0;
    int64_t id = gs_program_call(program, names[kind], GS_US, until);
    GS_PROGRAM_ADD(program, LINKS, link, id, gs_min((int64_t)kind, GS_LINK_STREAM_SYNC), 1,
                   program->stream, 1 + value / 128);
}

static void other_call(gs_program *program, uint8_t value, int64_t ns)
{
    static const char *const names[] = {"cudaMalloc",           "cudaFree",
                                        "cudaMallocManaged",    "cuModuleLoad",
                                        "cudaStreamCreate",     "cudaMemGetInfo",
                                        "cudaLaunchKernel",     "cuCtxCreate",
                                        "cudaMallocAsync",      "cudaFreeAsync",
                                        "cudaDeviceSetLimit",   "cudaGraphInstantiate",
                                        "cudaEventElapsedTime", "cudaIpcOpenMemHandle",
                                        "cudaGraphLaunch"};
    int64_t id = gs_program_call(program, names[value % GS_COUNT(names)], ns,
                                 value & 8 ? gs_program_ready(program) : 0);
    GS_PROGRAM_ADD(program, ALLOCATIONS, allocation, id, value & 1, GS_MEMORY_DEVICE,
                   4096 * (value & 128 ? id - value % 2 : value / 32), ns);
}

static void annotate(gs_program *program, uint8_t value, int64_t ns)
{
    int64_t now = program->now;
    int64_t ran = now - GS_PROGRAM_START;
    int64_t kind = value / 8 % 12;
    switch (value % 8) {
    case 0:
        GS_PROGRAM_ADD(program, RANGES, range, now, now + ns, program->thread, kind % 2,
                       gs_program_string(program, kind < 6 ? "step" : "ProfilerStep#1"));
        break;
    case 1:
        GS_PROGRAM_ADD(program, DELAYS, delay, now, now + ns, program->thread, kind);
        break;
    case 2:
        GS_PROGRAM_ADD(program, HOLES, hole, now, now + ns, kind, 1);
        break;
    case 3:
        GS_PROGRAM_ADD(program, MIGRATIONS, migration, now, now + ns, 0, kind % 4, 4096, 0);
        break;
    case 4:
        GS_PROGRAM_ADD(program, THREAD_STATES, thread_state, now, program->thread, ran / (kind + 1),
                       0, ran / 4, ran / GS_MS, ran / GS_MS, ran / GS_US, 0);
        break;
    case 5:
        GS_PROGRAM_ADD(program, SUBMISSIONS, submission, program->correlation, now, now + ns);
        break;
    case 6:
        GS_PROGRAM_ADD(program, THROTTLES, throttle, now, ran / GS_MS, ran / 2);
        GS_PROGRAM_ADD(program, HOST_SAMPLES, host_sample, now, program->thread, program->stack);
        break;
    default:
        GS_PROGRAM_ADD(program, GPU_CLOCKS, gpu_clock, now, 0, 1 + ran % 2000, 2000, kind);
    }
}

/* What later formats say of the last call, and of the program. */
static void add_facts(gs_program *program, uint8_t value, int64_t ns)
{
    int64_t now = program->now;
    int64_t id = program->correlation;
    int64_t address = value & 16 ? id * ns : 4096;
    int64_t digest = value & 32 ? id : value & 1;
    GS_PROGRAM_ADD(program, ARGUMENTS, argument, id, 4, digest, value);
    GS_PROGRAM_ADD(program, TRANSFERS, transfer, id, address, address, 16, value & 64 ? ns : 1, 1,
                   0, 0, digest, digest);
    GS_PROGRAM_ADD(program, SETTINGS, setting, now, value % (GS_SETTING_POOL_RELEASE_THRESHOLD + 1),
                   1, 4);
    if (value & 8)
        GS_PROGRAM_ADD(program, MAPPINGS, mapping, now, value % 4, 0, address, ns, 0);
    if (value & 4)
        GS_PROGRAM_ADD(program, COLLECTIONS, collection, now, now + ns, program->thread, 2, 0);
    if (value & 2)
        GS_PROGRAM_ADD(program, GAP_SAMPLES, gap_sample, now + 1, program->thread, 1, 0,
                       program->stack);
    if (value >= 0xc0)
        GS_PROGRAM_ADD(program, BACKWARD_SPANS, backward_span, now, now + ns, program->thread,
                       value & 1, 1 + value % program->frames);
}

/* Each node is a copy of the next, or was captured with the present stack. */
static void launch_graph(gs_program *program, uint8_t value, int64_t ns)
{
    gs_program_call(program, "cudaLaunchKernel", GS_US, 0);
    int64_t id = gs_program_call(program, "cudaGraphLaunch", GS_US, 0);
    int64_t *ready = &program->ready[program->stream];
    GS_PROGRAM_ADD(program, SHAPES, shape, 1000, GS_OP_KERNEL, "node", 1, 1, 1, 32, 1, 1,
                   .graph = 1);
    for (int64_t node = 1; node <= 3; node++) {
        int64_t start = gs_max(*ready, program->now) + GS_US;
        *ready = start + ns;
        GS_PROGRAM_ADD(program, GRAPH_NODES, graph_node, node, 1, GS_NODE_KERNEL,
                       value >> node & 1 ? node % 3 + 1 : 0, program->stack);
        GS_PROGRAM_ADD(program, GPU_OPS, op, start, *ready, 0, 1, program->stream, id, 1000,
                       .node = node);
    }
}

static void transfer(gs_program *program, uint8_t value, int64_t bytes)
{
    gs_memory_kind host = value & 1 ? GS_MEMORY_PAGEABLE : GS_MEMORY_PINNED;
    gs_shape_row shape = {.kind = GS_OP_COPY,
                          .carveout = -1,
                          .direction = value & 2 ? GS_HOST_TO_DEVICE : GS_DEVICE_TO_HOST,
                          .source = value & 2 ? host : GS_MEMORY_DEVICE,
                          .destination = value & 2 ? GS_MEMORY_DEVICE : host};
    gs_program_issue(program, value & 4 ? "cudaMemcpyAsync" : "cudaMemcpy", shape,
                     2 * GS_US + bytes / 10, bytes, !(value & 4));
    add_facts(program, value & 0xf0, bytes);
}

static void take_step(gs_program *program, uint8_t action, uint8_t value)
{
    static const char *const kernels[] = {"blur", "sharpen<float>", "ncclDevKernel_AllReduce"};
    int64_t ns = GS_US << action / 16;
    switch (action % 16) {
    case 0:
        program->now += ns;
        break;
    case 1:
        gs_program_sync(program);
        break;
    case 2:
        transfer(program, value, ns);
        break;
    case 3:
    case 4:
        link_call(program, value);
        break;
    case 5:
    case 6:
        other_call(program, value, ns);
        break;
    case 7:
    case 8:
        annotate(program, value, ns);
        break;
    case 9:
        program->stream = 1 + value % (GS_PROGRAM_STREAMS - 1);
        break;
    case 10:
        program->thread = 1000 + value % 3;
        program->now -= value & 4 ? ns : 0;
        break;
    case 11:
        program->stack = value % (program->frames + 1);
        break;
    case 12:
        add_facts(program, value, ns);
        break;
    case 13:
        launch_graph(program, value, ns);
        break;
    default:
        gs_program_launch(program, kernels[value % GS_COUNT(kernels)], ns);
    }
}

/* Forward operations, backward() and the engine's steps, under the first two frames or under none.
 */
static void add_autograd_frames(gs_program *program)
{
    static const char recorded[] = "torch::autograd::VariableType::(anonymous namespace)::mm()";
    for (int64_t line = 1; line <= 2; line++) {
        gs_program_frame(program, line, recorded, "", 0);
        gs_program_frame(program, line, "torch::autograd::backward()", "", 0);
    }
    int64_t engine = gs_program_frame(program, 0, "torch::autograd::Engine::thread_init()", "", 0);
    int64_t step = gs_program_frame(program, engine,
                                    "torch::autograd::generated::MmBackward0::apply()", "", 0);
    for (int part = 0; part < 2; part++)
        gs_program_frame(program, step, "at::_ops::mm::call()", "", 0);
}

static gs_trace *make_trace(const uint8_t *data, size_t size)
{
    const uint8_t *steps = data + HEADER_BYTES;
    size_t step_count = (size_t)gs_min(data[2] % 32, (int64_t)(size - HEADER_BYTES) / 2);
    size_t edit_count = (size - HEADER_BYTES - 2 * step_count) / EDIT_BYTES;
    gs_builder *builder = gs_builder_new();
    vandal rows = {{damage},
                   gs_builder_sink(builder),
                   steps + 2 * step_count,
                   (size_t)gs_min((int64_t)edit_count, MAX_EDITS),
                   {0}};
    gs_program program = gs_program_begin(&rows.sink);
    gs_program_meta(&program, "light", (data[1] & 0xf) == 0xf);
    for (int64_t line = 1; line < 6; line++)
        gs_program_frame(&program, line / 2, "step", "main.cu", line);
    for (int64_t line = 1; line < 4; line++)
        gs_program_frame(&program, line, line == 1 ? "c10d::wait" : "at::_ops::nonzero::call", "",
                         0);
    add_autograd_frames(&program);
    for (int iteration = 0; iteration <= data[0] % 32; iteration++)
        for (size_t i = 0; i < step_count; i++)
            take_step(&program, steps[2 * i], steps[2 * i + 1]);
    gs_program_end(&program);
    gs_error error;
    return gs_builder_finish(builder, &error);
}

static gs_settings choose_settings(uint8_t options)
{
    gs_settings settings = GS_SETTINGS_DEFAULT;
    settings.pictures = settings.explain = true;
    settings.deadline = options & 0x10 ? GS_MS : 0;
    settings.range = (options & 0xe0) == 0x20 ? "step" : NULL;
    settings.loop = (options & 0xe0) == 0x40 ? "kernel:blur" : NULL;
    settings.from = (options & 0xe0) == 0x60 ? GS_MS : -1;
    settings.to = (options & 0xe1) == 0x61 ? 5 * GS_MS : -1;
    settings.iteration = (options & 0xe0) == 0x80 ? 2 : -1;
    return settings;
}

static void add_straggler(gs_analysis *analysis, const gs_model *model)
{
    gs_process_summary process = {0};
    gs_participants participants = {0};
    gs_participants_add(&participants, model, &process, &analysis->arena);
    gs_straggler_find(&analysis->findings, &analysis->arena, &participants);
    GS_EACH(participant, participants)
        gs_participant_free(participant);
    free(participants.at);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    gs_trace *trace = size < HEADER_BYTES ? NULL : make_trace(data, size);
    if (trace && (trace->calls.count || trace->ops.count)) {
        gs_settings settings = choose_settings(data[1]);
        gs_error error;
        gs_model model;
        gs_analysis analysis = {0};
        if (gs_model_build(&model, trace, &settings, NULL, &error) == 0 &&
            gs_analyze(&analysis, &model, &error) == 0) {
            add_straggler(&analysis, &model);
            gs_advice_word(&analysis);
            GS_EACH(device, analysis.devices)
                gs_fuzz_check_account(&device->account);
            gs_fuzz_show(&analysis);
            gs_fuzz_break_down(&model, gs_hash_bytes(0, data, size));
        }
        gs_analysis_free(&analysis);
        gs_model_free(&model);
    }
    gs_trace_free(trace);
    return 0;
}
