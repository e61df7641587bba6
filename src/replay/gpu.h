/* The GPU of a replay: streams, hardware queues and engines. */
#ifndef GS_REPLAY_GPU_H
#define GS_REPLAY_GPU_H

#include "replay/machine.h"

void gs_gpu_start(gs_machine *machine);
void gs_gpu_stop(gs_machine *machine);
void gs_gpu_handle(gs_machine *machine, int64_t now, gs_event_kind kind, uint32_t index);
/* Puts a task in its stream, at `now`; it cannot start before `earliest`. */
void gs_gpu_submit(gs_machine *machine, uint32_t index, int64_t now, int64_t earliest);
/* Makes a node wait for a task, or for all that new work in a lane or on a device would follow. */
void gs_node_follow_task(gs_machine *machine, uint32_t node, uint32_t task);
void gs_node_follow_lanes(gs_machine *machine, uint32_t node, gs_await scope, uint32_t target,
                          int64_t now);
/* Removes one of the things that it waits for. */
void gs_node_unblock(gs_machine *machine, uint32_t node);

#endif
