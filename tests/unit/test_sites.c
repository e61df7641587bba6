#include "model/sites.h"

#include "tests/support/program.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>

#define CUDA_HEADERS "/usr/local/cuda/bin/../targets/x86_64-linux/include/"
#define PACKAGES "/venv/lib/python3.12/site-packages/"

/* Outermost first. With no module, a native frame is in the program itself. */
typedef struct {
    const char *function, *file;
    int64_t line;
    const char *module;
    gs_frame_kind kind;
    int64_t address;
} frame;

typedef struct {
    gs_trace *trace;
    gs_sites sites;
    gs_settings settings;
} fixture;

static const char *or_empty(const char *text)
{
    return text ? text : "";
}

static int64_t add_stack(gs_program *program, const frame *frames, size_t count)
{
    int64_t parent = 0;
    for (const frame *at = frames; at < frames + count; at++) {
        int64_t id = ++program->frames;
        int64_t module = at->module ? 1 + id : at->kind == GS_FRAME_NATIVE;
        if (at->module)
            GS_PROGRAM_ADD(program, MODULES, module, module, at->module, "");
        GS_PROGRAM_ADD(program, FRAMES, frame, id, parent, at->kind, module,
                       at->address ? at->address : 16 * id);
        if (at->function)
            GS_PROGRAM_ADD(program, SYMBOLS, symbol, id, 0, at->function, or_empty(at->file),
                           at->line);
        parent = id;
    }
    return parent;
}

/* Of a launch of `kernel`, or of a cudaMalloc where that is NULL. */
static const gs_site *site_of(fixture *f, const char *kernel, const frame *frames, size_t count)
{
    gs_program program = gs_program_begin(NULL);
    program.stack = add_stack(&program, frames, count);
    if (kernel)
        gs_program_launch(&program, kernel, GS_US);
    else
        gs_program_call(&program, "cudaMalloc", GS_US, 0);
    f->trace = gs_program_end(&program);
    gs_sites_build(&f->sites, f->trace, &f->settings);
    return &f->sites.list.at[gs_sites_index(&f->sites, f->trace->calls.at[0].stack)];
}

#define SITE(kernel, ...)                                                                          \
    site_of(*state, kernel, (frame[]){__VA_ARGS__}, GS_COUNT(((frame[]){__VA_ARGS__})))
#define AT(name, path, number)                                                                     \
    {                                                                                              \
        .function = (name), .file = (path), .line = (number)                                       \
    }
#define NAMED(name)                                                                                \
    {                                                                                              \
        .function = (name)                                                                         \
    }
#define IN(path, name)                                                                             \
    {                                                                                              \
        .function = (name), .module = (path)                                                       \
    }
#define PYTHON(name, path, number)                                                                 \
    {                                                                                              \
        .function = (name), .file = (path), .line = (number), .kind = GS_FRAME_PYTHON              \
    }

static void skips_the_static_runtime(void **state)
{
    const gs_site *site =
        SITE(NULL, AT("main", "main.cu", 41), AT("cudaFilter(int)", "filter.cu", 88),
             AT("cudaMalloc<float>(float**, unsigned long)", CUDA_HEADERS "cuda_runtime.h", 770),
             NAMED("cudaMalloc"), NAMED("libcudart_static_1f"), NAMED(NULL),
             IN("/usr/lib/libcuda.so.1", NULL), IN("/opt/lib/libgapscope.so", "on_call"));
    assert_string_equal(site->place.function, "cudaFilter");
    assert_int_equal(site->place.line, 88);
    assert_int_equal(site->caller.line, 41);
    assert_null(site->via);
}

static void a_launch_is_at_its_chevrons(void **state)
{
    const gs_site *site =
        SITE("void img::blur<4>(float*)", AT("smooth()", "filter.cu", 80),
             AT("void img::blur<4>(float*)", "filter.cu", 5),
             AT("__device_stub__ZN3img4blurILi4EEEvPf(float*)", "/tmp/x.cudafe1.stub.c", 13),
             NAMED("__cudaLaunchKernel"));
    assert_int_equal(site->place.line, 80);
}

static void names_the_way_into_a_static_library(void **state)
{
    const gs_site *site = SITE(NULL, AT("main", "fft.cu", 12), NAMED("cufftPlan1d"),
                               NAMED("make_plan(int)"), NAMED("cudaMalloc"));
    assert_int_equal(site->place.line, 12);
    assert_string_equal(site->via, "cufftPlan1d");
    assert_int_equal(site->dialect, GS_DIALECT_CUFFT);
}

static void skips_thrust_and_the_standard_library(void **state)
{
    const gs_site *site =
        SITE(NULL, AT("main", "/home/me/thrust/sum.cu", 9),
             AT("std::make_unique<int>()", "/usr/include/c++/12/bits/unique_ptr.h", 1),
             AT("int thrust::THRUST_300001_SM_900_NS::reduce<int*>(int*, int*)",
                CUDA_HEADERS "cccl/thrust/reduce.inl", 2),
             AT("allocate", CUDA_HEADERS "cccl/thrust/malloc_and_free.h", 3), NAMED("cudaMalloc"));
    assert_int_equal(site->place.line, 9);
    assert_string_equal(site->via, "thrust::reduce");
    assert_int_equal(site->dialect, GS_DIALECT_THRUST);
}

static void python_wins_over_native_code(void **state)
{
    const gs_site *site =
        SITE(NULL, PYTHON("<module>", "train.py", 50), PYTHON("step", "train.py", 31),
             PYTHON("__enter__", "/usr/lib/python3.12/contextlib.py", 2),
             PYTHON("log", PACKAGES "lightning/log.py", 7), IN("/usr/bin/python3.12", "PyEval"),
             AT("extension()", "ext.cpp", 3),
             IN(PACKAGES "torch/lib/libtorch_cpu.so", "at::_ops::item::call(at::Tensor const&)"),
             IN(PACKAGES "torch/lib/libtorch_cpu.so", "at::_ops::copy_::call(at::Tensor&)"));
    assert_int_equal(site->place.line, 31);
    assert_string_equal(site->caller.function, "<module>");
    assert_string_equal(site->via, "aten::item");
    assert_int_equal(site->dialect, GS_DIALECT_PYTORCH);
}

static void an_installed_program_is_placed_in_its_package(void **state)
{
    const gs_site *site = SITE(NULL, PYTHON("sample", PACKAGES "vllm/sampler.py", 70),
                               PYTHON("asnumpy", PACKAGES "cupy/__init__.py", 8));
    assert_int_equal(site->place.line, 70);
    assert_string_equal(site->via, "cupy.asnumpy");
    assert_int_equal(site->dialect, GS_DIALECT_CUPY);
}

static void operators_alone_give_the_call_and_no_place(void **state)
{
    const gs_site *site =
        SITE(NULL, {.function = "aten::item", .kind = GS_FRAME_OPERATOR},
             {.function = "aten::_local_scalar_dense", .kind = GS_FRAME_OPERATOR});
    assert_null(site->place.function);
    assert_string_equal(site->via, "aten::item");
}

static void without_debug_information_there_is_the_function(void **state)
{
    const gs_site *site = SITE(NULL, NAMED("main"), NAMED("cudaStage(int)"),
                               NAMED("cudaError cudaMalloc<double>(double**, unsigned long)"),
                               NAMED("cudaMalloc"), NAMED(NULL));
    assert_string_equal(site->place.function, "cudaStage");
    assert_null(site->place.file);
}

static void a_stripped_program_has_an_offset_outside_the_runtime(void **state)
{
    const gs_site *site = SITE(NULL, IN("/lib/libc.so.6", NULL), {.address = 0x8100},
                               {.address = 0x8a00}, {.address = 0x61000}, {.address = 0x21000});
    assert_string_equal(site->place.module, "app");
    assert_int_equal(site->place.offset, 0x8a00);
}

static void configured_frames_are_library_code(void **state)
{
    fixture *f = *state;
    GS_PUSH(f->settings.library_frames, "buffer.*");
    const gs_site *site = SITE(NULL, AT("main", "/src/main.cu", 4),
                               AT("Buffer::grow(int)", "/src/buffer.h", 20), NAMED("cudaMalloc"));
    assert_int_equal(site->place.line, 4);
    assert_string_equal(site->via, "Buffer::grow");
}

static void a_stack_with_nothing_of_the_user_is_the_unknown_site(void **state)
{
    fixture *f = *state;
    const gs_site *site = SITE(NULL, IN("/usr/lib/libcuda.so.1", NULL));
    assert_ptr_equal(site, f->sites.list.at);
}

static int set_up(void **state)
{
    *state = gs_alloc(1, sizeof(fixture));
    return 0;
}

static int tear_down(void **state)
{
    fixture *f = *state;
    gs_sites_free(&f->sites);
    gs_trace_free(f->trace);
    free(f->settings.library_frames.at);
    free(f);
    return 0;
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(skips_the_static_runtime),
        TEST(a_launch_is_at_its_chevrons),
        TEST(names_the_way_into_a_static_library),
        TEST(skips_thrust_and_the_standard_library),
        TEST(python_wins_over_native_code),
        TEST(an_installed_program_is_placed_in_its_package),
        TEST(operators_alone_give_the_call_and_no_place),
        TEST(without_debug_information_there_is_the_function),
        TEST(a_stripped_program_has_an_offset_outside_the_runtime),
        TEST(configured_frames_are_library_code),
        TEST(a_stack_with_nothing_of_the_user_is_the_unknown_site),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
