#include "symbols/function_names.h"

#include "util/demangle.h"

#include <dwarf.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

/* Bounds the references that are followed, since a damaged file can hold a cycle. */
enum {
    MOST_STEPS = 32
};

const char *gs_function_name_of_symbol(gs_arena *arena, const char *symbol)
{
    const char *plain = gs_arena_print(arena, "%.*s", (int)strcspn(symbol, ".@"), symbol);
    char *demangled = gs_demangle(plain);
    const char *name = demangled ? gs_arena_copy(arena, demangled) : plain;
    free(demangled);
    return name;
}

static const char *linkage_name(Dwarf_Die *function)
{
    Dwarf_Attribute attribute;
    if (dwarf_attr_integrate(function, DW_AT_linkage_name, &attribute) ||
        dwarf_attr_integrate(function, DW_AT_MIPS_linkage_name, &attribute))
        return dwarf_formstring(&attribute);
    return NULL;
}

/* The entry that lies inside the function's namespace or class. */
static Dwarf_Die declaration_of(Dwarf_Die entry)
{
    Dwarf_Attribute attribute;
    for (int step = 0; step < MOST_STEPS; step++) {
        Dwarf_Die target;
        if (!dwarf_attr(&entry, DW_AT_abstract_origin, &attribute) &&
            !dwarf_attr(&entry, DW_AT_specification, &attribute))
            break;
        if (!dwarf_formref_die(&attribute, &target))
            break;
        entry = target;
    }
    return entry;
}

/* Entries lie in the file in the order of a walk, so the child that holds `target` is the last
 * that does not come after it. Returns false once `scope` is the target's parent. */
static bool descend(Dwarf_Die *scope, Dwarf_Off target)
{
    Dwarf_Die next;
    if (dwarf_child(scope, scope) != 0)
        return false;
    while (dwarf_siblingof(scope, &next) == 0 && dwarf_dieoffset(&next) <= target)
        *scope = next;
    return dwarf_dieoffset(scope) < target;
}

/* As the demangler would write the scope, with its "::". */
static const char *scope_prefix(gs_arena *arena, Dwarf_Die *scope)
{
    const char *name = dwarf_diename(scope);
    switch (dwarf_tag(scope)) {
    case DW_TAG_lexical_block:
        return "";
    case DW_TAG_subprogram:
        return gs_arena_print(arena, "%s()::", name ? name : "");
    case DW_TAG_namespace:
        return gs_arena_print(arena, "%s::", name ? name : "(anonymous namespace)");
    default:
        return gs_arena_print(arena, "%s::", name ? name : "{lambda()#1}");
    }
}

const char *gs_function_name_of_entry(gs_arena *arena, Dwarf_Die *function)
{
    const char *mangled = linkage_name(function), *name = dwarf_diename(function), *prefix = "";
    if (mangled)
        return gs_function_name_of_symbol(arena, mangled);
    if (!name)
        return "";
    /* GCC gives no linkage name to static functions, lambdas and templates made from them. */
    Dwarf_Die declaration = declaration_of(*function), scope;
    if (dwarf_diecu(&declaration, &scope, NULL, NULL))
        for (int step = 0; step < MOST_STEPS && descend(&scope, dwarf_dieoffset(&declaration));
             step++)
            prefix = gs_arena_print(arena, "%s%s", prefix, scope_prefix(arena, &scope));
    return gs_arena_print(arena, "%s%s", prefix, name);
}
