/* Lines and inlined functions from DWARF. Only the units that are asked about are read. */
#ifndef GS_SYMBOLS_DEBUG_INFO_H
#define GS_SYMBOLS_DEBUG_INFO_H

#include "trace/trace.h"

#include <libelf.h>

typedef struct gs_debug_info gs_debug_info;
typedef GS_LIST(gs_symbol) gs_symbol_list;

/* NULL where the file has none. `elf` may be NULL, and must outlive the result. */
gs_debug_info *gs_debug_info_open(Elf *elf);
/* Appends the functions at an instruction, the innermost inlined one first, or nothing. */
void gs_debug_info_find(gs_debug_info *info, uint64_t address, gs_symbol_list *symbols,
                        gs_arena *arena);
void gs_debug_info_close(gs_debug_info *info);

#endif
