/* Recognises a native stack without unwinding it. A trail lists the places on the thread's stack
 * that held the return addresses; while they all hold the same again, it is the same stack. */
#ifndef GS_CUPTI_TRAIL_H
#define GS_CUPTI_TRAIL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    GS_TRAIL_LENGTH = 128
};

typedef struct {
    const uintptr_t *base; /* NULL in an empty trail */
    uint32_t depth, count; /* of frames, and of marks */
    struct {
        uintptr_t place, value; /* `place` counts words from `base` */
    } marks[GS_TRAIL_LENGTH];
} gs_trail;

/* `addresses` are the return addresses, innermost first, of the frames from `base` up to at most
 * `top`. The trail is left empty if they are too many or are not all found. */
void gs_trail_learn(gs_trail *trail, const uintptr_t *base, const uintptr_t *top,
                    void *const *addresses, size_t count);
/* Drops the marks that do not hold now. Only for a time when the stack is known to be the trail's:
 * they were stale copies then. */
void gs_trail_prune(gs_trail *trail);
bool gs_trail_matches(const gs_trail *trail, const uintptr_t *base);

#endif
