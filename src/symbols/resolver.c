#include "symbols/resolver.h"

#include "symbols/debug_info.h"
#include "symbols/function_names.h"
#include "symbols/object.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    gs_object program, debug;
    gs_debug_info *info;
    gs_map answer_of_address;
} open_module;

struct gs_resolver {
    pthread_mutex_t lock; /* over everything: libdw is not safe to share */
    GS_LIST(open_module) modules;
    gs_map module_of_key;
    GS_LIST(gs_resolution) answers;
    gs_arena arena;
};

gs_resolver *gs_resolver_new(void)
{
    gs_resolver *resolver = gs_alloc(1, sizeof *resolver);
    pthread_mutex_init(&resolver->lock, NULL);
    return resolver;
}

void gs_resolver_free(gs_resolver *resolver)
{
    if (!resolver)
        return;
    GS_EACH(module, resolver->modules) {
        gs_debug_info_close(module->info);
        gs_object_close(&module->debug);
        gs_object_close(&module->program);
        gs_map_free(&module->answer_of_address);
    }
    free(resolver->modules.at);
    free(resolver->answers.at);
    gs_map_free(&resolver->module_of_key);
    gs_arena_free(&resolver->arena);
    pthread_mutex_destroy(&resolver->lock);
    free(resolver);
}

static open_module load_module(const gs_module_row *row)
{
    open_module module = {0};
    if (!gs_object_open(&module.program, row->path))
        return module;
    if (strcmp(module.program.build_id, row->build_id) != 0) {
        gs_object_close(&module.program);
        return module;
    }
    module.info = gs_debug_info_open(module.program.elf);
    /* A debug link is relative to the file itself, not to a symbolic link to it. */
    char *path = module.info ? NULL : realpath(row->path, NULL);
    if (path && gs_object_open_debug(&module.debug, &module.program, path))
        module.info = gs_debug_info_open(module.debug.elf);
    free(path);
    return module;
}

static open_module *find_module(gs_resolver *resolver, const gs_module_row *row)
{
    uint64_t key = gs_hash_text(gs_hash_text(0, row->path), row->build_id);
    uint32_t index = gs_map_number(&resolver->module_of_key, key);
    if (index == resolver->modules.count)
        GS_PUSH(resolver->modules, load_module(row));
    return &resolver->modules.at[index];
}

static const char *name_from_table(open_module *module, uint64_t address, gs_arena *arena)
{
    const char *symbol = gs_object_function(&module->debug, address);
    if (!symbol)
        symbol = gs_object_function(&module->program, address);
    return symbol ? gs_function_name_of_symbol(arena, symbol) : NULL;
}

static gs_resolution look_up(open_module *module, uint64_t address, gs_arena *arena)
{
    gs_symbol_list found = {0};
    if (module->info)
        gs_debug_info_find(module->info, address, &found, arena);
    if (found.count == 0 || !*found.at[found.count - 1].function) {
        const char *name = name_from_table(module, address, arena);
        if (name && found.count == 0)
            GS_PUSH(found, (gs_symbol){name, "", 0});
        else if (name)
            found.at[found.count - 1].function = name;
    }
    gs_symbol *symbols = gs_arena_alloc(arena, found.count * sizeof *symbols);
    for (size_t i = 0; i < found.count; i++)
        symbols[i] = found.at[i];
    free(found.at);
    return (gs_resolution){module->program.elf != NULL, symbols, (uint32_t)found.count};
}

gs_resolution gs_resolver_find(gs_resolver *resolver, const gs_module_row *module,
                               uint64_t return_address)
{
    pthread_mutex_lock(&resolver->lock);
    open_module *opened = find_module(resolver, module);
    uint32_t index = gs_map_get(&opened->answer_of_address, return_address);
    if (index == GS_NONE) {
        index = (uint32_t)resolver->answers.count;
        /* The instruction after a call may belong to the next line, or the next function. */
        GS_PUSH(resolver->answers, look_up(opened, return_address - 1, &resolver->arena));
        gs_map_set(&opened->answer_of_address, return_address, index);
    }
    gs_resolution answer = resolver->answers.at[index];
    pthread_mutex_unlock(&resolver->lock);
    return answer;
}
