/* The look-up that resolving in memory and storing in a file share. */
#ifndef GS_SYMBOLS_RESOLVER_H
#define GS_SYMBOLS_RESOLVER_H

#include "symbols/symbols.h"

/* The meta key of a trace whose symbols have been stored. */
#define GS_META_RESOLVED "resolved"

typedef struct {
    bool module_found;        /* the file is there, with the recorded build id */
    const gs_symbol *symbols; /* innermost first; they live as long as the resolver */
    uint32_t count;
} gs_resolution;

gs_resolution gs_resolver_find(gs_resolver *resolver, const gs_module_row *module,
                               uint64_t return_address);

#endif
