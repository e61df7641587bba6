/* Copies and memsets, which hold the host up as "API synchronization behavior" says. */
#include "tests/trial/driver/sim.h"

#include <fcntl.h>
#include <unistd.h>

enum {
    STAGED_IN_A_CALL = 4 << 10 /* bytes of pageable memory, in the time that a call takes */
};

static CUresult identify(CUdeviceptr address, size_t bytes, uint64_t *id)
{
    const buffer *memory = sim_buffer(address);
    if (!address || (memory && address + bytes > memory->start + memory->size))
        return CUDA_ERROR_INVALID_VALUE;
    return ANSWER(id, memory ? memory->id : 0);
}

static bool is_on_device(CUdeviceptr address)
{
    return sim_buffer(address) && sim_buffer(address)->kind == DEVICE;
}

static void run_memset(const operation *work)
{
    char *to = sim_reach(work->to, work->bytes);
    for (size_t at = 0; at < work->bytes; at += work->element)
        memcpy(to + at, &work->value, work->element);
}

CUresult sim_describe_memset(operation *work, CUdeviceptr to, uint64_t value, size_t element,
                             size_t count)
{
    *work = (operation){run_memset,         "memsets",     .to = to, .bytes = element * count,
                        .element = element, .value = value};
    TRY(identify(to, work->bytes, &work->to_id));
    return work->to_id && element && to % element == 0 ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

static CUresult set(CUdeviceptr to, uint64_t value, size_t element, size_t count, CUstream stream,
                    bool is_async)
{
    sim_spend(1);
    operation work;
    if (!count)
        return CUDA_SUCCESS;
    TRY(sim_describe_memset(&work, to, value, element, count));
    TRY(sim_send(stream, &work, (mark){0}));
    return is_async || is_on_device(to) ? CUDA_SUCCESS : sim_synchronize(stream);
}

/* A GPU reaches pinned memory whatever the protection of its pages, and so does this file. */
static bool copy_unhindered(const operation *work, void *to, const void *from)
{
    static int memory;
    if (!memory)
        memory = open("/proc/self/mem", O_RDWR | O_CLOEXEC);
    if (work->to_id && to == (void *)work->to)
        return pwrite(memory, from, work->bytes, (off_t)to) == (ssize_t)work->bytes;
    return from == (void *)work->from &&
           pread(memory, to, work->bytes, (off_t)from) == (ssize_t)work->bytes;
}

static void run_copy(const operation *work)
{
    const void *from = work->from_id ? sim_reach(work->from, work->bytes) : work->data;
    void *to = work->to_id ? sim_reach(work->to, work->bytes) : (void *)work->to;
    if (!copy_unhindered(work, to, from))
        memmove(to, from, work->bytes);
    free(work->data);
}

CUresult sim_describe_copy(operation *work, CUdeviceptr to, CUdeviceptr from, size_t bytes)
{
    *work = (operation){run_copy, "copies", .to = to, .from = from, .bytes = bytes};
    TRY(identify(to, bytes, &work->to_id));
    return identify(from, bytes, &work->from_id);
}

static CUresult copy(CUdeviceptr to, CUdeviceptr from, size_t bytes, CUstream stream, bool is_async)
{
    sim_spend(1);
    operation work;
    if (!bytes)
        return CUDA_SUCCESS;
    TRY(sim_describe_copy(&work, to, from, bytes));
    if (!work.to_id || !work.from_id) {
        ++*sim_counter("pageable copies");
        TRY(sim_refuse_if_capturing(stream));
    }
    if (!work.to_id || !work.from_id)
        sim_spend((double)bytes / STAGED_IN_A_CALL);
    if (!work.from_id && !is_async)
        TRY(sim_synchronize(stream));
    if (!work.from_id)
        work.data = memcpy(malloc(bytes), (const void *)from, bytes);
    CUresult result = sim_send(stream, &work, (mark){0});
    if (result) {
        free(work.data);
        return result;
    }
    bool is_left_to_gpu = is_on_device(to) && (is_on_device(from) || !work.from_id);
    return work.to_id && (is_async || is_left_to_gpu) ? CUDA_SUCCESS : sim_synchronize(stream);
}

#define COPIES(name, async_name, to_type, from_type)                                               \
    TWINS(name, _ptds, (to_type to, from_type from, size_t bytes),                                 \
          TRACED(name, copy((CUdeviceptr)to, (CUdeviceptr)from, bytes, STREAM(NULL), false), to,   \
                 from, bytes))                                                                     \
    TWINS(async_name, _ptsz, (to_type to, from_type from, size_t bytes, CUstream stream),          \
          TRACED(async_name,                                                                       \
                 copy((CUdeviceptr)to, (CUdeviceptr)from, bytes, STREAM(stream), true), to, from,  \
                 bytes, stream))
#define MEMSETS(name, async_name, type)                                                            \
    TWINS(name, _ptds, (CUdeviceptr to, type value, size_t count),                                 \
          set(to, value, sizeof value, count, STREAM(NULL), false))                                \
    TWINS(async_name, _ptsz, (CUdeviceptr to, type value, size_t count, CUstream stream),          \
          TRACED(async_name, set(to, value, sizeof value, count, STREAM(stream), true), to, value, \
                 count, stream))

COPIES(cuMemcpy, cuMemcpyAsync, CUdeviceptr, CUdeviceptr)
COPIES(cuMemcpyHtoD_v2, cuMemcpyHtoDAsync_v2, CUdeviceptr, const void *)
COPIES(cuMemcpyDtoH_v2, cuMemcpyDtoHAsync_v2, void *, CUdeviceptr)
COPIES(cuMemcpyDtoD_v2, cuMemcpyDtoDAsync_v2, CUdeviceptr, CUdeviceptr)
MEMSETS(cuMemsetD8_v2, cuMemsetD8Async, unsigned char)
MEMSETS(cuMemsetD16_v2, cuMemsetD16Async, unsigned short)
MEMSETS(cuMemsetD32_v2, cuMemsetD32Async, unsigned)
TWINS(cuStreamWriteValue64_v2, _ptsz,
      (CUstream stream, CUdeviceptr to, cuuint64_t value, unsigned flags),
      set(to, value, sizeof value, 1, STREAM(stream), true))
