/* dl_iterate_phdr holds the lock that keeps the loader's list still and its modules mapped. But the
 * list also has the libraries that another thread is in the middle of opening, and glibc can crash
 * as it looks up their thread-local storage for the callback. Those come last, after every module
 * whose code has run. So no iteration here goes beyond such a module. Another thread's stack proves
 * nothing of the kind, since that thread may be inside dlopen. For its addresses an iteration goes
 * only as far as the list went before a moment at which no dlopen was in progress. */
#include "cupti/loader.h"

#include "config/loaded.h"
#include "cupti/readable.h"

#include <dlfcn.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

enum {
    MODULE_LIMIT = 4096,
    NAME_ROOM = 1 << 20
};

/* It also keeps fork out: a child would wait for ever for the loader's lock if we held it. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static gs_module modules[MODULE_LIMIT];
static uint32_t module_count;
static char names[NAME_ROOM];
static size_t names_used;
static _Atomic unsigned noticed_unloads;

/* The first modules of the list, for as long as none is closed. */
typedef struct {
    size_t count;
    unsigned unloads;
} prefix;

static prefix settled;

typedef struct {
    uintptr_t address;
    unsigned unloads;
    gs_module_visitor *visit;
    void *data;
    size_t remaining; /* modules that may still be looked at */
    gs_loader_answer answer;
} search;

static void take_lock(void)
{
    pthread_mutex_lock(&lock);
}

static void drop_lock(void)
{
    pthread_mutex_unlock(&lock);
}

__attribute__((constructor)) static void watch_forks(void)
{
    pthread_atfork(take_lock, drop_lock, drop_lock);
}

static void read_build_id(gs_module *into, uintptr_t bias, const ElfW(Phdr) * segment)
{
    const uint8_t *at = (const uint8_t *)(bias + segment->p_vaddr), *end = at + segment->p_memsz;
    size_t mask = segment->p_align == 8 ? 7 : 3;
    while (end - at > (ptrdiff_t)sizeof(ElfW(Nhdr))) {
        const ElfW(Nhdr) *note = (const void *)at;
        size_t value = (sizeof *note + note->n_namesz + mask) & ~mask;
        if (value + note->n_descsz > (size_t)(end - at))
            return;
        if (note->n_type == NT_GNU_BUILD_ID && note->n_namesz == 4 && !memcmp(note + 1, "GNU", 4))
            for (size_t i = 0; i < note->n_descsz && i < GS_BUILD_ID_LIMIT; i++)
                snprintf(into->build_id + 2 * i, 3, "%02x", at[value + i]);
        at += (value + note->n_descsz + mask) & ~mask;
    }
}

static bool holds(const struct dl_phdr_info *object, uintptr_t address)
{
    for (size_t i = 0; i < object->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &object->dlpi_phdr[i];
        if (segment->p_type == PT_LOAD &&
            address - object->dlpi_addr - segment->p_vaddr < segment->p_memsz)
            return true;
    }
    return false;
}

/* A copy, good until the next. Sanitizers cannot see the loader's lock, which guards the name. */
GS_READS_OTHERS_MEMORY static const char *name_of(const struct dl_phdr_info *object)
{
    static char name[PATH_MAX];
    const volatile char *from = object->dlpi_name;
    for (size_t i = 0; i < sizeof name - 1 && (name[i] = from[i]); i++)
        continue;
    return name;
}

/* NULL when there is no room for another. */
static gs_module *module_of(const struct dl_phdr_info *object)
{
    const char *name = name_of(object);
    gs_module found = {.number = module_count + 1, .name = names + names_used};
    for (size_t i = 0; i < object->dlpi_phnum; i++)
        if (object->dlpi_phdr[i].p_type == PT_NOTE)
            read_build_id(&found, object->dlpi_addr, &object->dlpi_phdr[i]);
    for (gs_module *each = modules; each < modules + module_count; each++)
        if (strcmp(each->build_id, found.build_id) == 0 && strcmp(each->name, name) == 0)
            return each;
    size_t size = strlen(name) + 1;
    if (module_count == MODULE_LIMIT || size > NAME_ROOM - names_used)
        return NULL;
    memcpy(names + names_used, name, size);
    names_used += size;
    found.is_tracer = holds(object, (uintptr_t)modules) || strstr(name, "/libcupti.") ||
                      strstr(name, "/libcuda.") || strstr(name, "/libtsan.");
    return memcpy(&modules[module_count++], &found, sizeof found);
}

static int notice_unloads(struct dl_phdr_info *first, size_t size, void *unused)
{
    (void)size, (void)unused;
    if ((unsigned)first->dlpi_subs != noticed_unloads) {
        for (uint32_t i = 0; i < module_count; i++)
            modules[i].bias = GS_BIAS_UNKNOWN;
        noticed_unloads = (unsigned)first->dlpi_subs;
    }
    return 1;
}

static int try_module(struct dl_phdr_info *object, size_t size, void *data)
{
    (void)size;
    search *wanted = data;
    if (!holds(object, wanted->address))
        return --wanted->remaining == 0;
    gs_module *module = module_of(object);
    if (module) {
        wanted->answer = GS_LOADER_VISITED;
        module->bias = object->dlpi_addr;
        wanted->visit(module, object, wanted->data);
    }
    return 1;
}

/* How many modules there are up to the last that is known to be whole: ours, or one that has the
 * address between its start and its dynamic section, where linkers put code. */
GS_READS_OTHERS_MEMORY static size_t count_whole_modules(uintptr_t address)
{
    size_t count = 0, whole = 1;
    for (const struct link_map *each = gs_loaded_first(); each; each = each->l_next) {
        count++;
        if (each->l_ld == _DYNAMIC || (each->l_addr <= address && address < (uintptr_t)each->l_ld))
            whole = count;
    }
    return whole;
}

static bool is_settled(size_t count)
{
    return (settled.unloads == noticed_unloads && count <= settled.count) ||
           count <= count_whole_modules(UINTPTR_MAX);
}

static int search_list(struct dl_phdr_info *first, size_t size, void *data)
{
    search *wanted = data;
    notice_unloads(first, size, NULL);
    bool is_running = wanted->unloads == GS_LOADER_RUNNING;
    if (!is_running && wanted->unloads != noticed_unloads)
        return 1;
    wanted->remaining = count_whole_modules(wanted->address);
    if (is_running || is_settled(wanted->remaining))
        dl_iterate_phdr(try_module, wanted);
    else
        wanted->answer = GS_LOADER_EARLY;
    return 1;
}

gs_loader_answer gs_loader_visit(uintptr_t address, unsigned unloads, gs_module_visitor *visit,
                                 void *data)
{
    search wanted = {address, unloads, visit, data};
    take_lock();
    dl_iterate_phdr(search_list, &wanted);
    drop_lock();
    return wanted.answer;
}

GS_READS_OTHERS_MEMORY static int measure_list(struct dl_phdr_info *first, size_t size, void *data)
{
    prefix *listed = data;
    notice_unloads(first, size, NULL);
    listed->unloads = noticed_unloads;
    for (const struct link_map *each = gs_loaded_first(); each; each = each->l_next)
        listed->count++;
    return 1;
}

void gs_loader_settle(void)
{
    prefix listed = {0};
    take_lock();
    dl_iterate_phdr(measure_list, &listed);
    drop_lock();
    /* It takes the lock that dlopen holds from start to end. */
    dladdr(NULL, &(Dl_info){0});
    take_lock();
    settled = listed;
    drop_lock();
}

unsigned gs_loader_unloads(void)
{
    return noticed_unloads;
}

void gs_loader_watch(void)
{
    if (pthread_mutex_trylock(&lock) != 0)
        return;
    dl_iterate_phdr(notice_unloads, NULL);
    drop_lock();
}

const gs_module *gs_loader_module(uint32_t number)
{
    return &modules[number - 1];
}
