/* Walks a native stack. Each address goes to the loader once; after that a walk takes no lock. It
 * reads only what it knows to be readable, so wrong unwind tables can only cut a stack short. */
#ifndef GS_CUPTI_UNWIND_H
#define GS_CUPTI_UNWIND_H

#include "cupti/trail.h"

/* A place in the code: a module's number, or 0, above the address as the module's file has it. */
#define GS_PLACE_MODULE(place) ((uint32_t)((place) >> 48))
#define GS_PLACE_ADDRESS(place) ((place) & ((UINT64_C(1) << 48) - 1))

typedef struct {
    uintptr_t pc, sp, fp, link; /* 0 where not known */
} gs_registers;

typedef struct {
    gs_registers registers;
    uintptr_t start, end; /* the part of the stack that may be read; empty if that is not known */
    /* NULL for the calling thread's own stack, of which `pc` is then a return address and the first
     * word holds `fp`. Else what that part held when `pc` was about to run. */
    const void *copy;
    unsigned unloads; /* gs_loader_unloads at the time of the copy */
} gs_walk_start;

typedef struct {
    uint32_t count;
    bool is_whole; /* it reached the thread's outermost frame */
    bool was_slow; /* it met an address for the first time */
    bool is_early; /* the walk of a copy would go further after gs_loader_settle */
} gs_walk;

/* Fills in places, innermost first, and `marks` unless that is NULL. Not for a signal handler.
 * A copy's walk ends before a return address that follows no call. If it needs a frame pointer that
 * is not known, it searches the copy, and ends there unless the evidence is clear. */
gs_walk gs_unwind(const gs_walk_start *from, uint64_t *places, uint32_t capacity, gs_marks *marks);

#endif
