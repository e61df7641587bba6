#include "model/occupancy.h"

#include "util/numbers.h"

#include <math.h>

#define KIB INT64_C(1024)
#define WARP INT64_C(32)
#define MAX_THREADS 1024
#define MAX_REGISTERS 256
#define REGISTER_FILE (64 * KIB)
#define REGISTER_UNIT 256
#define SCHEDULERS 4
/* Compilers cannot do with fewer. */
#define MIN_REGISTERS 16

typedef struct {
    int major, minor;
    int warps, blocks, shared_kib;
} architecture;

/* In ascending order. A minor version that is not listed counts as the one before it. */
static const architecture architectures[] = {
    {5, 0, 64, 32, 64},   {5, 2, 64, 32, 96},   {5, 3, 64, 32, 64},   {6, 0, 64, 32, 64},
    {6, 1, 64, 32, 96},   {6, 2, 64, 32, 64},   {7, 0, 64, 32, 96},   {7, 5, 32, 16, 64},
    {8, 0, 64, 32, 164},  {8, 6, 48, 16, 100},  {8, 7, 48, 16, 164},  {8, 8, 48, 16, 100},
    {8, 9, 48, 24, 100},  {9, 0, 64, 32, 228},  {10, 0, 64, 32, 228}, {10, 1, 48, 24, 228},
    {10, 3, 64, 32, 228}, {11, 0, 48, 24, 228}, {12, 0, 48, 24, 100},
};

static int64_t known_or(int64_t value, int64_t fallback)
{
    return value > 0 ? gs_min(value, GS_UNLIMITED) : fallback;
}

static int64_t round_up(int64_t value, int64_t unit)
{
    return (value + unit - 1) / unit * unit;
}

/* Traces may hold anything, so sizes are bounded before they are multiplied. */
static int64_t volume(int64_t x, int64_t y, int64_t z)
{
    return known_or(x, 0) * gs_min(known_or(y, 1) * known_or(z, 1), UINT32_MAX);
}

gs_device_row gs_device_complete(const gs_device_row *device)
{
    architecture found = {0};
    for (size_t i = 0; i < GS_COUNT(architectures); i++)
        if (architectures[i].major == device->compute_major &&
            architectures[i].minor <= device->compute_minor)
            found = architectures[i];

    gs_device_row full = *device;
    full.sm_count = known_or(full.sm_count, 0);
    full.warps_per_sm = known_or(full.warps_per_sm, found.warps);
    full.blocks_per_sm = known_or(full.blocks_per_sm, found.blocks);
    full.shared_per_sm = known_or(full.shared_per_sm, found.shared_kib * KIB);
    full.registers_per_sm = known_or(full.registers_per_sm, REGISTER_FILE);
    full.registers_per_block = known_or(full.registers_per_block, REGISTER_FILE);
    return full;
}

/* Each scheduler has its own part of the register file, and a warp lives in one part. */
static int64_t register_limit(const gs_device_row *device, int64_t registers, int64_t warps)
{
    if (registers <= 0)
        return GS_UNLIMITED;
    if (registers > MAX_REGISTERS)
        return 0;
    int64_t per_warp = round_up(registers * WARP, REGISTER_UNIT);
    if (per_warp * round_up(warps, SCHEDULERS) > device->registers_per_block)
        return 0;
    int64_t parts = device->compute_major == 6 && device->compute_minor == 0 ? 2 : SCHEDULERS;
    return device->registers_per_sm / parts / per_warp * parts / warps;
}

/* The smallest share of an SM's cache that can be made shared memory and holds `bytes`. */
static int64_t carve(const gs_device_row *device, int64_t bytes)
{
    static const int64_t sizes_kib[] = {0, 8, 16, 32, 64, 100, 132, 164, 196, 228};
    bool turing = device->compute_major == 7 && device->compute_minor == 5;
    int64_t wanted = gs_max(bytes, turing ? 32 * KIB : 0);
    for (size_t i = 0; device->compute_major >= 7 && i < GS_COUNT(sizes_kib); i++)
        if (sizes_kib[i] * KIB >= wanted)
            return gs_min(sizes_kib[i] * KIB, device->shared_per_sm);
    return device->shared_per_sm;
}

static int64_t shared_bytes(const gs_shape_row *shape)
{
    return known_or(shape->static_shared, 0) + known_or(shape->dynamic_shared, 0);
}

/* A recorded kernel did launch, so it had opted in to whatever it uses above the default limit. */
static int64_t shared_limit(const gs_device_row *device, const gs_shape_row *shape)
{
    int64_t taken = device->compute_major >= 8 ? round_up(shared_bytes(shape) + KIB, 128)
                                               : round_up(shared_bytes(shape), 256);
    if (taken == 0)
        return GS_UNLIMITED;
    int64_t percent = shape->carveout < 0 ? 100 : gs_min(shape->carveout, 100);
    return carve(device, gs_max(taken, device->shared_per_sm * percent / 100)) / taken;
}

static void spread_over_device(gs_occupancy *occupancy, int64_t sm_count)
{
    occupancy->capacity = occupancy->blocks_per_sm * sm_count;
    occupancy->waves = gs_share(occupancy->blocks, occupancy->capacity);
    if (occupancy->waves > 0)
        occupancy->filled = occupancy->theoretical * occupancy->waves / ceil(occupancy->waves);
}

bool gs_occupancy_compute(gs_occupancy *occupancy, const gs_device_row *device,
                          const gs_shape_row *shape)
{
    gs_device_row full = gs_device_complete(device);
    int64_t threads = volume(shape->block_x, shape->block_y, shape->block_z);
    *occupancy = (gs_occupancy){0};
    if (shape->kind != GS_OP_KERNEL || threads < 1 || threads > MAX_THREADS || !full.warps_per_sm ||
        !full.blocks_per_sm || !full.shared_per_sm)
        return false;

    int64_t warps = round_up(threads, WARP) / WARP;
    *occupancy = (gs_occupancy){
        .threads = threads,
        .warps = warps,
        .blocks = volume(shape->grid_x, shape->grid_y, shape->grid_z),
        .warps_per_sm = full.warps_per_sm,
        .limits = {[GS_LIMIT_WARPS] = full.warps_per_sm / warps,
                   [GS_LIMIT_BLOCKS] = full.blocks_per_sm,
                   [GS_LIMIT_REGISTERS] = register_limit(&full, shape->registers, warps),
                   [GS_LIMIT_SHARED] = shared_limit(&full, shape)},
    };
    for (gs_limit limit = 0; limit < GS_LIMIT_COUNT; limit++)
        if (occupancy->limits[limit] < occupancy->limits[occupancy->limiter])
            occupancy->limiter = limit;
    occupancy->blocks_per_sm = occupancy->limits[occupancy->limiter];
    occupancy->theoretical = gs_share(occupancy->blocks_per_sm * warps, full.warps_per_sm);
    spread_over_device(occupancy, full.sm_count);
    return occupancy->blocks_per_sm > 0;
}

/* Takes the changed shape as the lift if it beats the lift so far. */
static bool try_change(gs_lift *lift, const gs_device_row *device, const gs_shape_row *changed,
                       gs_lift change)
{
    gs_occupancy after;
    if (!gs_occupancy_compute(&after, device, changed) || after.theoretical <= lift->theoretical)
        return false;
    *lift = change;
    lift->blocks_per_sm = after.blocks_per_sm;
    lift->theoretical = after.theoretical;
    return true;
}

static bool cut_registers(gs_lift *lift, const gs_device_row *device, gs_shape_row shape)
{
    while (--shape.registers >= MIN_REGISTERS)
        if (try_change(lift, device, &shape,
                       (gs_lift){.kind = GS_LIFT_REGISTERS, .value = shape.registers}))
            return true;
    return false;
}

static bool drop_carveout(gs_lift *lift, const gs_device_row *device, gs_shape_row shape)
{
    shape.carveout = -1;
    return try_change(lift, device, &shape, (gs_lift){.kind = GS_LIFT_CARVEOUT});
}

/* In whole KiB, as people size their tiles. */
static bool cut_shared(gs_lift *lift, const gs_device_row *device, gs_shape_row shape)
{
    int64_t bytes = gs_min((shared_bytes(&shape) - 1) / KIB, KIB) * KIB;
    shape.dynamic_shared = 0;
    for (shape.static_shared = bytes; shape.static_shared > 0; shape.static_shared -= KIB)
        if (try_change(lift, device, &shape,
                       (gs_lift){.kind = GS_LIFT_SHARED, .value = shape.static_shared}))
            return true;
    return false;
}

static void resize_block(gs_lift *lift, const gs_device_row *device, gs_shape_row shape,
                         int64_t warps)
{
    shape.block_y = shape.block_z = 1;
    for (int64_t distance = 1; distance < MAX_THREADS / WARP; distance++)
        for (int64_t side = -1; side <= 1; side += 2) {
            shape.block_x = (warps + side * distance) * WARP;
            try_change(lift, device, &shape,
                       (gs_lift){.kind = GS_LIFT_BLOCK_SIZE, .value = shape.block_x});
        }
}

gs_lift gs_occupancy_lift(const gs_device_row *device, const gs_shape_row *shape)
{
    gs_occupancy now;
    if (!gs_occupancy_compute(&now, device, shape))
        return (gs_lift){0};
    gs_lift lift = {.blocks_per_sm = now.blocks_per_sm, .theoretical = now.theoretical};
    if (now.limiter == GS_LIMIT_REGISTERS && cut_registers(&lift, device, *shape))
        return lift;
    if (now.limiter == GS_LIMIT_SHARED &&
        (drop_carveout(&lift, device, *shape) || cut_shared(&lift, device, *shape)))
        return lift;
    resize_block(&lift, device, *shape, now.warps);
    return lift;
}

const char *gs_limit_name(gs_limit limit)
{
    static const char *const names[] = {"warp slots", "block slots", "registers", "shared memory"};
    return names[limit];
}
