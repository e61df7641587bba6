/* Closes the trace however the process ends, and lets it end as it would have. */
#ifndef GS_CUPTI_ENDING_H
#define GS_CUPTI_ENDING_H

/* Registers for exit, and for the fatal signals that the program has left to their default. */
void gs_ending_start(void);
/* Both as gs_entries describes them. */
void gs_ending_save(void);
void gs_ending_finish(void);

#endif
