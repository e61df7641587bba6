#include "trial/preload/visible.h"

#include "trial/preload/process.h"

#include <search.h>
#include <stdlib.h>
#include <sys/queue.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

/* Reading managed memory moves it, which would take long for more. */
#define MOST_DIGESTED ((size_t)1 << 28)

typedef struct region {
    uintptr_t address;
    size_t size;
    gs_hindrance kind;
    const void *module;
    CUcontext context;
    bool is_exposed, is_only_copied;
    LIST_ENTRY(region) link;
} region;

static void *tree;
static LIST_HEAD(, region) regions;
static size_t counts[GS_HINDRANCES];
static atomic_bool all_exposed;

/* Regions that overlap are equal. */
static int compare(const void *left, const void *right)
{
    const region *a = left, *b = right;
    return (a->address >= b->address + b->size) - (b->address >= a->address + a->size);
}

static region *find(uintptr_t address)
{
    region **found = tfind(&(region){address, 1}, &tree, compare);
    return found ? *found : NULL;
}

gs_hindrance gs_visible_hindrance(void)
{
    static bool is_asked;
    if (!is_asked && gs_context_attribute(CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS))
        counts[GS_HINDERED_BY_SYSTEM_MEMORY]++;
    is_asked = true;
    for (gs_hindrance kind = 0; kind < GS_HINDRANCES; kind++)
        if (counts[kind])
            return kind;
    return GS_UNHINDERED;
}

void gs_visible_expose(uintptr_t address)
{
    region *found = address < UINTPTR_MAX ? find(address) : NULL;
    if (found)
        found->is_exposed = true;
}

void gs_visible_expose_all(void)
{
    all_exposed = true;
}

/* One that cannot be listed counts for good. */
static void add(region given)
{
    region *added = malloc(sizeof *added), **node = NULL;
    gs_process_lock();
    if (added && given.size) {
        *added = given;
        node = tsearch(added, &tree, compare);
    }
    if (node && *node == added)
        LIST_INSERT_HEAD(&regions, added, link);
    else
        free(added);
    counts[given.kind]++;
    gs_process_unlock();
}

void gs_visible_add(uintptr_t address, size_t size, gs_hindrance kind, const void *module)
{
    add((region){address, size, kind, module, gs_context_current(),
                 kind == GS_HINDERED_BY_MANAGED});
}

void gs_visible_add_copied(uintptr_t address, size_t size)
{
    add((region){address, size, GS_HINDERED_BY_PINNED, .is_only_copied = true});
}

void gs_visible_add_lasting(gs_hindrance kind)
{
    gs_process_lock();
    counts[kind]++;
    gs_process_unlock();
}

bool gs_visible_is_shared(void)
{
    gs_process_lock();
    bool shared = counts[GS_HINDERED_BY_SHARING];
    gs_process_unlock();
    return shared;
}

static void digest(const region *of)
{
    if (!gs_process.orders.checks || of->is_only_copied || !(of->is_exposed || all_exposed) ||
        gs_process.captures)
        return;
    bool entered = of->context && gs_context_enter(of->context);
    if (gs_real.cuCtxSynchronize() == CUDA_SUCCESS)
        __atomic_fetch_add(
            &gs_process.tally->digests[GS_DIGEST_MEMORY],
            XXH3_64bits((void *)of->address, of->size < MOST_DIGESTED ? of->size : MOST_DIGESTED),
            __ATOMIC_RELAXED);
    gs_context_leave(entered);
}

/* With the lock, which it gives up for a while. */
static void end(region *gone, bool lasts)
{
    tdelete(gone, &tree, compare);
    LIST_REMOVE(gone, link);
    gs_process_unlock();
    digest(gone);
    gs_process_lock();
    counts[gone->kind] -= !lasts;
    free(gone);
}

void gs_visible_remove(uintptr_t address)
{
    gs_process_lock();
    region *found = find(address);
    if (found && found->address == address && !found->module)
        end(found, false);
    gs_process_unlock();
}

/* All of them for NULL. */
static void end_each(const void *module)
{
    gs_process_lock();
    for (region *each = LIST_FIRST(&regions); each;) {
        if (module && each->module != module) {
            each = LIST_NEXT(each, link);
            continue;
        }
        end(each, !module);
        each = LIST_FIRST(&regions); /* NOLINT(clang-analyzer-unix.Malloc): it has left the list */
    }
    gs_process_unlock();
}

void gs_visible_remove_module(const void *module)
{
    if (module)
        end_each(module);
}

void gs_visible_abandon(void)
{
    end_each(NULL);
}
