/* What `record` and `run` say of processes that died of a signal. */
#ifndef GS_LAUNCH_AUTOPSY_H
#define GS_LAUNCH_AUTOPSY_H

#include "launch/child.h"
#include "launch/folder.h"

/* Puts the child's signal into its trace where the recorder could not, as after SIGKILL. */
void gs_autopsy_store(const gs_folder *folder, const gs_child_end *end);
/* Names the signal and its place, for the child and for the processes that it started. */
void gs_autopsy_tell(const gs_folder *folder, const char *program, const gs_child_end *end);

#endif
