#include "cupti/cubin.h"

#include <elf.h>
#include <string.h>

enum {
    SYMBOL_IS_MANAGED = 4 /* in st_other */
};

typedef struct {
    const char *bytes;
    size_t size;
} piece;

/* The next section of that type from `*number` on, or an empty piece. */
static piece next_section(const char *image, size_t size, Elf64_Word type, size_t *number)
{
    Elf64_Ehdr file;
    if (!image || size < sizeof file)
        return (piece){0};
    memcpy(&file, image, sizeof file);
    if (memcmp(file.e_ident, ELFMAG, SELFMAG) != 0 || file.e_ident[EI_CLASS] != ELFCLASS64 ||
        file.e_shoff > size || file.e_shnum > (size - file.e_shoff) / sizeof(Elf64_Shdr))
        return (piece){0};
    while (*number < file.e_shnum) {
        Elf64_Shdr section;
        memcpy(&section, image + file.e_shoff + (*number)++ * sizeof section, sizeof section);
        if (section.sh_type == type && section.sh_offset <= size &&
            section.sh_size <= size - section.sh_offset)
            return (piece){image + section.sh_offset, section.sh_size};
    }
    return (piece){0};
}

static bool holds(piece names, const char *name)
{
    return memmem(names.bytes, names.size, name, strlen(name)) != NULL;
}

bool gs_cubin_launches_kernels(const char *image, size_t size)
{
    size_t number = 0;
    for (piece names; (names = next_section(image, size, SHT_STRTAB, &number)).bytes;)
        if (holds(names, "cudaCDP2LaunchDevice") || holds(names, "cudaLaunchDevice"))
            return true;
    return false;
}

size_t gs_cubin_managed_bytes(const char *image, size_t size)
{
    size_t number = 0, bytes = 0;
    piece table = next_section(image, size, SHT_SYMTAB, &number);
    for (Elf64_Sym symbol; table.size >= sizeof symbol; table.size -= sizeof symbol) {
        memcpy(&symbol, table.bytes, sizeof symbol);
        table.bytes += sizeof symbol;
        if (symbol.st_other & SYMBOL_IS_MANAGED && ELF64_ST_TYPE(symbol.st_info) != STT_FUNC)
            bytes += symbol.st_size;
    }
    return bytes;
}
