/* The kernels that matter, and the arithmetic of how each fills the GPU. */
#ifndef GS_FINDINGS_CAPACITY_H
#define GS_FINDINGS_CAPACITY_H

#include "findings/finding.h"
#include "util/tally.h"

/* The time of the kernels that start in `span`, by shape, largest first. Each entry's item is an
 * operation. */
gs_tally gs_kernels_tally(const gs_model *model, gs_span span);

/* A finding about that entry's kernel, at its launch, with the facts of gs_facts_capacity. */
gs_finding gs_kernel_finding(const char *rule, gs_arena *arena, const gs_model *model,
                             const gs_tally_entry *entry);

/* Adds blocks, threads, sms, per_sm, limiter, capacity, waves, occupancy and fit. */
void gs_facts_capacity(gs_facts *facts, gs_arena *arena, const gs_device_row *device,
                       const gs_shape_row *shape);
/* Names the operation as the finding's kernel, and adds those facts. */
void gs_finding_name_kernel(gs_finding *finding, gs_arena *arena, const gs_trace *trace,
                            const gs_op *op);

#endif
