/* The addresses and shapes of copies. */
#include "cupti/facts/host_bytes.h"
#include "cupti/lane.h"

/* The sides that may be the host's and hold the copy's bytes by now. */
enum {
    NEITHER = 0,
    SOURCE = 1,
    DESTINATION = 2,
    EITHER = SOURCE | DESTINATION
};

static void put(const gs_driver_call *call, gs_transfer_row row, gs_host_bytes from,
                gs_host_bytes to, unsigned sides)
{
    row.correlation = call->data->correlationId;
    row.source = (int64_t)from.start;
    row.destination = (int64_t)to.start;
    row.source_pitch = (int64_t)from.pitch;
    row.destination_pitch = (int64_t)to.pitch;
    if (call->may_be_captured)
        sides = NEITHER;
    bool is_done = sides & SOURCE && gs_host_bytes_digest(call->state, from, &row);
    if (!is_done && sides & DESTINATION)
        gs_host_bytes_digest(call->state, to, &row);
    gs_lane_put(GS_TABLE_TRANSFERS, &row, sizeof row);
}

static void put_flat(const gs_driver_call *call, uintptr_t from, uintptr_t to, size_t bytes,
                     unsigned sides)
{
    put(call, (gs_transfer_row){.width = (int64_t)bytes, .height = 1, .depth = 1},
        (gs_host_bytes){.start = from}, (gs_host_bytes){.start = to}, sides);
}

/* Most take the destination, the source and the size. */
static void put_usual(const gs_driver_call *call, unsigned sides)
{
    const cuMemcpy_params *given = call->parameters;
    put_flat(call, given->src, given->dst, given->ByteCount, sides);
}

/* The driver does not touch a pinned buffer, so its probe would wait for memory. */
static void expect_upload(const gs_driver_call *call)
{
    const cuMemcpyHtoDAsync_v2_params *given = call->parameters;
    gs_host_bytes_prefetch(given->srcHost, given->ByteCount);
}

static void read_upload(const gs_driver_call *call)
{
    put_usual(call, SOURCE);
}

static void read_finished_download(const gs_driver_call *call)
{
    put_usual(call, DESTINATION);
}

static void read_finished_copy(const gs_driver_call *call)
{
    put_usual(call, EITHER);
}

static void read_addresses(const gs_driver_call *call)
{
    put_usual(call, NEITHER);
}

static void read_peer_copy(const gs_driver_call *call)
{
    const cuMemcpyPeer_params *given = call->parameters;
    put_flat(call, given->srcDevice, given->dstDevice, given->ByteCount, NEITHER);
}

static void read_array_upload(const gs_driver_call *call)
{
    const cuMemcpyHtoA_v2_params *given = call->parameters;
    put_flat(call, (uintptr_t)given->srcHost, (uintptr_t)given->dstArray, given->ByteCount, SOURCE);
}

static void read_array_download(const gs_driver_call *call)
{
    const cuMemcpyAtoH_v2_params *given = call->parameters;
    put_flat(call, (uintptr_t)given->srcArray, (uintptr_t)given->dstHost, given->ByteCount,
             NEITHER);
}

/* Where one side of a 2-D or 3-D copy starts, `rows` rows into its memory. */
#define SIDE(copy, side, rows, slice_rows)                                                         \
    ((copy)->side##MemoryType == CU_MEMORYTYPE_ARRAY                                               \
         ? (gs_host_bytes){(uintptr_t)(copy)->side##Array, 0, 0}                                   \
         : (gs_host_bytes){((copy)->side##MemoryType == CU_MEMORYTYPE_HOST                         \
                                ? (uintptr_t)(copy)->side##Host                                    \
                                : (copy)->side##Device) +                                          \
                               (rows) * (copy)->side##Pitch + (copy)->side##XInBytes,              \
                           (copy)->side##Pitch, slice_rows})

static unsigned host_sides(CUmemorytype from, CUmemorytype to)
{
    return (from == CU_MEMORYTYPE_HOST || from == CU_MEMORYTYPE_UNIFIED ? SOURCE : NEITHER) |
           (to == CU_MEMORYTYPE_HOST || to == CU_MEMORYTYPE_UNIFIED ? DESTINATION : NEITHER);
}

static void put_plane(const gs_driver_call *call, unsigned sides)
{
    const CUDA_MEMCPY2D *copy = ((const cuMemcpy2D_v2_params *)call->parameters)->pCopy;
    gs_transfer_row row = {
        .width = (int64_t)copy->WidthInBytes, .height = (int64_t)copy->Height, .depth = 1};
    put(call, row, SIDE(copy, src, copy->srcY, 0), SIDE(copy, dst, copy->dstY, 0),
        sides & host_sides(copy->srcMemoryType, copy->dstMemoryType));
}

/* A copy between peers has the same members in the same places. */
static void put_volume(const gs_driver_call *call, unsigned sides)
{
    const CUDA_MEMCPY3D *copy = ((const cuMemcpy3D_v2_params *)call->parameters)->pCopy;
    gs_transfer_row row = {.width = (int64_t)copy->WidthInBytes,
                           .height = (int64_t)copy->Height,
                           .depth = (int64_t)copy->Depth};
    put(call, row, SIDE(copy, src, copy->srcZ * copy->srcHeight + copy->srcY, copy->srcHeight),
        SIDE(copy, dst, copy->dstZ * copy->dstHeight + copy->dstY, copy->dstHeight),
        sides & host_sides(copy->srcMemoryType, copy->dstMemoryType));
}

static void read_finished_plane(const gs_driver_call *call)
{
    put_plane(call, EITHER);
}

static void read_plane(const gs_driver_call *call)
{
    put_plane(call, SOURCE);
}

static void read_finished_volume(const gs_driver_call *call)
{
    put_volume(call, EITHER);
}

static void read_volume(const gs_driver_call *call)
{
    put_volume(call, SOURCE);
}

const gs_fact_reader gs_transfer_readers[] = {
    {"cuMemcpy", read_finished_copy},
    {"cuMemcpyAsync", read_upload},
    {"cuMemcpyHtoD_v2", read_upload},
    {"cuMemcpyHtoDAsync_v2", read_upload, expect_upload},
    {"cuMemcpyDtoH_v2", read_finished_download},
    {"cuMemcpyDtoHAsync_v2", read_addresses},
    {"cuMemcpyDtoD_v2", read_addresses},
    {"cuMemcpyDtoDAsync_v2", read_addresses},
    {"cuMemcpyPeer", read_peer_copy},
    {"cuMemcpyPeerAsync", read_peer_copy},
    {"cuMemcpyHtoA_v2", read_array_upload},
    {"cuMemcpyHtoAAsync_v2", read_array_upload},
    {"cuMemcpyAtoH_v2", read_array_download},
    {"cuMemcpyAtoHAsync_v2", read_array_download},
    {"cuMemcpy2D_v2", read_finished_plane},
    {"cuMemcpy2DUnaligned_v2", read_finished_plane},
    {"cuMemcpy2DAsync_v2", read_plane},
    {"cuMemcpy3D_v2", read_finished_volume},
    {"cuMemcpy3DAsync_v2", read_volume},
    {"cuMemcpy3DPeer", read_volume},
    {"cuMemcpy3DPeerAsync", read_volume},
    {NULL},
};
