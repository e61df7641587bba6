/* Compares facts with the last of their kind, and stores what that shows. For the collector. */
#ifndef GS_CUPTI_FACTS_CHANGES_H
#define GS_CUPTI_FACTS_CHANGES_H

#include "cupti/facts/arguments.h"
#include "trace/rows.h"

void gs_changes_take_arguments(const gs_argument_event *launch);
/* One that only repeats itself is left out. */
void gs_changes_take_setting(const gs_setting_row *setting);

#endif
