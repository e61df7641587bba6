/* C++ names as people read them. Each result is a value: use `gs_name_kernel(name).text` in place.
 * Any text is accepted, NULL too, and valid UTF-8 stays valid. */
#ifndef GS_UTIL_NAMES_H
#define GS_UTIL_NAMES_H

typedef struct {
    char text[96];
} gs_name;

/* Without return type, template arguments and parameters: `void ns::Grid<int>::step(int) const`
 * gives `ns::Grid::step`. Code in a lambda is named for the function around it. */
gs_name gs_name_function(const char *name);

/* At most 60 bytes, and without scopes. A template keeps the one argument that tells what it does,
 * if any: `elementwise_kernel<CUDAFunctor_add>`, but `blur` for `blur<float, 4>`. */
gs_name gs_name_kernel(const char *name);

#endif
