#include "trial/preload/pin.h"

#include "trial/preload/guard.h"
#include "trial/preload/places.h"
#include "trial/preload/process.h"
#include "trial/preload/visible.h"
#include "trial/preload/waits.h"

#include <errno.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    SMALLEST = 1 << 16,
    MOST_BUFFERS = 64,
    MOST_CHANGES = 16
};

#define MOST_BYTES ((size_t)4 << 30)

typedef struct {
    uintptr_t address;
    size_t size;
    CUcontext context; /* NULL until it is registered */
    bool is_marked, is_refused;
} buffer;

/* Taken before the process's lock. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static buffer buffers[MOST_BUFFERS];
static size_t next_buffer, changes;
static _Atomic size_t pinned_bytes;

/* The driver keeps the pages that it was given, even once the program has unmapped them and got new
 * ones at that address. A locked page marks the mapping, and msync tells whether it is still there.
 * These are raw system calls because sanitizers ignore mlock. */
static uintptr_t marked_page(const buffer *of)
{
    return (of->address + of->size / 2) & -(uintptr_t)getpagesize();
}

static bool has_mark(const buffer *of)
{
    return msync((void *)marked_page(of), 1, MS_INVALIDATE) != 0 && errno == EBUSY;
}

static void unpin(buffer *pinned)
{
    gs_guard_lift(pinned->address, pinned->size);
    gs_waits_settle();
    bool entered = gs_context_enter(pinned->context);
    gs_real.cuMemHostUnregister((void *)pinned->address);
    gs_context_leave(entered);
    if (pinned->is_marked)
        syscall(SYS_munlock, marked_page(pinned), 1);
    gs_visible_remove(pinned->address);
    pinned_bytes -= pinned->size;
    *pinned = (buffer){0};
}

static gs_hindrance pin(buffer *seen)
{
    if (seen->is_refused)
        return GS_HINDERED_BY_DRIVER;
    if (pinned_bytes + seen->size > MOST_BYTES)
        return GS_HINDERED_BY_MEMORY;
    CUresult result =
        gs_real.cuMemHostRegister((void *)seen->address, seen->size, CU_MEMHOSTREGISTER_PORTABLE);
    seen->is_refused = result != CUDA_SUCCESS;
    if (result == CUDA_ERROR_OUT_OF_MEMORY)
        gs_process_give_up(GS_EXPERIMENT_PIN, GS_HINDERED_BY_MEMORY);
    if (seen->is_refused)
        return GS_HINDERED_BY_DRIVER;
    seen->context = gs_context_current();
    seen->is_marked =
        !has_mark(seen) && syscall(SYS_mlock, marked_page(seen), 1) == 0 && has_mark(seen);
    pinned_bytes += seen->size;
    gs_visible_add_copied(seen->address, seen->size);
    return GS_UNHINDERED;
}

/* The driver refuses a copy that lies only partly in a registered range. */
static bool is_pinned(uintptr_t address, size_t size)
{
    for (buffer *each = buffers; each < buffers + MOST_BUFFERS; each++) {
        if (!each->context || address >= each->address + each->size ||
            each->address >= address + size)
            continue;
        if (address >= each->address && address + size <= each->address + each->size &&
            (!each->is_marked || has_mark(each)))
            return true;
        unpin(each);
        if (++changes == MOST_CHANGES)
            gs_process_give_up(GS_EXPERIMENT_PIN, GS_HINDERED_BY_VARIETY);
    }
    return false;
}

static gs_hindrance pin_if_seen(uintptr_t address, size_t size)
{
    if (gs_process.captures)
        return GS_HINDERED_BY_CAPTURE;
    for (buffer *each = buffers; each < buffers + MOST_BUFFERS; each++)
        if (each->address == address && each->size == size)
            return each->context ? GS_UNHINDERED : pin(each);
    for (size_t tries = 0; tries < MOST_BUFFERS; tries++) {
        buffer *slot = &buffers[next_buffer++ % MOST_BUFFERS];
        if (!slot->context) {
            *slot = (buffer){address, size};
            break;
        }
    }
    return GS_HINDERED_BY_VARIETY;
}

bool gs_pin_prepare(uintptr_t address, size_t size)
{
    if (!pinned_bytes && !gs_process.runs[GS_EXPERIMENT_PIN])
        return false;
    int saved = errno;
    pthread_mutex_lock(&lock);
    bool pinned = is_pinned(address, size);
    pthread_mutex_unlock(&lock);
    if (!pinned && size >= SMALLEST && !gs_pointer_examine(address, size).type &&
        gs_places_find(GS_EXPERIMENT_PIN)) {
        pthread_mutex_lock(&lock);
        gs_hindrance hindrance = pin_if_seen(address, size);
        pthread_mutex_unlock(&lock);
        pinned = !hindrance;
        gs_process_count_left(GS_EXPERIMENT_PIN, hindrance, !pinned);
    }
    gs_process_count_changed(GS_EXPERIMENT_PIN, pinned);
    errno = saved;
    return pinned;
}

bool gs_pin_release(void)
{
    if (!pinned_bytes)
        return false;
    pthread_mutex_lock(&lock);
    for (buffer *each = buffers; each < buffers + MOST_BUFFERS; each++)
        if (each->context)
            unpin(each);
    pthread_mutex_unlock(&lock);
    return true;
}
