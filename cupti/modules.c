#include "cupti/modules.h"

#include "cupti/store.h"
#include "util/numbers.h"

#include <limits.h>
#include <link.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    BUILD_ID_LIMIT = 40
};

typedef struct {
    uintptr_t start, end, bias;
    char *name; /* as it was loaded; empty for the executable */
    char build_id[2 * BUILD_ID_LIMIT + 1];
    int64_t id;
    bool is_tracer;
} module;

static struct {
    module *at;
    size_t count, capacity;
} loaded;
static unsigned long long changes;
static gs_map ids; /* by name and build id, so that a library loaded again is the same module */

/* A child forked while we hold the loader's lock would wait for it for ever. */
static pthread_mutex_t fork_lock = PTHREAD_MUTEX_INITIALIZER;

static void lock_out_fork(void)
{
    pthread_mutex_lock(&fork_lock);
}

static void allow_fork(void)
{
    pthread_mutex_unlock(&fork_lock);
}

__attribute__((constructor)) static void watch_forks(void)
{
    pthread_atfork(lock_out_fork, allow_fork, allow_fork);
}

static void read_build_id(module *into, const ElfW(Phdr) * segment)
{
    const uint8_t *at = (const uint8_t *)(into->bias + segment->p_vaddr),
                  *end = at + segment->p_memsz;
    size_t mask = segment->p_align == 8 ? 7 : 3;
    while (end - at > (ptrdiff_t)sizeof(ElfW(Nhdr))) {
        const ElfW(Nhdr) *note = (const void *)at;
        size_t value = (sizeof *note + note->n_namesz + mask) & ~mask;
        if (value + note->n_descsz > (size_t)(end - at))
            return;
        if (note->n_type == NT_GNU_BUILD_ID && note->n_namesz == 4 && !memcmp(note + 1, "GNU", 4))
            for (size_t i = 0; i < note->n_descsz && i < BUILD_ID_LIMIT; i++)
                snprintf(into->build_id + 2 * i, 3, "%02x", at[value + i]);
        at += (value + note->n_descsz + mask) & ~mask;
    }
}

static int add_module(struct dl_phdr_info *object, size_t size, void *unused)
{
    (void)size, (void)unused;
    if (loaded.count == loaded.capacity) {
        module *grown = reallocarray(loaded.at, 2 * loaded.capacity + 64, sizeof *grown);
        if (!grown)
            return 1;
        loaded.at = grown;
        loaded.capacity = 2 * loaded.capacity + 64;
    }
    module found = {
        .start = UINTPTR_MAX, .bias = object->dlpi_addr, .name = strdup(object->dlpi_name)};
    if (!found.name)
        return 1;
    for (const ElfW(Phdr) *segment = object->dlpi_phdr;
         segment < object->dlpi_phdr + object->dlpi_phnum; segment++) {
        if (segment->p_type == PT_NOTE)
            read_build_id(&found, segment);
        if (segment->p_type != PT_LOAD)
            continue;
        if (found.start == UINTPTR_MAX)
            found.start = found.bias + segment->p_vaddr;
        found.end = found.bias + segment->p_vaddr + segment->p_memsz;
    }
    found.is_tracer = (found.start <= (uintptr_t)&loaded && (uintptr_t)&loaded < found.end) ||
                      strstr(found.name, "/libcupti.") || strstr(found.name, "/libcuda.") ||
                      strstr(found.name, "/libtsan.");
    loaded.at[loaded.count++] = found;
    return 0;
}

static int count_changes(struct dl_phdr_info *object, size_t size, void *count)
{
    (void)size;
    *(unsigned long long *)count = object->dlpi_adds + object->dlpi_subs;
    return 1;
}

void gs_modules_refresh(void)
{
    unsigned long long before = changes;
    lock_out_fork();
    dl_iterate_phdr(count_changes, &changes);
    if (changes != before) {
        while (loaded.count)
            free(loaded.at[--loaded.count].name);
        dl_iterate_phdr(add_module, NULL);
    }
    allow_fork();
}

static int64_t store_module(const module *of)
{
    uint64_t key = gs_hash_text(gs_hash_text(0, of->name), of->build_id);
    uint32_t id = gs_map_get(&ids, key);
    if (id != GS_NONE)
        return id;
    id = (uint32_t)ids.count + 1;
    if (gs_map_put(&ids, key, id) < 0)
        return 0;
    char path[PATH_MAX];
    bool resolved = *of->name != '/' && realpath(*of->name ? of->name : "/proc/self/exe", path);
    gs_store_add(GS_TABLE_MODULES, &(gs_module_row){id, resolved ? path : of->name, of->build_id});
    return id;
}

gs_code_place gs_modules_find(uintptr_t address)
{
    GS_EACH(each, loaded) {
        if (address < each->start || address >= each->end)
            continue;
        if (!each->id)
            each->id = store_module(each);
        return (gs_code_place){each->id, (int64_t)(address - each->bias), each->is_tracer};
    }
    return (gs_code_place){.address = (int64_t)address};
}
