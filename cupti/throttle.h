/* How often and how long a CPU quota has held the process back, from its cgroup's cpu.stat. */
#ifndef GS_CUPTI_THROTTLE_H
#define GS_CUPTI_THROTTLE_H

#include "trace/rows.h"

#include <limits.h>
#include <stdbool.h>

/* Finds the cpu.stat of the nearest cgroup that has a quota, in either version of cgroups.
 * `membership` is /proc/self/cgroup and `root` is /sys/fs/cgroup. */
bool gs_throttle_find(char path[PATH_MAX], const char *membership, const char *root);
/* Leaves the time as it is. False if the file is gone or its cgroup has never had a quota. */
bool gs_throttle_read(gs_throttle_row *row, const char *path);

#endif
