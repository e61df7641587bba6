/* The JSON report, as docs/json.md describes it: written for scripts, and read back for merging. */
#ifndef GS_REPORT_JSON_JSON_H
#define GS_REPORT_JSON_JSON_H

#include "report/json/fields.h"
#include "report/json/out.h"

#define GS_JSON_VERSION 1

void gs_json_report(FILE *stream, const gs_analysis *analysis);

/* Opens the top object of a document, with its version and generator. */
void gs_json_begin_document(gs_json *json, const char *command);
/* Writes the struct that `record` describes. */
void gs_json_record(gs_json *json, const char *key, const gs_record *record, const void *object);

/* Whether the first bytes of a file are those of a report. */
bool gs_json_is_report(const char *head, size_t size);
/* Gives all of the analysis but its pictures, facts and phrase keys; unknown keys are passed over.
 * Fails with GS_BAD_TRACE, leaving nothing to free. */
int gs_json_read(gs_analysis *analysis, const char *path, gs_error *error);

#endif
