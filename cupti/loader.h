/* The executable and the libraries that code lies in. This is the recorder's one way to the dynamic
 * loader's list, and is safe while other threads are in dlopen and dlclose. */
#ifndef GS_CUPTI_LOADER_H
#define GS_CUPTI_LOADER_H

#include <link.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define GS_BUILD_ID_LIMIT 40
#define GS_BIAS_UNKNOWN UINTPTR_MAX
#define GS_LOADER_RUNNING UINT32_MAX

/* A library that is loaded again is the same module. All but `bias` is constant. */
typedef struct {
    uint32_t number;        /* from 1 */
    _Atomic uintptr_t bias; /* unknown from any dlclose until the module is next visited */
    const char *name;       /* as it was loaded; empty for the executable */
    char build_id[2 * GS_BUILD_ID_LIMIT + 1];
    bool is_tracer; /* the recorder, CUPTI, the driver or a sanitizer */
} gs_module;

/* It must neither allocate nor wait: every dlopen, dlclose and fork waits for it. */
typedef void gs_module_visitor(const gs_module *module, const struct dl_phdr_info *object,
                               void *data);

typedef enum {
    GS_LOADER_ABSENT,
    GS_LOADER_VISITED,
    GS_LOADER_EARLY, /* the module may be half loaded: ask again after gs_loader_settle */
} gs_loader_answer;

/* Calls `visit` for the module that holds `address`, which stays mapped meanwhile. For code that
 * the calling thread is inside now, `unloads` is GS_LOADER_RUNNING. Else the address may be
 * anything, and is absent unless gs_loader_unloads is still `unloads`. */
gs_loader_answer gs_loader_visit(uintptr_t address, unsigned unloads, gs_module_visitor *visit,
                                 void *data);
/* Waits for any dlopen in progress, which may take for ever. Until the next dlclose, no module that
 * was listed before is early. */
void gs_loader_settle(void);
/* A number that changes when a dlclose is noticed. Safe in a signal handler. */
unsigned gs_loader_unloads(void);
/* Notices any dlclose, unless another thread is busy here. */
void gs_loader_watch(void);
/* Takes a number that a visit has given. */
const gs_module *gs_loader_module(uint32_t number);

#endif
