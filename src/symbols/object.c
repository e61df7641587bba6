#include "symbols/object.h"

#include "util/arena.h"
#include "util/numbers.h"

#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <gelf.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#define DEBUG_FOLDER "/usr/lib/debug"

static void read_build_id(gs_object *object)
{
    const void *bytes;
    ssize_t size = dwelf_elf_gnu_build_id(object->elf, &bytes);
    for (ssize_t i = 0; i < size && 2 * (size_t)i + 2 < sizeof object->build_id; i++)
        sprintf(object->build_id + 2 * i, "%02x", ((const unsigned char *)bytes)[i]);
}

bool gs_object_open(gs_object *object, const char *path)
{
    *object = (gs_object){0};
    /* The path comes from a trace, and opening a device or a pipe could block or have effects. */
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return false;
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return false;
    elf_version(EV_CURRENT);
    object->elf = elf_begin(descriptor, ELF_C_READ_MMAP, NULL);
    /* A process can have more modules than this one may have descriptors. */
    if (elf_kind(object->elf) == ELF_K_ELF && elf_cntl(object->elf, ELF_C_FDREAD) == 0)
        read_build_id(object);
    else
        gs_object_close(object);
    close(descriptor);
    return object->elf != NULL;
}

static bool belongs_to(const gs_object *debug, const gs_object *program, GElf_Word checksum)
{
    if (*program->build_id)
        return strcmp(debug->build_id, program->build_id) == 0;
    size_t size;
    const char *bytes = elf_rawfile(debug->elf, &size);
    return bytes && crc32_z(0, (const Bytef *)bytes, size) == checksum;
}

bool gs_object_open_debug(gs_object *debug, const gs_object *program, const char *path)
{
    gs_arena arena = {0};
    GElf_Word checksum = 0;
    const char *link = dwelf_elf_gnu_debuglink(program->elf, &checksum), *id = program->build_id;
    int folder = (int)(basename(path) - path);
    const char *candidates[] = {
        *id ? gs_arena_print(&arena, DEBUG_FOLDER "/.build-id/%.2s/%s.debug", id, id + 2) : NULL,
        link ? gs_arena_print(&arena, "%.*s%s", folder, path, link) : NULL,
        link ? gs_arena_print(&arena, "%.*s.debug/%s", folder, path, link) : NULL,
        link ? gs_arena_print(&arena, DEBUG_FOLDER "%.*s%s", folder, path, link) : NULL,
    };
    *debug = (gs_object){0};
    for (size_t i = 0; i < GS_COUNT(candidates) && !debug->elf; i++) {
        if (!candidates[i] || strcmp(candidates[i], path) == 0)
            continue;
        if (gs_object_open(debug, candidates[i]) && !belongs_to(debug, program, checksum))
            gs_object_close(debug);
    }
    gs_arena_free(&arena);
    return debug->elf != NULL;
}

/* The full table where the file has it, else the exported names. */
static Elf_Scn *find_symbol_table(Elf *elf)
{
    Elf_Scn *exported = NULL;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        GElf_Shdr header;
        if (!gelf_getshdr(section, &header))
            continue;
        if (header.sh_type == SHT_SYMTAB)
            return section;
        if (header.sh_type == SHT_DYNSYM)
            exported = section;
    }
    return exported;
}

/* libdwfl scans the whole table for each address: too slow for a million symbols. An item is the
 * name's offset, under a bit that makes a public name win over a local alias. */
static void index_functions(gs_object *object)
{
    object->indexed = true;
    Elf_Scn *table = find_symbol_table(object->elf);
    GElf_Shdr header;
    if (!table || !gelf_getshdr(table, &header))
        return;
    object->names_section = header.sh_link;
    Elf_Data *data = elf_getdata(table, NULL);
    GElf_Sym symbol;
    for (int i = 0; data && gelf_getsym(data, i, &symbol); i++) {
        if (GELF_ST_TYPE(symbol.st_info) != STT_FUNC || symbol.st_shndx == SHN_UNDEF ||
            symbol.st_size == 0)
            continue;
        uint64_t public = GELF_ST_BIND(symbol.st_info) != STB_LOCAL;
        GS_PUSH(object->functions,
                (gs_address_range){symbol.st_value, symbol.st_value + symbol.st_size,
                                   public << 32 | symbol.st_name});
    }
    gs_address_ranges_sort(&object->functions);
}

const char *gs_object_function(gs_object *object, uint64_t address)
{
    if (object->elf && !object->indexed)
        index_functions(object);
    const gs_address_range *found = gs_address_ranges_find(&object->functions, address);
    return found ? elf_strptr(object->elf, object->names_section, (uint32_t)found->item) : NULL;
}

void gs_object_close(gs_object *object)
{
    elf_end(object->elf);
    free(object->functions.at);
    memset(object, 0, sizeof *object);
}
