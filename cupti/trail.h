/* Recognises a native stack without unwinding it. A trail lists the places on the thread's stack
 * that held the return addresses; while they all hold the same again, it is the same stack. */
#ifndef GS_CUPTI_TRAIL_H
#define GS_CUPTI_TRAIL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    GS_TRAIL_LENGTH = 72
};

typedef struct {
    const uintptr_t *base; /* NULL in an empty trail */
    uint32_t count;
    struct {
        uintptr_t place, value; /* `place` counts words from `base` */
    } marks[GS_TRAIL_LENGTH];
} gs_trail;

/* `addresses` are the return addresses, innermost first, of the frames from `base` up to at most
 * `top`. The trail is left empty if they are too many or are not all found. */
void gs_trail_learn(gs_trail *trail, const uintptr_t *base, const uintptr_t *top,
                    void *const *addresses, size_t count);
bool gs_trail_matches(const gs_trail *trail, const uintptr_t *base);

#endif
