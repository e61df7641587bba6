/* Whose code a stack frame is in. */
#ifndef GS_MODEL_SITES_OWNER_H
#define GS_MODEL_SITES_OWNER_H

#include "model/dialect.h"
#include "model/settings.h"
#include "trace/trace.h"

typedef enum {
    GS_OWNER_USER,
    GS_OWNER_SYSTEM,  /* CUDA, the C and C++ libraries, the interpreter, generated code */
    GS_OWNER_PACKAGE, /* an installed Python package that is no GPU framework */
    GS_OWNER_LIBRARY, /* worth naming as the way in which the user made the call */
} gs_owner_kind;

typedef struct {
    gs_owner_kind kind;
    gs_dialect dialect;
    bool entry; /* a public function of CUDA or one of its libraries: all that it calls is theirs */
    bool calls_module; /* the part of PyTorch that calls a module */
} gs_owner;

/* Remembers the answer for each distinct text. Start it zeroed, with `settings`. */
typedef struct {
    const gs_settings *settings;
    gs_map known;
} gs_owners;

/* `module` is a path; it and the symbol's text may be empty. */
gs_owner gs_owners_find(gs_owners *owners, gs_frame_kind kind, const gs_symbol *symbol,
                        const char *module);
void gs_owners_free(gs_owners *owners);

#endif
