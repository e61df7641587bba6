/* Recognises a native stack without unwinding it. A trail lists the words of the thread's stack
 * that a walk depended on. While they all hold the same again, a walk would find the same stack. */
#ifndef GS_CUPTI_TRAIL_H
#define GS_CUPTI_TRAIL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    GS_TRAIL_LENGTH = 256
};

/* A trail in the making. */
typedef struct {
    const uintptr_t *base, *top;
    uint32_t count;
    bool is_spoilt; /* by a word that a trail cannot hold */
    uint16_t places[GS_TRAIL_LENGTH];
} gs_marks;

typedef struct {
    uint64_t key;    /* of the stack */
    uint64_t digest; /* of the words */
    uint32_t count;
    uint16_t places[]; /* in words from the base */
} gs_trail;

void gs_marks_add(gs_marks *marks, uintptr_t address);
/* The room that their trail takes, in units of uint64_t. */
size_t gs_marks_room(const gs_marks *marks);
/* While the words still hold what the walk saw. */
void gs_trail_make(gs_trail *trail, const gs_marks *marks, uint64_t key);
/* `base` must be that of the marks. */
bool gs_trail_matches(const gs_trail *trail, const uintptr_t *base);

#endif
