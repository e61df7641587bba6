/* Which threads work for another that waits for them, where no stack says so. */
#ifndef GS_BREAKDOWN_PATRONS_H
#define GS_BREAKDOWN_PATRONS_H

#include "model/model.h"

/* For each thread, the one that it works for, or GS_NONE. The caller frees them. */
uint32_t *gs_patrons_find(const gs_model *model);

#endif
