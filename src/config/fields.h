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
    GS_FIELD_LOOP,   /* char[]: nvtx:NAME, kernel:NAME or site:FILE:LINE */
    GS_FIELD_CPUS,   /* char[]: 0,4-7 */
    GS_FIELD_NODE,   /* const yaml_node_t *, for the caller to read */
} gs_field_type;

/* A table of these ends with {0}, and has at most 64. */
typedef struct {
    const char *key;
    gs_field_type type;
    size_t offset, size;
} gs_field;

#define GS_FIELD(owner, member, kind)                                                              \
    {                                                                                              \
        .key = #member, .type = GS_FIELD_##kind, .offset = offsetof(owner, member),                \
        .size = sizeof(__typeof__(((owner *)0)->member))                                           \
    }

/* The file's top level. A section that is absent is NULL. */
typedef struct {
    const yaml_node_t *record, *report, *thresholds, *library_frames, *suppress, *budgets,
        *baseline;
} gs_sections;

/* NULL for an unknown key. '-' and '_' are the same. */
const gs_field *gs_field_find(const gs_field *fields, const char *key);
/* `what` names the source of the text in a message: a key, a variable or an option. */
int gs_field_set(const gs_field *field, void *owner, const char *what, const char *text,
                 gs_error *error);
/* Sets the members that `mapping` names. It may be NULL or blank. */
int gs_fields_read(gs_document *document, const yaml_node_t *mapping, const gs_field *fields,
                   void *owner, gs_error *error);
int gs_sections_read(gs_document *document, gs_sections *sections, gs_error *error);

#endif
