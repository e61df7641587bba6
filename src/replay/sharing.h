/* How operations share a device's SMs and copy engines.
 *
 * An operation is admitted while its engine has room, and those that run together share its speed
 * once their loads add up to more than 1. */
#ifndef GS_REPLAY_SHARING_H
#define GS_REPLAY_SHARING_H

#include "replay/dag.h"

typedef struct {
    double room;   /* its blocks over those that the GPU can hold, at most 1 */
    double load;   /* the share of the GPU's speed that it is likely to use */
    double spread; /* the share of SMs that get a block: the most that it can use */
} gs_demand;

/* All 0 where the trace lacks the device's limits or the kernel's size. */
gs_demand gs_kernel_demand(const gs_device_row *device, const gs_shape_row *shape);

/* Whether the kernel alone takes nearly all of the GPU's speed. */
bool gs_kernel_saturates(const gs_device_row *device, const gs_shape_row *shape);

/* Gives each task its engine, room and load, and its work: its recorded duration less what sharing
 * the engine added to it. */
void gs_dag_share_engines(gs_dag *dag);

#endif
