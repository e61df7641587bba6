/* Every number at which a decision of the analysis turns, with its reason.
 *
 * Shares and counts come from the short scale at the top wherever one of them will do. A time here
 * is a property of CUDA, the GPU or the operating system, never of a program: whether something is
 * long in a program is always judged against that program's own times. */
#ifndef GS_MODEL_THRESHOLDS_H
#define GS_MODEL_THRESHOLDS_H

#include "util/numbers.h"

#include <stdbool.h>

// clang-format off

/* Shares */
#define GS_NEARLY_ALL 0.9   /* the rest are strays, as an interrupt or a cut trace leaves */
#define GS_USUALLY    0.75  /* a rule that has exceptions: three to one */
#define GS_MOST       0.5   /* more than all else together */
#define GS_MUCH       0.25  /* too much to leave out of a summary */
#define GS_NOTABLE    0.1   /* a user would act on it; two figures this close are a tie */
#define GS_SLIGHT     0.05  /* the least that stands clear of the noise */
#define GS_NOISE      0.02  /* by which two runs of one program differ on a quiet machine */
#define GS_NEGLIGIBLE 0.005 /* rounds to 0% */

/* Counts and factors */
#define GS_SEVERAL 3  /* the fewest that make a pattern; as a factor, plainly more */
#define GS_MANY    10 /* enough to rule out chance; as a factor, another order of magnitude */

/* Ranks that wait for each other */

// clang-format on

/* Whether `part` is more than that share of `whole`. */
static inline bool gs_exceeds(int64_t part, double share, int64_t whole)
{
    return (double)part > share * (double)whole;
}

/* Whether it is that share or more. */
static inline bool gs_reaches(int64_t part, double share, int64_t whole)
{
    return (double)part >= share * (double)whole;
}

#endif
