#include "util/spelling.h"

#include <ctype.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

enum {
    LONGEST_WORD = 40
};

static bool alike(char a, char b)
{
    return tolower((unsigned char)a) == tolower((unsigned char)b) ||
           (strchr("-_ ", a) && strchr("-_ ", b));
}

static size_t least(size_t a, size_t b)
{
    return a < b ? a : b;
}

/* Insertions, deletions, replacements and swaps of neighbours count one each. */
static size_t edit_distance(const char *a, const char *b)
{
    size_t rows = strnlen(a, LONGEST_WORD), columns = strnlen(b, LONGEST_WORD);
    size_t cost[LONGEST_WORD + 1][LONGEST_WORD + 1] = {0};
    for (size_t i = 0; i <= LONGEST_WORD; i++)
        cost[i][0] = cost[0][i] = i;
    for (size_t i = 1; i <= rows; i++)
        for (size_t j = 1; j <= columns; j++) {
            cost[i][j] = least(least(cost[i - 1][j], cost[i][j - 1]) + 1,
                               cost[i - 1][j - 1] + !alike(a[i - 1], b[j - 1]));
            if (i > 1 && j > 1 && alike(a[i - 1], b[j - 2]) && alike(a[i - 2], b[j - 1]))
                cost[i][j] = least(cost[i][j], cost[i - 2][j - 2] + 1);
        }
    return cost[rows][columns];
}

void gs_spelling_offer(gs_spelling *spelling, const char *word)
{
    size_t used = strlen(spelling->choices);
    snprintf(spelling->choices + used, sizeof spelling->choices - used, "%s%s", used ? ", " : "",
             word);
    size_t distance = edit_distance(spelling->typed, word);
    if (strlen(spelling->typed) > 2 && strstr(word, spelling->typed))
        distance = least(distance, 2);
    if (distance <= strlen(word) / 3 + 1 && (!spelling->nearest || distance < spelling->distance)) {
        spelling->nearest = word;
        spelling->distance = distance;
    }
}

const char *gs_spelling_hint(gs_spelling *spelling)
{
    if (spelling->nearest)
        snprintf(spelling->hint, sizeof spelling->hint, "Did you mean '%s'?", spelling->nearest);
    else
        snprintf(spelling->hint, sizeof spelling->hint, "The choices are %s.", spelling->choices);
    return spelling->hint;
}
