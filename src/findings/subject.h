/* What is judged at one time: a loop, or a stretch that has none. */
#ifndef GS_FINDINGS_SUBJECT_H
#define GS_FINDINGS_SUBJECT_H

#include "model/model.h"

typedef struct {
    const gs_model *model;
    const gs_loop *loop; /* or NULL */
    gs_span span;        /* a loop's steady part */
    bool headline;       /* the main loop, or the whole window where there is none */
    bool beside;         /* a loop on another thread, in a better one's phase */
} gs_subject;

static inline int64_t gs_subject_iterations(const gs_subject *subject)
{
    return subject->loop ? gs_loop_steady_count(subject->loop) : 1;
}

static inline int64_t gs_subject_length(const gs_subject *subject)
{
    return subject->span.end - subject->span.start;
}

#endif
