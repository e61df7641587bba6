/* Allocations. The host cannot touch an address of device memory. */
#include "tests/trial/driver/sim.h"

#include <errno.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    PAGE = 4096,
    MOST_JUNK = 1 << 16,
    ALLOCATION_COST = 5
};

/* Sorted by address. */
static buffer buffers[4096];
static size_t buffer_count, used;
static cuuint64_t release_threshold;

buffer *sim_buffer(CUdeviceptr address)
{
    for (size_t i = 0; i < buffer_count; i++)
        if (address - buffers[i].start < buffers[i].size)
            return &buffers[i];
    return NULL;
}

static void insert(buffer added)
{
    static uint64_t last_id;
    if (buffer_count == COUNT(buffers))
        sim_abort("there are too many allocations");
    size_t at = buffer_count++;
    for (; at && buffers[at - 1].start > added.start; at--)
        buffers[at] = buffers[at - 1];
    buffers[at] = added;
    buffers[at].id = ++last_id;
}

static CUdeviceptr first_gap(size_t size)
{
    static CUdeviceptr base;
    if (!base)
        base = (CUdeviceptr)mmap(NULL, 4 * TOTAL_MEMORY, PROT_NONE,
                                 MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    CUdeviceptr start = base;
    for (size_t i = 0; i < buffer_count; i++)
        if (buffers[i].kind == DEVICE && buffers[i].start < start + size)
            start = (buffers[i].start + buffers[i].size + 511) / 512 * 512;
    return start;
}

CUresult sim_allocate(CUdeviceptr *address, size_t size, memory_kind kind)
{
    if (!size)
        return CUDA_ERROR_INVALID_VALUE;
    if (size > TOTAL_MEMORY - (kind == DEVICE ? used : 0))
        return CUDA_ERROR_OUT_OF_MEMORY;
    char *bytes = mmap(NULL, size, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    static unsigned char junk;
    memset(bytes, ++junk | 0x80, size < MOST_JUNK ? size : MOST_JUNK);
    *address = kind == DEVICE ? first_gap(size) : (CUdeviceptr)bytes;
    insert((buffer){0, *address, size, bytes, kind});
    used += kind == DEVICE ? size : 0;
    sim_note_most("most bytes at once", (int64_t)used);
    return CUDA_SUCCESS;
}

void sim_release(buffer *memory)
{
    if (memory->kind != REGISTERED)
        munmap(memory->bytes, memory->size);
    if (memory->locked_page)
        syscall(SYS_munlock, memory->locked_page, PAGE);
    used -= memory->kind == DEVICE ? memory->size : 0;
    memmove(memory, memory + 1, (size_t)(buffers + --buffer_count - memory) * sizeof *memory);
}

void sim_reset_memory(void)
{
    while (buffer_count)
        sim_release(buffers);
}

static bool is_locked(char *page)
{
    return msync(page, PAGE, MS_INVALIDATE) && errno == EBUSY;
}

void *sim_reach(CUdeviceptr address, size_t size)
{
    pthread_mutex_lock(&sim_lock);
    const buffer *memory = sim_buffer(address);
    if (!address)
        sim_context.fault = CUDA_ERROR_ILLEGAL_ADDRESS;
    else if (!memory || address + size > memory->start + memory->size)
        sim_abort("the GPU touches memory that is not allocated");
    else if (memory->locked_page && !is_locked(memory->locked_page))
        sim_abort("the GPU touches registered memory whose pages were given back");
    void *bytes = memory ? memory->bytes + (address - memory->start) : NULL;
    pthread_mutex_unlock(&sim_lock);
    return bytes;
}

static CUresult allocate(CUdeviceptr *address, size_t size, memory_kind kind)
{
    sim_spend(ALLOCATION_COST);
    TRY(sim_check_unsafe_call());
    return sim_allocate(address, size, kind);
}

static CUresult allocate_pinned(void **address, size_t size)
{
    CUdeviceptr made;
    TRY(allocate(&made, size, PINNED));
    return ANSWER(address, (void *)made);
}

static CUresult free_after_waiting(CUdeviceptr address, unsigned kinds)
{
    sim_spend(ALLOCATION_COST);
    TRY(sim_check_unsafe_call());
    if (!address)
        return CUDA_SUCCESS;
    TRY(sim_wait_for_all());
    buffer *memory = sim_buffer(address);
    if (!memory || memory->start != address || !(kinds & 1U << memory->kind))
        return kinds == 1U << REGISTERED ? CUDA_ERROR_HOST_MEMORY_NOT_REGISTERED
                                         : CUDA_ERROR_INVALID_VALUE;
    sim_release(memory);
    return CUDA_SUCCESS;
}

/* A GPU would go on using the old pages of a range that was unmapped and mapped again. A locked
 * page shows that; `pin` uses the middle one. The sanitizers turn the C library's mlock off. */
static CUresult register_host(char *start, size_t size)
{
    sim_spend(ALLOCATION_COST);
    TRY(sim_check_unsafe_call());
    CUdeviceptr address = (CUdeviceptr)start;
    for (size_t i = 0; i < buffer_count; i++)
        if (buffers[i].start < address + size && address < buffers[i].start + buffers[i].size)
            return CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED;
    char *page = (char *)((address + size / 4) / PAGE * PAGE);
    bool locks = !syscall(SYS_mlock, page, PAGE) && is_locked(page);
    insert((buffer){0, address, size, start, REGISTERED, locks ? page : NULL});
    return CUDA_SUCCESS;
}

static void free_in_turn(const operation *work)
{
    sim_reach(work->to, 1);
    pthread_mutex_lock(&sim_lock);
    sim_release(sim_buffer(work->to));
    pthread_mutex_unlock(&sim_lock);
}

static CUresult describe(const buffer *memory, CUdeviceptr address, CUpointer_attribute which,
                         void *value)
{
    buffer known = memory ? *memory : (buffer){0};
    switch (which) {
    case CU_POINTER_ATTRIBUTE_CONTEXT:
        return ANSWER((CUcontext *)value, memory ? &sim_context : NULL);
    case CU_POINTER_ATTRIBUTE_MEMORY_TYPE:
        return ANSWER((unsigned *)value, !memory                ? 0
                                         : known.kind >= PINNED ? CU_MEMORYTYPE_HOST
                                                                : CU_MEMORYTYPE_DEVICE);
    case CU_POINTER_ATTRIBUTE_DEVICE_POINTER:
        return ANSWER((CUdeviceptr *)value, memory ? address : 0);
    case CU_POINTER_ATTRIBUTE_HOST_POINTER:
        return ANSWER((CUdeviceptr *)value, known.kind == DEVICE ? 0 : address);
    case CU_POINTER_ATTRIBUTE_IS_MANAGED:
        return ANSWER((unsigned *)value, known.kind == MANAGED);
    case CU_POINTER_ATTRIBUTE_RANGE_START_ADDR:
        return ANSWER((CUdeviceptr *)value, known.start);
    case CU_POINTER_ATTRIBUTE_RANGE_SIZE:
        return ANSWER((size_t *)value, known.size);
    case CU_POINTER_ATTRIBUTE_BUFFER_ID:
        return ANSWER((uint64_t *)value, known.id);
    case CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL:
    case CU_POINTER_ATTRIBUTE_SYNC_MEMOPS:
        return ANSWER((int *)value, 0);
    default:
        return CUDA_ERROR_INVALID_VALUE;
    }
}

static CUresult describe_all(unsigned count, CUpointer_attribute *which, void **values,
                             CUdeviceptr address)
{
    for (unsigned i = 0; i < count; i++)
        TRY(describe(sim_buffer(address), address, which[i], values[i]));
    return CUDA_SUCCESS;
}

#define POOL ((CUmemoryPool)&release_threshold)
#define IF_THRESHOLD(which, result)                                                                \
    ((which) == CU_MEMPOOL_ATTR_RELEASE_THRESHOLD ? (result) : CUDA_ERROR_INVALID_VALUE)

ENTRY(cuMemGetInfo_v2, (size_t * available, size_t *total), *total = TOTAL_MEMORY,
      ANSWER(available, TOTAL_MEMORY - used))
ENTRY(cuMemAlloc_v2, (CUdeviceptr * address, size_t size),
      TRACED(cuMemAlloc_v2, allocate(address, size, DEVICE), address, size))
ENTRY(cuMemAllocManaged, (CUdeviceptr * address, size_t size, unsigned flags),
      allocate(address, size, MANAGED))
ENTRY(cuMemFree_v2, (CUdeviceptr address),
      TRACED(cuMemFree_v2, free_after_waiting(address, 1 << DEVICE | 1 << MANAGED), address))
ENTRY(cuMemAllocHost_v2, (void **address, size_t size), allocate_pinned(address, size))
ENTRY(cuMemHostAlloc, (void **address, size_t size, unsigned flags), allocate_pinned(address, size))
ENTRY(cuMemFreeHost, (void *address), free_after_waiting((CUdeviceptr)address, 1 << PINNED))
ENTRY(cuMemHostRegister_v2, (void *address, size_t size, unsigned flags),
      register_host(address, size))
ENTRY(cuMemHostUnregister, (void *address),
      free_after_waiting((CUdeviceptr)address, 1 << REGISTERED))
ENTRY(cuMemHostGetDevicePointer_v2, (CUdeviceptr * mapped, void *address, unsigned flags),
      sim_buffer((CUdeviceptr)address) ? ANSWER(mapped, (CUdeviceptr)address)
                                       : CUDA_ERROR_INVALID_VALUE)
TWINS(cuMemAllocAsync, _ptsz, (CUdeviceptr * address, size_t size, CUstream stream),
      sim_allocate(address, size, DEVICE))
TWINS(cuMemFreeAsync, _ptsz, (CUdeviceptr address, CUstream stream),
      sim_send(STREAM(stream), &(operation){free_in_turn, .to = address}, (mark){0}))
ENTRY_WITHOUT_CONTEXT(cuPointerGetAttributes,
                      (unsigned count, CUpointer_attribute *which, void **values,
                       CUdeviceptr address),
                      describe_all(count, which, values, address))
ENTRY_WITHOUT_CONTEXT(cuPointerGetAttribute,
                      (void *value, CUpointer_attribute which, CUdeviceptr address),
                      sim_buffer(address) ? describe_all(1, &which, &value, address)
                                          : CUDA_ERROR_INVALID_VALUE)
ENTRY_WITHOUT_CONTEXT(cuDeviceGetMemPool, (CUmemoryPool * pool, CUdevice device),
                      ANSWER(pool, POOL))
ENTRY_WITHOUT_CONTEXT(cuDeviceGetDefaultMemPool, (CUmemoryPool * pool, CUdevice device),
                      ANSWER(pool, POOL))
ENTRY_WITHOUT_CONTEXT(cuMemPoolSetAttribute,
                      (CUmemoryPool pool, CUmemPool_attribute which, void *value),
                      IF_THRESHOLD(which, ANSWER(&release_threshold, *(cuuint64_t *)value)))
ENTRY_WITHOUT_CONTEXT(cuMemPoolGetAttribute,
                      (CUmemoryPool pool, CUmemPool_attribute which, void *value),
                      IF_THRESHOLD(which, ANSWER((cuuint64_t *)value, release_threshold)))
ENTRY_WITHOUT_CONTEXT(cuMemPoolTrimTo, (CUmemoryPool pool, size_t kept), CUDA_SUCCESS)
