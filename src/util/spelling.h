/* The valid word that a mistyped one most resembles. Safe inside a traced program. */
#ifndef GS_UTIL_SPELLING_H
#define GS_UTIL_SPELLING_H

#include <stddef.h>

/* Start with only `typed` set, then offer each valid word. */
typedef struct {
    const char *typed;
    const char *nearest;
    size_t distance;
    char choices[400];
    char hint[440];
} gs_spelling;

void gs_spelling_offer(gs_spelling *spelling, const char *word);
/* A sentence: "Did you mean 'ring'?", or the list of choices where none is near. */
const char *gs_spelling_hint(gs_spelling *spelling);

#endif
