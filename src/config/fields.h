/* Tables that map the keys of a YAML mapping to the members of a struct. Safe inside a traced
 * program. */
#ifndef GS_CONFIG_FIELDS_H
#define GS_CONFIG_FIELDS_H

#include "config/document.h"

#include <stddef.h>

typedef enum {
    GS_FIELD_SWITCH, /* bool */
    GS_FIELD_TIME,   /* int64_t */
    GS_FIELD_SIZE,   /* int64_t */
    GS_FIELD_COUNT,  /* int64_t */
    GS_FIELD_NUMBER, /* double */
    GS_FIELD_SHARE,  /* double */
    GS_FIELD_TEXT,   /* char[] */
    GS_FIELD_PATH,   /* char[]: in a file, relative to that file's folder */
    GS_FIELD_LOOP,   /* char[]: nvtx:NAME, kernel:NAME or site:FILE:LINE */
    GS_FIELD_CPUS,   /* char[]: 0,4-7 */
    GS_FIELD_NODE,   /* const yaml_node_t *, for the caller to read */
} gs_field_type;

/* A table of these ends with {0}, and has at most 64. */
typedef struct {
    const char *key;
    gs_field_type type;
    size_t offset, size;
    int above; /* if not 0, what a count or number must exceed */
} gs_field;

#define GS_FIELD(owner, member, kind)                                                              \
    {                                                                                              \
        .key = #member, .type = GS_FIELD_##kind, .offset = offsetof(owner, member),                \
        .size = sizeof(__typeof__(((owner *)0)->member))                                           \
    }

/* The file's top level. A section that is absent is NULL. */
typedef struct {
    const yaml_node_t *record, *report, *thresholds, *library_frames, *suppress, *budgets;
} gs_sections;

typedef struct {
    char text[40];
} gs_variable_name;

/* NULL for an unknown key. '-' and '_' are the same. */
const gs_field *gs_field_find(const gs_field *fields, const char *key);
/* `what` names the source of the text in a message: a key, a variable or an option. */
int gs_field_set(const gs_field *field, void *owner, const char *what, const char *text,
                 gs_error *error);
/* GAPSCOPE_GRAPH_NODES for graph_nodes. */
gs_variable_name gs_field_variable(const gs_field *field);
/* Does nothing if that variable is unset or empty. */
int gs_field_set_from_variable(const gs_field *field, void *owner, gs_error *error);
/* Sets the members that `mapping` names. It may be NULL or blank. */
int gs_fields_read(gs_document *document, const yaml_node_t *mapping, const gs_field *fields,
                   void *owner, gs_error *error);
int gs_sections_read(gs_document *document, gs_sections *sections, gs_error *error);

#endif
