/* The loader's list stands still inside a callback of dl_iterate_phdr, which also guards `done`.
 * Nothing may look up a symbol there, so imports are listed, looked up and written in three steps.
 * No step goes as far as a library that another thread may still be opening: see cupti/loader.c. */
#include "trial/preload/imports.h"

#include "trial/preload/shim.h"

#include <dlfcn.h>
#include <link.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

typedef struct {
    void **slot;
    void *replacement;
    bool is_read_only;
    char name[96];
} import;

typedef struct {
    unsigned long long loads, unloads;
    size_t count;
} list_state;

typedef struct {
    list_state now;
    size_t first, visited;
    bool has_driver, is_stale;
    import *imports;
    size_t import_count;
} pass;

static list_state done;

static int survey(struct dl_phdr_info *executable, size_t size, void *data)
{
    (void)size;
    pass *work = data;
    work->now = (list_state){executable->dlpi_adds, executable->dlpi_subs, 0};
    work->first = work->now.unloads == done.unloads ? done.count : 0;
    if (work->now.loads == done.loads)
        return 1;
    for (const struct link_map *each = _r_debug.r_map; each; each = each->l_next) {
        work->now.count++;
        work->has_driver |= strncmp(basename(each->l_name), "libcuda.so", 10) == 0;
    }
    if (!work->has_driver)
        done = (list_state){work->now.loads, work->now.unloads, 0};
    return 1;
}

static const ElfW(Phdr) *
    find_segment(const struct dl_phdr_info *object, ElfW(Word) type, ElfW(Addr) address)
{
    for (size_t i = 0; i < object->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &object->dlpi_phdr[i];
        if (segment->p_type == type && (!address || address - segment->p_vaddr < segment->p_memsz))
            return segment;
    }
    return NULL;
}

static uintptr_t page_of(uintptr_t address)
{
    return address & -(uintptr_t)getpagesize();
}

static void add_import(pass *work, const struct dl_phdr_info *object, ElfW(Addr) offset,
                       const char *name)
{
    const ElfW(Phdr) *segment = find_segment(object, PT_LOAD, offset);
    const ElfW(Phdr) *sealed = find_segment(object, PT_GNU_RELRO, offset);
    if (!segment || !(segment->p_flags & PF_W) || strlen(name) >= sizeof work->imports->name)
        return;
    import *grown = reallocarray(work->imports, work->import_count + 1, sizeof *grown);
    if (!grown)
        return;
    work->imports = grown;
    import *added = &grown[work->import_count++];
    *added =
        (import){.slot = (void **)(object->dlpi_addr + offset),
                 .is_read_only = sealed && offset < page_of(sealed->p_vaddr + sealed->p_memsz)};
    memcpy(added->name, name, strlen(name) + 1);
}

static void list_imports(pass *work, const struct dl_phdr_info *object)
{
    const ElfW(Phdr) *dynamic = find_segment(object, PT_DYNAMIC, 0);
    if (!dynamic || !(dynamic->p_flags & PF_W))
        return;
    uintptr_t values[DT_NUM] = {0};
    for (const ElfW(Dyn) *each = (const void *)(object->dlpi_addr + dynamic->p_vaddr); each->d_tag;
         each++)
        if (each->d_tag < DT_NUM)
            values[each->d_tag] = each->d_un.d_val;
    const int tables[][2] = {{DT_JMPREL, DT_PLTRELSZ}, {DT_RELA, DT_RELASZ}};
    for (size_t i = 0; i < sizeof tables / sizeof *tables; i++) {
        const ElfW(Rela) *table = (const void *)values[tables[i][0]];
        for (size_t n = 0; table && n < values[tables[i][1]] / sizeof *table; n++) {
            const ElfW(Sym) *symbol =
                (const ElfW(Sym) *)values[DT_SYMTAB] + ELF64_R_SYM(table[n].r_info);
            const char *name = (const char *)values[DT_STRTAB] + symbol->st_name;
            if (symbol->st_shndx == SHN_UNDEF && !table[n].r_addend && gs_is_entry_name(name))
                add_import(work, object, table[n].r_offset, name);
        }
    }
}

static int list_module(struct dl_phdr_info *object, size_t size, void *data)
{
    (void)size;
    pass *work = data;
    work->is_stale = object->dlpi_subs != work->now.unloads;
    if (!work->is_stale && work->visited >= work->first)
        list_imports(work, object);
    return work->is_stale || ++work->visited >= work->now.count;
}

static int write_imports(struct dl_phdr_info *executable, size_t size, void *data)
{
    (void)size;
    pass *work = data;
    work->is_stale |= executable->dlpi_subs != work->now.unloads;
    for (size_t i = 0; !work->is_stale && i < work->import_count; i++) {
        const import *each = &work->imports[i];
        void *page = (void *)page_of((uintptr_t)each->slot);
        if (!each->replacement || (each->is_read_only && mprotect(page, 1, PROT_READ | PROT_WRITE)))
            continue;
        __atomic_store_n(each->slot, each->replacement, __ATOMIC_RELEASE);
        if (each->is_read_only)
            mprotect(page, 1, PROT_READ);
    }
    if (!work->is_stale)
        done = work->now;
    return 1;
}

void gs_imports_replace(bool (*prepare)(void), void *(*replacement)(const char *name))
{
    pass work;
    do {
        work = (pass){0};
        dl_iterate_phdr(survey, &work);
        if (!work.has_driver || !prepare())
            return;
        /* It takes the lock that dlopen holds from start to end. */
        dladdr(NULL, &(Dl_info){0});
        dl_iterate_phdr(list_module, &work);
        for (size_t i = 0; i < work.import_count; i++)
            work.imports[i].replacement = replacement(work.imports[i].name);
        dl_iterate_phdr(write_imports, &work);
        free(work.imports);
    } while (work.is_stale);
}
