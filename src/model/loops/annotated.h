/* Loops that the program's annotations point out. */
#ifndef GS_MODEL_LOOPS_ANNOTATED_H
#define GS_MODEL_LOOPS_ANNOTATED_H

#include "model/loops/measure.h"

/* Ranges that repeat on a thread and hold nearly all of its work. */
typedef struct {
    gs_loop loop;        /* measured; no iterations where there are none */
    bool called_steps;   /* their name says that they are steps */
    bool profiler_steps; /* PyTorch's, which say so however few they are */
} gs_annotated;

/* The best for each thread; the caller frees the loops and the array. */
gs_annotated *gs_loops_annotated(const gs_sequence *sequences, const gs_model *model);

/* The longest series of ranges with that name, measured; no iterations where there is none. */
gs_loop gs_loop_of_range(const gs_sequence *sequences, const gs_model *model, const char *name);

#endif
