#include "model/occupancy.h"
#include "util/numbers.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

#if __has_include(<cuda_occupancy.h>)
#include <cuda_occupancy.h>
#define HAVE_ORACLE 1
#endif

static const gs_device_row h100 = {.compute_major = 9, .sm_count = 132};

static gs_shape_row kernel(int64_t threads, int64_t registers, int64_t shared)
{
    return (gs_shape_row){.grid_x = 1056,
                          .block_x = threads,
                          .registers = registers,
                          .dynamic_shared = shared,
                          .carveout = -1};
}

static gs_occupancy on_h100(gs_shape_row shape)
{
    gs_occupancy occupancy;
    gs_occupancy_compute(&occupancy, &h100, &shape);
    return occupancy;
}

static void each_resource_can_be_the_limit(void **state)
{
    (void)state;
    static const struct {
        int threads, registers, shared, blocks;
        gs_limit limiter;
    } cases[] = {
        {256, 32, 0, 8, GS_LIMIT_WARPS},          {256, 33, 0, 6, GS_LIMIT_REGISTERS},
        {96, 168, 0, 4, GS_LIMIT_REGISTERS},      {32, 16, 0, 32, GS_LIMIT_BLOCKS},
        {128, 16, 38 * 1024, 5, GS_LIMIT_SHARED}, {1024, 65, 0, 0, GS_LIMIT_REGISTERS},
    };
    for (size_t i = 0; i < GS_COUNT(cases); i++) {
        gs_occupancy got = on_h100(kernel(cases[i].threads, cases[i].registers, cases[i].shared));
        assert_int_equal(got.blocks_per_sm, cases[i].blocks);
        assert_int_equal(got.limiter, cases[i].limiter);
    }
}

static void a_partial_wave_lowers_the_fill(void **state)
{
    (void)state;
    gs_shape_row shape = kernel(256, 64, 0);
    shape.grid_x = 132;
    shape.grid_y = 5;
    gs_occupancy got = on_h100(shape);
    assert_int_equal(got.capacity, 528);
    assert_float_equal(got.theoretical, 0.5, 1e-6);
    assert_float_equal(got.waves, 1.25, 1e-6);
    assert_float_equal(got.filled, 0.3125, 1e-6);
}

static void assert_lift(gs_shape_row shape, int kind, int64_t value, int64_t blocks)
{
    gs_lift lift = gs_occupancy_lift(&h100, &shape);
    assert_int_equal(lift.kind, kind);
    assert_int_equal(lift.value, value);
    assert_int_equal(lift.blocks_per_sm, blocks);
}

static void the_lift_is_the_smallest_change_that_helps(void **state)
{
    (void)state;
    assert_lift(kernel(256, 32, 0), GS_LIFT_NONE, 0, 8);
    assert_lift(kernel(256, 60, 0), GS_LIFT_REGISTERS, 48, 5);
    assert_lift(kernel(128, 16, 49152), GS_LIFT_SHARED, 45056, 5);
    assert_lift(kernel(32, 16, 0), GS_LIFT_BLOCK_SIZE, 64, 32);
    assert_lift(kernel(768, 16, 0), GS_LIFT_BLOCK_SIZE, 512, 4);
    gs_shape_row starved = kernel(256, 16, 8192);
    starved.carveout = 0;
    assert_lift(starved, GS_LIFT_CARVEOUT, 0, 8);
}

static void unknown_and_absurd_input_is_refused(void **state)
{
    (void)state;
    gs_occupancy got;
    gs_shape_row shape = kernel(256, 32, 0);
    assert_false(gs_occupancy_compute(&got, &(gs_device_row){0}, &shape));
    assert_false(gs_occupancy_compute(&got, &h100, &(gs_shape_row){0}));
    shape = kernel(256, INT64_MAX, INT64_MAX);
    shape.grid_x = shape.grid_y = shape.grid_z = shape.static_shared = INT64_MAX;
    assert_false(gs_occupancy_compute(&got, &h100, &shape));
    shape.block_y = shape.block_z = INT64_MAX;
    assert_false(gs_occupancy_compute(&got, &h100, &shape));
}

#ifdef HAVE_ORACLE
static void compare_with_oracle(const gs_device_row *device, const gs_shape_row *shape)
{
    gs_device_row full = gs_device_complete(device);
    size_t reserved = device->compute_major >= 8 ? 1024 : 0;
    cudaOccDeviceProp properties = {
        .computeMajor = (int)full.compute_major,
        .computeMinor = (int)full.compute_minor,
        .maxThreadsPerBlock = 1024,
        .maxThreadsPerMultiprocessor = (int)full.warps_per_sm * 32,
        .regsPerBlock = 65536,
        .regsPerMultiprocessor = 65536,
        .warpSize = 32,
        .sharedMemPerBlock = 49152,
        .sharedMemPerMultiprocessor = (size_t)full.shared_per_sm,
        .numSms = 1,
        .sharedMemPerBlockOptin = (size_t)full.shared_per_sm - reserved,
        .reservedSharedMemPerBlock = reserved,
    };
    cudaOccFuncAttributes attributes = {.maxThreadsPerBlock = INT_MAX,
                                        .numRegs = (int)shape->registers,
                                        .shmemLimitConfig = FUNC_SHMEM_LIMIT_OPTIN,
                                        .maxDynamicSharedSizeBytes = (size_t)shape->dynamic_shared,
                                        .numBlockBarriers = 1};
    cudaOccDeviceState settings = {.carveoutConfig = (int)shape->carveout};
    cudaOccResult expected = {0};
    assert_int_equal(cudaOccMaxActiveBlocksPerMultiprocessor(&expected, &properties, &attributes,
                                                             &settings, (int)shape->block_x,
                                                             (size_t)shape->dynamic_shared),
                     CUDA_OCC_SUCCESS);
    gs_occupancy got;
    gs_occupancy_compute(&got, device, shape);
    assert_int_equal(got.blocks_per_sm, expected.activeBlocksPerMultiprocessor);
    assert_int_equal(got.limits[GS_LIMIT_WARPS], expected.blockLimitWarps);
    assert_int_equal(got.limits[GS_LIMIT_BLOCKS], expected.blockLimitBlocks);
    assert_int_equal(got.limits[GS_LIMIT_REGISTERS], expected.blockLimitRegs);
    assert_int_equal(got.limits[GS_LIMIT_SHARED], expected.blockLimitSharedMem);
}

static void sweep_device(const gs_device_row *device)
{
    static const int carveouts[] = {-1, 0, 3, 10, 25, 50, 70, 100};
    for (int threads = 1; threads <= 1024; threads += threads < 32 ? 31 : 16)
        for (int registers = 0; registers <= 255; registers++) {
            gs_shape_row shape = kernel(threads, registers, 0);
            compare_with_oracle(device, &shape);
        }
    for (size_t i = 0; i < GS_COUNT(carveouts); i++)
        for (int shared = 0; shared <= 240 * 1024; shared += 64) {
            gs_shape_row shape = kernel(64, 24, shared);
            shape.carveout = carveouts[i];
            compare_with_oracle(device, &shape);
        }
}
#endif

static void agrees_with_the_toolkit(void **state)
{
    (void)state;
#ifdef HAVE_ORACLE
    static const int capabilities[] = {70, 72,  75,  80,  86,  87,  89,
                                       90, 100, 101, 103, 110, 120, 121};
    /* An older toolkit's header knows fewer of them. */
    int newest = __CUDA_OCC_MAJOR__ >= 12 ? 121 : 90;
    for (size_t i = 0; i < GS_COUNT(capabilities) && capabilities[i] <= newest; i++)
        sweep_device(&(gs_device_row){.compute_major = capabilities[i] / 10,
                                      .compute_minor = capabilities[i] % 10});
#else
    skip();
#endif
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_resource_can_be_the_limit),
        cmocka_unit_test(a_partial_wave_lowers_the_fill),
        cmocka_unit_test(the_lift_is_the_smallest_change_that_helps),
        cmocka_unit_test(unknown_and_absurd_input_is_refused),
        cmocka_unit_test(agrees_with_the_toolkit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
