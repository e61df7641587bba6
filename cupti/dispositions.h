/* The shim's signal handlers, and the replacements of sigaction and its kin that hide them. */
#ifndef GS_CUPTI_DISPOSITIONS_H
#define GS_CUPTI_DISPOSITIONS_H

#include "cupti/entry.h"

/* From now on `last_words` is called before the process dies of a signal. */
void gs_dispositions_watch(gs_last_words *last_words);
/* Both as gs_shim describes them. */
bool gs_dispositions_stand_in(int number, const struct sigaction *ours);
void gs_dispositions_die_of(int number);

#endif
