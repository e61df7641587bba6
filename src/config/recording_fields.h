/* The parts of gs_recording_load, for the launcher, which puts its command line on top. */
#ifndef GS_CONFIG_RECORDING_FIELDS_H
#define GS_CONFIG_RECORDING_FIELDS_H

#include "config/fields.h"
#include "config/recording.h"

typedef struct {
    char text[40];
} gs_variable_name;

extern const gs_field gs_recording_fields[];

/* GAPSCOPE_GRAPH_NODES for graph_nodes. */
gs_variable_name gs_recording_variable(const gs_field *field);
/* The defaults, then the document's `record:` section. */
int gs_recording_read(gs_recording *recording, gs_document *document, gs_error *error);

#endif
