/* Finds out where a fatal signal struck, and whose code that is. */
#ifndef GS_CUPTI_POSTMORTEM_H
#define GS_CUPTI_POSTMORTEM_H

#include "cupti/entry.h"
#include "util/death.h"

/* Once, in the handler on the thread that was struck. The text is static. */
gs_death gs_postmortem(const gs_fault *fault);

#endif
