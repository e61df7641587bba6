#include "cupti/cubin.h"

#include <elf.h>
#include <string.h>

static bool holds(const char *names, size_t size, const char *name)
{
    return memmem(names, size, name, strlen(name)) != NULL;
}

bool gs_cubin_launches_kernels(const char *image, size_t size)
{
    Elf64_Ehdr file;
    if (!image || size < sizeof file)
        return false;
    memcpy(&file, image, sizeof file);
    if (memcmp(file.e_ident, ELFMAG, SELFMAG) != 0 || file.e_ident[EI_CLASS] != ELFCLASS64 ||
        file.e_shoff > size || file.e_shnum > (size - file.e_shoff) / sizeof(Elf64_Shdr))
        return false;
    for (size_t i = 0; i < file.e_shnum; i++) {
        Elf64_Shdr section;
        memcpy(&section, image + file.e_shoff + i * sizeof section, sizeof section);
        if (section.sh_type != SHT_STRTAB || section.sh_offset > size ||
            section.sh_size > size - section.sh_offset)
            continue;
        const char *names = image + section.sh_offset;
        if (holds(names, section.sh_size, "cudaCDP2LaunchDevice") ||
            holds(names, section.sh_size, "cudaLaunchDevice"))
            return true;
    }
    return false;
}
