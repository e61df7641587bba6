/* Functions' names with their scopes, which tell a library's code from the user's. */
#ifndef GS_SYMBOLS_FUNCTION_NAMES_H
#define GS_SYMBOLS_FUNCTION_NAMES_H

#include "util/arena.h"

#include <elfutils/libdw.h>

/* Demangled, and without the suffix of a compiler's clone (.cold, .constprop.0) or a version. */
const char *gs_function_name_of_symbol(gs_arena *arena, const char *symbol);
/* Of a subprogram or an inlined subroutine. Empty where it has none. */
const char *gs_function_name_of_entry(gs_arena *arena, Dwarf_Die *function);

#endif
