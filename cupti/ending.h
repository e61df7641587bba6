/* Closes the trace however the process ends, and lets it end as it would have. */
#ifndef GS_CUPTI_ENDING_H
#define GS_CUPTI_ENDING_H

#include "cupti/entry.h"

/* Registers for exit. */
void gs_ending_start(void);
/* All as gs_entries describes them. */
void gs_ending_save(void);
void gs_ending_finish(void);
gs_last_words gs_ending_last_words;

#endif
