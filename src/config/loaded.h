/* The dynamic loader's list of modules, for what dl_iterate_phdr cannot do safely: it can crash on
 * a library that another thread is in the middle of opening. */
#ifndef GS_CONFIG_LOADED_H
#define GS_CONFIG_LOADED_H

#include <link.h>

/* The executable's entry. Follow the list only inside a callback of dl_iterate_phdr. */
const struct link_map *gs_loaded_first(void);
/* Calls `take` with the path of each module. It must neither allocate nor wait. */
void gs_loaded_names(void (*take)(const char *path, void *data), void *data);

#endif
