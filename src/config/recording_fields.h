/* The parts of gs_recording_load, for the launcher, which puts its command line on top. */
#ifndef GS_CONFIG_RECORDING_FIELDS_H
#define GS_CONFIG_RECORDING_FIELDS_H

#include "config/fields.h"
#include "config/recording.h"

extern const gs_field gs_recording_fields[];

/* The defaults, then the document's `record:` section. */
int gs_recording_read(gs_recording *recording, gs_document *document, gs_error *error);

#endif
