#include "tests/support/program.h"
#include "trace/api.h"
#include "trace/limits.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#define T0 GS_PROGRAM_START

static void add_call(gs_program *program, const char *api, int64_t start, int64_t end, int64_t id)
{
    GS_PROGRAM_ADD(program, API_CALLS, call, T0 + start, T0 + end, program->thread,
                   gs_program_string(program, api), id, 0, program->stack);
}

static void add_op(gs_program *program, int64_t start_ns, int64_t end_ns, int64_t id)
{
    GS_PROGRAM_ADD(program, GPU_OPS, op, start_ns, end_ns, 0, 1, 1, id, 1000, 0, 0);
}

static void names_are_classified_in_every_spelling(void **state)
{
    (void)state;
    static const struct {
        const char *name, *plain;
        gs_api_class class;
    } cases[] = {
        {"cudaLaunchKernel_ptsz_v7000", "cudaLaunchKernel", GS_API_LAUNCH},
        {"__cudaLaunchKernel", "cudaLaunchKernel", GS_API_LAUNCH},
        {"cuLaunchHostFunc", "cuLaunchHostFunc", GS_API_HOST_FUNCTION},
        {"cuMemcpyDtoH_v2_ptds", "cuMemcpyDtoH", GS_API_COPY},
        {"cuMemAllocHost_v2", "cuMemAllocHost", GS_API_ALLOCATE},
        {"cuCtxSynchronize_v2", "cuCtxSynchronize", GS_API_DEVICE_SYNC},
        {"cuDevicePrimaryCtxRetain", "cuDevicePrimaryCtxRetain", GS_API_CONTEXT},
        {"cudaGetDeviceProperties_v2_v12000", "cudaGetDeviceProperties", GS_API_INQUIRY},
        {"cuModuleGetFunction", "cuModuleGetFunction", GS_API_OTHER},
        {"_v", "v", GS_API_OTHER},
    };
    gs_arena arena = {0};
    for (size_t i = 0; i < GS_COUNT(cases); i++) {
        gs_api api = gs_api_classify(gs_api_plain_name(gs_arena_copy(&arena, cases[i].name)));
        assert_string_equal(api.name, cases[i].plain);
        assert_int_equal(api.class, cases[i].class);
    }
    assert_true(gs_api_classify("cudaFreeHost").pinned);
    assert_true(gs_api_classify("cudaMallocManaged").managed);
    assert_true(gs_api_classify("cuMemsetD8Async").async);
    gs_arena_free(&arena);
}

static void repeated_ids_join_by_time(void **state)
{
    (void)state;
    gs_program program = gs_program_begin(NULL);
    for (int i = 0; i < 10; i++) {
        program.correlation %= 3;
        gs_program_launch(&program, "step", 20 * GS_US);
        gs_program_sync(&program);
    }
    gs_trace *trace = gs_program_end(&program);
    assert_int_equal(trace->ops.count, 10);
    for (uint32_t i = 0, call = 0; i < 10; i++, call += 2) {
        assert_int_equal(trace->ops.at[i].call, call);
        assert_int_equal(trace->calls.at[call].op, i);
        assert_int_equal(trace->details.at[trace->calls.at[call + 1].detail].stream, 0);
    }
    assert_int_equal(trace->holes.count, 0);
    gs_trace_free(trace);
}

static void inner_calls_fold_into_the_outermost(void **state)
{
    (void)state;
    gs_program program = gs_program_begin(NULL);
    add_call(&program, "cudaLaunchKernel_v7000", 100, 900, 1);
    add_call(&program, "cudaGetLastError", 100, 100, 3);
    program.stack = gs_program_frame(&program, 0, "main", "main.cu", 3);
    add_call(&program, "cuLaunchKernel", 200, 800, 2);
    add_call(&program, "cudaFree", 899, 1000, 4);
    add_op(&program, T0 + 850, T0 + 2000, 2);
    gs_trace *trace = gs_program_end(&program);

    assert_int_equal(trace->calls.count, 3);
    const gs_call *launch = &trace->calls.at[1];
    assert_string_equal(gs_call_api(trace, launch)->name, "cudaLaunchKernel");
    assert_int_equal(launch->stack, 0);
    assert_int_equal(launch->op, 0);
    assert_int_equal(launch->end, trace->calls.at[2].start);
    gs_trace_free(trace);
}

static void a_wait_refers_to_the_latest_earlier_record(void **state)
{
    (void)state;
    gs_program program = gs_program_begin(NULL);
    static const gs_link_kind kinds[] = {GS_LINK_STREAM_WAIT, GS_LINK_EVENT_RECORD,
                                         GS_LINK_EVENT_RECORD, GS_LINK_STREAM_WAIT,
                                         GS_LINK_EVENT_RECORD};
    for (size_t i = 0; i < GS_COUNT(kinds); i++) {
        bool waits = kinds[i] == GS_LINK_STREAM_WAIT;
        int64_t id = gs_program_call(&program, waits ? "cuStreamWaitEvent" : "cuEventRecord", 9, 0);
        GS_PROGRAM_ADD(&program, LINKS, link, id, kinds[i], 1, waits ? 2 : 3, 77);
    }
    gs_trace *trace = gs_program_end(&program);
    const gs_detail *wait = &trace->details.at[trace->calls.at[3].detail];
    assert_int_equal(trace->details.at[trace->calls.at[0].detail].record, GS_NONE);
    assert_int_equal(wait->record, 2);
    assert_int_equal(trace->streams.at[wait->stream].id, 2);
    gs_trace_free(trace);
}

static void impossible_times_are_counted_and_set_aside(void **state)
{
    (void)state;
    gs_program program = gs_program_begin(NULL);
    for (int i = 0; i < 8; i++)
        gs_program_launch(&program, "step", GS_US);
    add_op(&program, 0, 0, 1);
    add_op(&program, 0, T0, 2);
    add_op(&program, T0 + 9, T0 + 1, 3);
    add_op(&program, T0, INT64_MAX, 4);
    add_op(&program, T0 + 1000000 * GS_SECOND, T0 + 1000001 * GS_SECOND, 5);
    GS_PROGRAM_ADD(&program, API_CALLS, call, .start_ns = INT64_MIN, .end_ns = INT64_MAX);
    gs_trace *trace = gs_program_end(&program);

    assert_int_equal(trace->calls.count, 8);
    assert_int_equal(trace->ops.count, 8);
    assert_int_equal(trace->untimed.count, 5);
    assert_int_equal(trace->untimed.at[4].call, 4);
    assert_in_range(trace->length, 1, GS_MS);
    assert_non_null(strstr(gs_trace_meta(trace, "note.untimed_operations"), ": 5."));
    assert_non_null(gs_trace_meta(trace, "note.untimed_calls"));
    gs_trace_free(trace);
}

static void bad_text_and_references_are_mended(void **state)
{
    (void)state;
    static char long_name[4 * GS_MAX_NAME_BYTES];
    memset(long_name, 'x', sizeof long_name - 1);
    gs_program program = gs_program_begin(NULL);
    gs_program_frame(&program, 2, "a", "a.cu", 1);
    gs_program_frame(&program, 1, "b", "b.cu", 1);
    program.stack = 99;
    gs_program_launch(&program, "bad\xff\xc0name", GS_US);
    gs_program_launch(&program, long_name, GS_US);
    gs_trace *trace = gs_program_end(&program);

    assert_int_equal(trace->frames.at[0].parent, GS_NONE);
    assert_int_equal(trace->calls.at[0].stack, GS_NONE);
    assert_string_equal(trace->shapes.at[0].name, "bad??name");
    assert_in_range(strlen(trace->shapes.at[1].name), 1, GS_MAX_NAME_BYTES + 16);
    assert_non_null(gs_trace_meta(trace, "note.cut_stacks"));
    assert_non_null(gs_trace_meta(trace, "note.dangling_ids"));
    assert_non_null(gs_trace_meta(trace, "note.invalid_text"));
    assert_non_null(gs_trace_meta(trace, "note.long_text"));
    gs_trace_free(trace);
}

static void a_trace_with_no_end_is_missing_from_its_first_lost_launch(void **state)
{
    (void)state;
    gs_program program = gs_program_begin(NULL);
    gs_program_launch(&program, "step", GS_US);
    program.now = T0 + GS_MS;
    gs_program_call(&program, "cudaLaunchKernel", GS_US, 0);
    program.now = T0 + GS_SECOND;
    gs_program_meta(&program, "complete", 0);
    gs_trace *trace = gs_program_end(&program);

    assert_int_equal(trace->holes.count, 1);
    assert_int_equal(trace->holes.at[0].reason, GS_HOLE_CUT_SHORT);
    assert_int_equal(trace->holes.at[0].start_ns, GS_MS);
    assert_int_equal(trace->holes.at[0].end_ns, GS_SECOND);
    gs_trace_free(trace);
}

static void the_recorder_can_mark_more_as_missing(void **state)
{
    (void)state;
    gs_program program = gs_program_begin(NULL);
    gs_program_launch(&program, "step", GS_SECOND);
    gs_program_meta(&program, "complete", 0);
    gs_program_meta(&program, "settled_ns", T0 + GS_MS);
    gs_trace *trace = gs_program_end(&program);
    assert_int_equal(trace->holes.at[0].start_ns, GS_MS);
    gs_trace_free(trace);
}

/* A launch of a graph whose kernels are these nodes. Its rows come last kernel first. */
static void launch_nodes(gs_program *program, const int64_t *nodes, int64_t count)
{
    int64_t id = gs_program_call(program, "cudaGraphLaunch", GS_US, 0);
    for (int64_t i = count; i-- > 0;)
        GS_PROGRAM_ADD(program, GPU_OPS, op, program->now + i * GS_US,
                       program->now + (i + 1) * GS_US, 0, 1, 1, id, 1000, .node = nodes[i]);
    program->now += count * GS_US;
}

static void a_node_has_the_stack_of_the_first_that_it_was_copied_from(void **state)
{
    (void)state;
    gs_program program = gs_program_begin(NULL);
    int64_t one = gs_program_frame(&program, 0, "capture", "main.cu", 1);
    int64_t other = gs_program_frame(&program, 0, "capture", "main.cu", 2);
    const gs_graph_node_row rows[] = {
        {.id = 1, .original = 5},  {.id = 5, .original = 3}, {.id = 3, .stack = one},
        {.id = 2, .stack = other}, {.id = 6, .original = 7}, {.id = 7, .original = 6},
        {.id = 8, .original = 99}, {.id = 9, .stack = 99},
    };
    for (size_t i = 0; i < GS_COUNT(rows); i++)
        program.sink->add(program.sink, GS_TABLE_GRAPH_NODES, &rows[i]);
    const int64_t nodes[] = {2, 1, 6, 8, 9, 50, 0, 5};
    const uint32_t stacks[] = {1, 0, GS_NONE, GS_NONE, GS_NONE, GS_NONE, GS_NONE, 0};
    add_op(&program, 0, 0, 1);
    launch_nodes(&program, nodes, GS_COUNT(nodes));
    gs_trace *trace = gs_program_end(&program);

    assert_int_equal(trace->ops.count, GS_COUNT(nodes));
    for (uint32_t i = 0; i < GS_COUNT(nodes); i++) {
        assert_int_equal(gs_op_node_stack(trace, i), stacks[i]);
        assert_int_equal(trace->ops.at[i].next, i + 1 < GS_COUNT(nodes) ? i + 1 : GS_NONE);
    }
    gs_trace_free(trace);
}

static void a_trace_with_no_nodes_keeps_no_room_for_them(void **state)
{
    (void)state;
    gs_program program = gs_program_begin(NULL);
    launch_nodes(&program, (int64_t[]){0, 0}, 2);
    gs_trace *trace = gs_program_end(&program);
    assert_null(trace->node_stacks);
    gs_trace_free(trace);
}

static void assert_allocations(const gs_trace *trace, const gs_allocation *expected, size_t count)
{
    assert_int_equal(trace->allocations.count, count);
    for (size_t i = 0; i < count; i++) {
        assert_int_equal(trace->allocations.at[i].call, expected[i].call);
        assert_int_equal(trace->allocations.at[i].memory, expected[i].memory);
        assert_int_equal(trace->allocations.at[i].freed, expected[i].freed);
        assert_int_equal(trace->allocations.at[i].address, expected[i].address);
        assert_int_equal(trace->allocations.at[i].bytes, expected[i].bytes);
    }
}

static void allocations_are_listed_by_call_with_frees_first(void **state)
{
    (void)state;
    gs_program program = gs_program_begin(NULL);
    add_call(&program, "cudaMallocHost", 100, 200, 9);
    add_call(&program, "cudaMalloc", 300, 400, 2);
    add_call(&program, "cudaLaunchKernel", 500, 600, 3);
    GS_PROGRAM_ADD(&program, ALLOCATIONS, allocation, 2, 0, GS_MEMORY_DEVICE, 0x1000, 64);
    GS_PROGRAM_ADD(&program, ALLOCATIONS, allocation, 2, 1, GS_MEMORY_DEVICE, 0x2000, -5);
    GS_PROGRAM_ADD(&program, ALLOCATIONS, allocation, 9, 0, GS_MEMORY_PINNED, INT64_MIN, 16);
    GS_PROGRAM_ADD(&program, ALLOCATIONS, allocation, 3, 0, GS_MEMORY_DEVICE, 0x3000, 8);
    GS_PROGRAM_ADD(&program, ALLOCATIONS, allocation, 77, 0, GS_MEMORY_DEVICE, 0x4000, 8);
    gs_trace *trace = gs_program_end(&program);
    const gs_allocation expected[] = {{0, GS_MEMORY_PINNED, false, UINT64_C(1) << 63, 16},
                                      {1, GS_MEMORY_DEVICE, true, 0x2000, 0},
                                      {1, GS_MEMORY_DEVICE, false, 0x1000, 64}};
    assert_allocations(trace, expected, GS_COUNT(expected));
    gs_trace_free(trace);
}

static void allocations_whose_ids_repeat_have_no_address(void **state)
{
    (void)state;
    gs_program program = gs_program_begin(NULL);
    for (int64_t i = 0; i < 4; i++) {
        add_call(&program, "cudaMalloc", 100 * i, 100 * i + 50, 1 + i % 2);
        GS_PROGRAM_ADD(&program, ALLOCATIONS, allocation, 1 + i % 2, 0, GS_MEMORY_DEVICE,
                       0x1000 << i, i % 2 ? i : 64);
    }
    gs_trace *trace = gs_program_end(&program);
    const gs_allocation expected[] = {{0, GS_MEMORY_DEVICE, false, 0, 64},
                                      {2, GS_MEMORY_DEVICE, false, 0, 64}};
    assert_allocations(trace, expected, GS_COUNT(expected));
    assert_non_null(gs_trace_meta(trace, "note.repeated_ids"));
    gs_trace_free(trace);
}

static void a_limit_stops_the_rows_at_once(void **state)
{
    (void)state;
    gs_builder *builder = gs_builder_new();
    gs_sink *sink = gs_builder_sink(builder);
    gs_op_row op = {0};
    while (sink->add(sink, GS_TABLE_GPU_OPS, &op) == 0)
        op.device++;
    gs_error error;
    assert_int_equal(op.device, GS_MAX_DEVICES);
    assert_null(gs_builder_finish(builder, &error));
    assert_non_null(strstr(error.message, "1,024 devices"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(names_are_classified_in_every_spelling),
        cmocka_unit_test(repeated_ids_join_by_time),
        cmocka_unit_test(inner_calls_fold_into_the_outermost),
        cmocka_unit_test(a_wait_refers_to_the_latest_earlier_record),
        cmocka_unit_test(impossible_times_are_counted_and_set_aside),
        cmocka_unit_test(bad_text_and_references_are_mended),
        cmocka_unit_test(a_trace_with_no_end_is_missing_from_its_first_lost_launch),
        cmocka_unit_test(the_recorder_can_mark_more_as_missing),
        cmocka_unit_test(a_node_has_the_stack_of_the_first_that_it_was_copied_from),
        cmocka_unit_test(a_trace_with_no_nodes_keeps_no_room_for_them),
        cmocka_unit_test(allocations_are_listed_by_call_with_frees_first),
        cmocka_unit_test(allocations_whose_ids_repeat_have_no_address),
        cmocka_unit_test(a_limit_stops_the_rows_at_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
