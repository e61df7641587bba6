/* The rows of the meta table: what was recorded, where and how. */
#ifndef GS_CUPTI_METADATA_H
#define GS_CUPTI_METADATA_H

#include "config/recording.h"
#include "trace/rows.h"

void gs_metadata_add(gs_sink *sink, const char *key, const char *value);
void gs_metadata_add_number(gs_sink *sink, const char *key, int64_t value);
void gs_metadata_add_process(gs_sink *sink, const gs_recording *options, int64_t start);

/* These two read files, so they are for the writer thread. */
void gs_metadata_add_machine(gs_sink *sink);
/* What `gapscope calibrate` measured with that GPU, if it did. */
void gs_metadata_add_costs(gs_sink *sink, const char *gpu);

#endif
