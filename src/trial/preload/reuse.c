#include "trial/preload/reuse.h"

#include "trial/preload/places.h"
#include "trial/preload/process.h"
#include "trial/preload/visible.h"
#include "trial/preload/waits.h"
#include "util/numbers.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_KEPT = 256,
    DEVICE_SHARE = 8, /* at most this part of a GPU's memory is kept */
    SLACK = 4         /* a buffer may be larger than the request by this part */
};

#define MOST_PINNED_BYTES ((size_t)1 << 30)

typedef struct {
    gs_driver_object object;
    const gs_ordered_place *place; /* of the plan, at which it has been made or freed; or NULL */
    bool is_kept;
} record;

static void *records;           /* a tree of all that may be kept, by handle */
static record *kept[MOST_KEPT]; /* oldest first */
static size_t kept_count, kept_bytes[2];

static int compare(const void *a, const void *b)
{
    return GS_ORDER(((const record *)a)->object.handle, ((const record *)b)->object.handle);
}

static record *find(uintptr_t handle)
{
    record **found = tfind(&(record){.object.handle = handle}, &records, compare);
    return found ? *found : NULL;
}

static void drop(record *gone)
{
    tdelete(gone, &records, compare);
    free(gone);
}

static size_t *bytes_like(const gs_driver_object *object)
{
    return &kept_bytes[object->kind == GS_OBJECT_PINNED];
}

static record *take_out(size_t index)
{
    record *taken = kept[index];
    memmove(&kept[index], &kept[index + 1], (--kept_count - index) * sizeof *kept);
    *bytes_like(&taken->object) -= taken->object.size;
    taken->is_kept = false;
    return taken;
}

static bool serves(const gs_driver_object *object, const gs_driver_object *request)
{
    if (object->kind != request->kind || object->context != request->context ||
        object->options != request->options)
        return false;
    /* A new stream or event has nothing to wait for. */
    if (object->kind == GS_OBJECT_STREAM)
        return gs_real.cuStreamQuery((CUstream)object->handle) == CUDA_SUCCESS;
    if (object->kind == GS_OBJECT_EVENT)
        return gs_real.cuEventQuery((CUevent)object->handle) == CUDA_SUCCESS;
    return object->size - request->size <= request->size / SLACK;
}

bool gs_reuse_serve(gs_driver_object *request)
{
    if (!gs_process.runs[GS_EXPERIMENT_REUSE])
        return false;
    gs_process_lock();
    size_t best = MOST_KEPT;
    for (size_t i = 0; !gs_process.captures && i < kept_count; i++)
        if ((best == MOST_KEPT || kept[i]->object.size < kept[best]->object.size) &&
            kept[i]->object.size >= request->size && serves(&kept[i]->object, request))
            best = i;
    if (best < MOST_KEPT) {
        const record *taken = take_out(best);
        request->handle = taken->object.handle;
        request->pitch = taken->object.pitch;
        gs_process_count_changed(GS_EXPERIMENT_REUSE, 1);
    }
    gs_process_unlock();
    return best < MOST_KEPT;
}

void gs_reuse_adopt(const gs_driver_object *object)
{
    record *added = gs_process.runs[GS_EXPERIMENT_REUSE] ? malloc(sizeof *added) : NULL;
    if (!added)
        return;
    *added = (record){*object, gs_places_find(GS_EXPERIMENT_REUSE)};
    if (added->place)
        gs_process_count_left(GS_EXPERIMENT_REUSE, GS_HINDERED_BY_VARIETY, 1);
    gs_process_lock();
    record **node = tsearch(added, &records, compare);
    if (node && *node != added)
        **node = *added; /* the earlier one went by a call that is not watched */
    if (!node || *node != added)
        free(added);
    gs_process_unlock();
}

void gs_reuse_disown(uintptr_t handle)
{
    gs_process_lock();
    record *found = find(handle);
    if (found && !found->is_kept)
        drop(found);
    gs_process_unlock();
}

/* With the lock, which it gives up for a while. */
static void destroy_oldest(void)
{
    record *oldest = take_out(0);
    gs_driver_object object = oldest->object;
    drop(oldest);
    gs_waits_forget_streams();
    gs_process_unlock();
    gs_waits_settle();
    bool entered = gs_context_enter(object.context);
    if (object.kind == GS_OBJECT_STREAM)
        gs_real.cuStreamDestroy((CUstream)object.handle);
    else if (object.kind == GS_OBJECT_EVENT)
        gs_real.cuEventDestroy((CUevent)object.handle);
    else if (object.kind == GS_OBJECT_PINNED)
        gs_real.cuMemFreeHost((void *)object.handle);
    else
        gs_real.cuMemFree(object.handle);
    gs_context_leave(entered);
    gs_process_lock();
}

static size_t most_bytes_like(const gs_driver_object *object)
{
    static _Atomic size_t on_device;
    CUdevice device;
    size_t total = 0;
    if (!on_device && gs_real.cuCtxGetDevice(&device) == CUDA_SUCCESS &&
        gs_real.cuDeviceTotalMem(&total, device) == CUDA_SUCCESS)
        on_device = total / DEVICE_SHARE;
    return object->kind == GS_OBJECT_PINNED ? MOST_PINNED_BYTES : on_device;
}

static gs_hindrance find_hindrance(const gs_driver_object *object)
{
    if (gs_process.captures)
        return GS_HINDERED_BY_CAPTURE;
    if (object->context != gs_context_current() || (object->size && gs_visible_is_shared()))
        return GS_HINDERED_BY_SHARING;
    return object->size > most_bytes_like(object) ? GS_HINDERED_BY_MEMORY : GS_UNHINDERED;
}

/* A free waits for the whole device, and programs lean on that. */
static CUresult wait_as_free_does(const record *freed)
{
    const gs_driver_object *object = &freed->object;
    if (!object->size ||
        !gs_waits_put_off(&(gs_stream_key){object->context}, false, freed->place->independent))
        return CUDA_SUCCESS;
    return gs_waits_drain();
}

static bool shelve(uintptr_t handle, const gs_ordered_place *place, size_t most_bytes)
{
    gs_process_lock();
    record *freed;
    while (
        (freed = find(handle)) && kept_count &&
        (kept_count == MOST_KEPT || *bytes_like(&freed->object) + freed->object.size > most_bytes))
        destroy_oldest();
    if (freed && !freed->is_kept) {
        freed->place = place;
        freed->is_kept = true;
        *bytes_like(&freed->object) += freed->object.size;
        kept[kept_count++] = freed;
    }
    gs_process_unlock();
    return freed != NULL;
}

bool gs_reuse_keep(uintptr_t handle, unsigned kinds, CUresult *result)
{
    if (!gs_process.runs[GS_EXPERIMENT_REUSE])
        return false;
    gs_process_lock();
    const record *found = find(handle);
    record freed = found ? *found : (record){0};
    gs_process_unlock();
    if (!found || !(kinds >> freed.object.kind & 1))
        return false;
    *result = CUDA_ERROR_INVALID_VALUE;
    if (freed.is_kept)
        return true; /* freed twice */

    if (!freed.place)
        freed.place = gs_places_find(GS_EXPERIMENT_REUSE);
    gs_hindrance hindrance = freed.place ? find_hindrance(&freed.object) : GS_UNHINDERED;
    if (hindrance)
        gs_process_count_left(GS_EXPERIMENT_REUSE, hindrance, 1);
    if (freed.place && !hindrance && (*result = wait_as_free_does(&freed)) == CUDA_SUCCESS) {
        gs_visible_remove(handle);
        if (shelve(handle, freed.place, most_bytes_like(&freed.object)))
            return true;
    }
    gs_reuse_disown(handle);
    return false;
}

size_t gs_reuse_kept_device_bytes(void)
{
    size_t bytes = 0;
    CUcontext context = gs_context_current();
    gs_process_lock();
    for (size_t i = 0; i < kept_count; i++)
        if (kept[i]->object.kind <= GS_OBJECT_PITCHED && kept[i]->object.context == context)
            bytes += kept[i]->object.size;
    gs_process_unlock();
    return bytes;
}

static bool release(bool forgets)
{
    gs_process_lock();
    bool any = kept_count > 0;
    while (kept_count)
        destroy_oldest();
    if (forgets) {
        tdestroy(records, free);
        records = NULL;
    }
    gs_process_unlock();
    return any;
}

bool gs_reuse_release(void)
{
    return release(false);
}

void gs_reuse_close(void)
{
    release(true);
}
