/* One level of repetition in a stretch of a sequence.
 *
 * Marks are entries that recur once in each iteration. They divide the stretch into segments: 0
 * lies before the first mark, and segment i starts at mark i - 1. Tokens that most segments have
 * are the level's members. A token that only some have is an occasional event, or marks a loop
 * around it.
 */
#ifndef GS_MODEL_LOOPS_LEVEL_H
#define GS_MODEL_LOOPS_LEVEL_H

#include "model/loops/sequence.h"
#include "model/thresholds.h"

/* How a token is spread over the segments. */
typedef struct {
    uint32_t segments, first, last; /* those that have it */
    uint32_t total, most;           /* occurrences: in all, and in any one whole segment */
    uint32_t repeats;               /* segments that have as many as the one before them */
    uint32_t waits;                 /* occurrences that waited for the GPU */
    uint32_t after_wait;            /* segments in which it comes right after a wait */
    uint32_t now, before;           /* counters for the survey */
    double gap_squares;             /* of the distances between its segments */
} gs_spread;

typedef struct {
    const gs_sequence *sequence;
    gs_stretch stretch;
    gs_indexes marks;
    gs_spread *spread; /* for each token */
    uint32_t members;
    bool closed; /* most iterations wait for the GPU */
} gs_level;

/* The work that is most widely spread over the stretch, or GS_NONE where none recurs. */
uint32_t gs_level_base_token(const gs_sequence *sequence, gs_stretch stretch);
/* Marks each occurrence of a token. */
gs_level gs_level_of_token(const gs_sequence *sequence, gs_stretch stretch, uint32_t token);
/* Takes the marks over. */
gs_level gs_level_of_marks(const gs_level *inner, gs_indexes marks);
/* The token that marks the closest loop around this one, with at least `passes`; or GS_NONE. */
uint32_t gs_level_outer_token(const gs_level *level, uint32_t passes);
/* For each token, whether it is a member, a branch that iterations take by chance, or another
 * kernel that a library chose for a member's line in iterations that wait. The caller frees it. */
bool *gs_level_body(const gs_level *level, uint32_t passes);

gs_level gs_level_outer(const gs_level *inner, uint32_t token);
void gs_level_free(gs_level *level);

static inline const gs_spread *gs_level_spread(const gs_level *level, uint32_t entry)
{
    return &level->spread[level->sequence->entries.at[entry].token];
}

static inline bool gs_level_has_member(const gs_level *level, const gs_spread *spread)
{
    return spread->segments >= 2 &&
           gs_exceeds(spread->segments, GS_BODY_SHARE, (int64_t)level->marks.count);
}

static inline bool gs_level_is_member(const gs_level *level, uint32_t entry)
{
    return gs_level_has_member(level, gs_level_spread(level, entry));
}

static inline bool gs_level_each_worker_loops(const gs_level *level)
{
    return level->marks.count / level->sequence->threads >=
           gs_sequence_least_iterations(level->sequence);
}

#endif
