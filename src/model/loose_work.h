/* The time in which a program works with the GPU outside its loops. */
#ifndef GS_MODEL_LOOSE_WORK_H
#define GS_MODEL_LOOSE_WORK_H

#include "model/model.h"

typedef struct {
    gs_spans spans; /* merged */
    int64_t calls;  /* that issue work */
} gs_loose_work;

/* Within the window: its operations, and the time that launching them takes. Host code
 * further from a launch than that is start-up and tear-down. `loops` are merged spans. */
gs_loose_work gs_loose_work_find(const gs_model *model, const gs_spans *loops);

#endif
