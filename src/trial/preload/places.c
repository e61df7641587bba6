#include "trial/preload/places.h"

#include "cupti/cfi.h"
#include "cupti/loader.h"
#include "cupti/python.h"
#include "cupti/unwind.h"
#include "trial/preload/process.h"
#include "util/map.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum {
    DEEPEST = 128,
    MOST_REMEMBERED = 1 << 16
};

#define NO_PLACE (GS_NONE - 1)

static const gs_ordered_place *everywhere[GS_EXPERIMENT_KINDS];
static bool unwinds, reads_python;
static char executable[PATH_MAX];
static gs_map verdicts; /* an index into the orders' places, by experiment and frame */

void gs_places_start(void)
{
    bool has_places = false;
    for (size_t i = 0; i < gs_process.orders.place_count; i++) {
        const gs_ordered_place *place = &gs_process.orders.places[i];
        if (place->key == GS_ANY_PLACE)
            everywhere[place->kind] = place;
        else
            has_places = true;
    }
    if (!has_places)
        return;
    unwinds = gs_cfi_start();
    reads_python = gs_python_start(&(const char *){NULL});
    if (!realpath("/proc/self/exe", executable))
        *executable = '\0';
}

static uint64_t key_of_python(const void *frame)
{
    gs_python_names names;
    char path[PATH_MAX];
    gs_python_describe(frame, &names);
    return gs_place_key(realpath(names.file, path) ? path : names.file,
                        ((const gs_python_frame *)frame)->line);
}

static uint64_t key_of_native(const void *frame)
{
    uint64_t place = *(const uint64_t *)frame;
    if (!GS_PLACE_MODULE(place))
        return GS_ANY_PLACE;
    const gs_module *module = gs_loader_module(GS_PLACE_MODULE(place));
    const char *name = basename(*module->name ? module->name : executable);
    return gs_place_key(*module->build_id ? module->build_id : name,
                        (int64_t)GS_PLACE_ADDRESS(place));
}

/* With the lock. `key_of` is slow, so it is asked once for each `identity`. */
static const gs_ordered_place *judge(gs_experiment_kind kind, uint64_t identity, const void *frame,
                                     uint64_t (*key_of)(const void *))
{
    const gs_ordered_place *places = gs_process.orders.places;
    identity = gs_hash_fold(kind + 1, identity);
    uint32_t index = gs_map_get(&verdicts, identity);
    if (index == GS_NONE) {
        uint64_t key = key_of(frame);
        index = NO_PLACE;
        for (uint32_t i = gs_process.orders.place_count; i-- > 0;)
            if (places[i].key == key && places[i].kind == kind)
                index = i;
        if (verdicts.count > MOST_REMEMBERED)
            gs_map_free(&verdicts);
        gs_map_put(&verdicts, identity, index);
    }
    return index == NO_PLACE ? NULL : &places[index];
}

static const gs_ordered_place *find_in_python(gs_experiment_kind kind)
{
    gs_python_frame frames[DEEPEST];
    size_t count = gs_python_capture(frames, DEEPEST);
    const gs_ordered_place *found = NULL;
    gs_process_lock();
    for (size_t i = 0; i < count && !found; i++)
        found = judge(kind, frames[i].key, &frames[i], key_of_python);
    gs_process_unlock();
    return found;
}

/* The top of the thread's own stack if `address` is on that; else `address`. */
static uintptr_t stack_top(uintptr_t address)
{
    static _Thread_local struct {
        void *bottom;
        size_t size;
        bool is_asked;
    } own;
    pthread_attr_t attributes;
    if (!own.is_asked && pthread_getattr_np(pthread_self(), &attributes) == 0) {
        pthread_attr_getstack(&attributes, &own.bottom, &own.size);
        pthread_attr_destroy(&attributes);
    }
    own.is_asked = true;
    return address - (uintptr_t)own.bottom < own.size ? (uintptr_t)own.bottom + own.size : address;
}

__attribute__((noinline)) static const gs_ordered_place *find_in_native(gs_experiment_kind kind)
{
    const uintptr_t *base = __builtin_frame_address(0);
    gs_walk_start from = {.registers = {base[1], (uintptr_t)__builtin_dwarf_cfa(), base[0], 0},
                          .start = (uintptr_t)base,
                          .end = stack_top((uintptr_t)base)};
    uint64_t frames[DEEPEST];
    uint32_t count = gs_unwind(&from, frames, DEEPEST, NULL).count;
    const gs_ordered_place *found = NULL;
    gs_process_lock();
    for (size_t i = 0; i < count && !found; i++)
        found = judge(kind, frames[i], &frames[i], key_of_native);
    gs_process_unlock();
    return found;
}

const gs_ordered_place *gs_places_find(gs_experiment_kind kind)
{
    if (!gs_process.runs[kind])
        return NULL;
    const gs_ordered_place *found = everywhere[kind];
    if (!found && reads_python)
        found = find_in_python(kind);
    return found || !unwinds ? found : find_in_native(kind);
}
