/* Streams JSON to a file. A write error shows in ferror(stream).
 * Every value takes a key, which is NULL inside a list and at the top. */
#ifndef GS_REPORT_JSON_OUT_H
#define GS_REPORT_JSON_OUT_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

typedef enum {
    GS_JSON_INDENTED,
    GS_JSON_COMPACT,
    GS_JSON_IN_PAGE, /* compact, and with no `<` that could end a script element */
} gs_json_style;

typedef struct {
    struct yajl_gen_t *generator;
    bool indented;
} gs_json;

gs_json gs_json_open(FILE *stream, gs_json_style style);
void gs_json_close(gs_json *json);
/* For what follows. Returns whether it was on. */
bool gs_json_indent(gs_json *json, bool on);

void gs_json_begin(gs_json *json, const char *key);
void gs_json_end(gs_json *json);
void gs_json_begin_list(gs_json *json, const char *key);
void gs_json_end_list(gs_json *json);

void gs_json_null(gs_json *json, const char *key);
void gs_json_bool(gs_json *json, const char *key, bool value);
void gs_json_integer(gs_json *json, const char *key, int64_t value);
/* Six significant digits; null for what is not finite. */
void gs_json_real(gs_json *json, const char *key, double value);
/* Nanoseconds as an exact decimal number of microseconds. */
void gs_json_microseconds(gs_json *json, const char *key, int64_t ns);
/* NULL gives null. Bytes that are not UTF-8 become `?`. */
void gs_json_text(gs_json *json, const char *key, const char *text);

#endif
