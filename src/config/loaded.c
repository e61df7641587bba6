#include "config/loaded.h"

#include <dlfcn.h>
#include <stddef.h>

typedef struct {
    void (*take)(const char *path, void *data);
    void *data;
} listener;

static struct link_map *first;

__attribute__((constructor)) static void find_first(void)
{
    dlinfo(dlopen(NULL, RTLD_LAZY), RTLD_DI_LINKMAP, &first);
}

const struct link_map *gs_loaded_first(void)
{
    return first;
}

static int list_names(struct dl_phdr_info *executable, size_t size, void *data)
{
    (void)executable, (void)size;
    const listener *to = data;
    for (const struct link_map *each = first; each; each = each->l_next)
        to->take(each->l_name, to->data);
    return 1;
}

void gs_loaded_names(void (*take)(const char *path, void *data), void *data)
{
    dl_iterate_phdr(list_names, &(listener){take, data});
}
