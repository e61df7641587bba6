/* An ELF file, mapped and not read: a library of gigabytes costs only the pages that are used. */
#ifndef GS_SYMBOLS_OBJECT_H
#define GS_SYMBOLS_OBJECT_H

#include "symbols/ranges.h"

#include <libelf.h>
#include <stdbool.h>

typedef struct {
    Elf *elf;           /* NULL where there is no such file */
    char build_id[129]; /* in hexadecimal, or empty */
    gs_address_ranges functions;
    size_t names_section;
    bool indexed;
} gs_object;

bool gs_object_open(gs_object *object, const char *path);
/* The separate debug file of `program`, which lies at `path`: by build id, else by debug link. */
bool gs_object_open_debug(gs_object *debug, const gs_object *program, const char *path);
/* The mangled name from the symbol table, or NULL. */
const char *gs_object_function(gs_object *object, uint64_t address);
void gs_object_close(gs_object *object);

#endif
