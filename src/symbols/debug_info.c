#include "symbols/debug_info.h"

#include "symbols/function_names.h"
#include "symbols/ranges.h"

#include <dwarf.h>
#include <stdlib.h>

typedef GS_LIST(Dwarf_Die) entry_list;

typedef struct {
    Dwarf_Die entry;
    Dwarf_Die content; /* the same, or its counterpart in a .dwo file */
    entry_list functions;
    gs_address_ranges function_ranges;
    bool indexed;
} unit;

struct gs_debug_info {
    Dwarf *dwarf;
    GS_LIST(unit) units;
    gs_address_ranges unit_ranges;
};

/* Of copies of one inline function the linker keeps the first, so the first index must win. */
static uint64_t reversed(uint64_t index)
{
    return UINT64_MAX - index;
}

static bool add_ranges(gs_address_ranges *ranges, Dwarf_Die *entry, size_t index)
{
    size_t before = ranges->count;
    Dwarf_Addr base, start, end;
    for (ptrdiff_t at = 0; (at = dwarf_ranges(entry, at, &base, &start, &end)) > 0;)
        if (start > 0 && start < end) /* code that the linker dropped lies at 0 */
            GS_PUSH(*ranges, (gs_address_range){start, end, reversed(index)});
    return ranges->count > before;
}

gs_debug_info *gs_debug_info_open(Elf *elf)
{
    Dwarf *dwarf = elf ? dwarf_begin_elf(elf, DWARF_C_READ, NULL) : NULL;
    if (!dwarf)
        return NULL;
    gs_debug_info *info = gs_alloc(1, sizeof *info);
    info->dwarf = dwarf;
    /* Not dwarf_addrdie, which needs .debug_aranges: clang writes none. */
    Dwarf_Die entry;
    for (Dwarf_CU *at = NULL; dwarf_get_units(dwarf, at, &at, NULL, NULL, &entry, NULL) == 0;)
        if (add_ranges(&info->unit_ranges, &entry, info->units.count))
            GS_PUSH(info->units, (unit){.entry = entry});
    gs_address_ranges_sort(&info->unit_ranges);
    if (info->units.count > 0)
        return info;
    gs_debug_info_close(info);
    return NULL;
}

static int add_function(Dwarf_Die *function, void *argument)
{
    unit *owner = argument;
    if (add_ranges(&owner->function_ranges, function, owner->functions.count))
        GS_PUSH(owner->functions, *function);
    return DWARF_CB_OK;
}

/* dwarf_getscopes would walk the whole unit for each address, and misses functions that are
 * defined inside others, as lambdas are. */
static void index_functions(unit *owner)
{
    uint8_t type;
    if (dwarf_cu_info(owner->entry.cu, NULL, &type, NULL, &owner->content, NULL, NULL, NULL) != 0 ||
        type != DW_UT_skeleton || !owner->content.addr)
        owner->content = owner->entry;
    dwarf_getfuncs(&owner->content, add_function, owner, 0);
    gs_address_ranges_sort(&owner->function_ranges);
    owner->indexed = true;
}

static bool enter_block(Dwarf_Die *scope, uint64_t address)
{
    for (int end = dwarf_child(scope, scope); !end; end = dwarf_siblingof(scope, scope))
        if (dwarf_haspc(scope, address) > 0)
            return true;
    return false;
}

/* The function at the address, then those inlined into it, outermost first. */
static entry_list find_functions(unit *owner, uint64_t address)
{
    entry_list chain = {0};
    if (!owner->indexed)
        index_functions(owner);
    const gs_address_range *found = gs_address_ranges_find(&owner->function_ranges, address);
    if (!found)
        return chain;
    Dwarf_Die scope = owner->functions.at[reversed(found->item)];
    GS_PUSH(chain, scope);
    while (enter_block(&scope, address))
        if (dwarf_tag(&scope) == DW_TAG_inlined_subroutine)
            GS_PUSH(chain, scope);
    return chain;
}

static const char *full_path(gs_arena *arena, unit *owner, const char *file)
{
    Dwarf_Attribute attribute;
    const char *folder = dwarf_formstring(dwarf_attr(&owner->entry, DW_AT_comp_dir, &attribute));
    if (!file)
        return "";
    if (*file == '/' || !folder || *folder != '/')
        return gs_arena_copy(arena, file);
    return gs_arena_print(arena, "%s/%s", folder, file);
}

static gs_symbol place_of_instruction(gs_arena *arena, unit *owner, uint64_t address)
{
    Dwarf_Line *row = dwarf_getsrc_die(&owner->entry, address);
    int line = 0;
    if (!row || dwarf_lineno(row, &line) != 0)
        return (gs_symbol){"", "", 0};
    return (gs_symbol){"", full_path(arena, owner, dwarf_linesrc(row, NULL, NULL)), (uint32_t)line};
}

/* Where an inlined function was called. */
static gs_symbol place_of_call(gs_arena *arena, unit *owner, Dwarf_Die *inlined)
{
    Dwarf_Attribute attribute;
    Dwarf_Word file, line;
    Dwarf_Files *files;
    if (dwarf_formudata(dwarf_attr(inlined, DW_AT_call_file, &attribute), &file) != 0 ||
        dwarf_formudata(dwarf_attr(inlined, DW_AT_call_line, &attribute), &line) != 0 ||
        dwarf_getsrcfiles(&owner->content, &files, NULL) != 0)
        return (gs_symbol){"", "", 0};
    return (gs_symbol){"", full_path(arena, owner, dwarf_filesrc(files, file, NULL, NULL)),
                       (uint32_t)line};
}

void gs_debug_info_find(gs_debug_info *info, uint64_t address, gs_symbol_list *symbols,
                        gs_arena *arena)
{
    const gs_address_range *found = gs_address_ranges_find(&info->unit_ranges, address);
    if (!found)
        return;
    unit *owner = &info->units.at[reversed(found->item)];
    entry_list chain = find_functions(owner, address);
    gs_symbol symbol = place_of_instruction(arena, owner, address);
    if (chain.count == 0 && *symbol.file)
        GS_PUSH(*symbols, symbol);
    for (size_t i = chain.count; i-- > 0;) {
        symbol.function = gs_function_name_of_entry(arena, &chain.at[i]);
        GS_PUSH(*symbols, symbol);
        symbol = place_of_call(arena, owner, &chain.at[i]);
    }
    free(chain.at);
}

void gs_debug_info_close(gs_debug_info *info)
{
    if (!info)
        return;
    GS_EACH(each, info->units) {
        free(each->functions.at);
        free(each->function_ranges.at);
    }
    free(info->units.at);
    free(info->unit_ranges.at);
    dwarf_end(info->dwarf);
    free(info);
}
