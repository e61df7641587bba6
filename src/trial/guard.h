/* Cleans up after work that starts processes and writes files, however that ends. */
#ifndef GS_TRIAL_GUARD_H
#define GS_TRIAL_GUARD_H

#include "util/error.h"

/* Returns what to exit with. */
typedef int gs_guarded_work(const char *folder, void *context);

/* Does the work in a child, which gets our signals and a private folder. Then it stops what is left
 * of the child's processes, removes the folder, and ends as the child did. */
int gs_guard(gs_guarded_work *work, void *context, gs_error *error);

#endif
