/* How a gs_analysis maps to JSON, described once for the writer and the reader. */
#ifndef GS_REPORT_JSON_FIELDS_H
#define GS_REPORT_JSON_FIELDS_H

#include "analysis/result.h"

typedef enum {
    GS_KEY_INTEGER,  /* an int64_t that is a time or a count: within GS_TIME_LIMIT */
    GS_KEY_OPTIONAL, /* the same, with null for the value `none` */
    GS_KEY_WIDE,     /* any int64_t */
    GS_KEY_REAL,
    GS_KEY_BOOL,
    GS_KEY_TEXT,
    GS_KEY_REQUIRED_TEXT,
    GS_KEY_ENUM,   /* a C enumeration, as its label */
    GS_KEY_CAUSES, /* an int64_t for each gs_idle_cause, as an object */
    GS_KEY_OBJECT,
    GS_KEY_LIST, /* a GS_LIST */
} gs_key_type;

typedef struct gs_record gs_record;

typedef struct {
    const char *key;
    gs_key_type type;
    size_t offset;
    const gs_record *record;             /* of an object, or of a list's items */
    const char *(*label)(int64_t value); /* NULL past the last */
    int64_t none;
} gs_key;

/* A struct. One with a single field that has no key stands for a plain value in a list. */
struct gs_record {
    const gs_key *fields;
    size_t count;
    size_t size;
    bool (*exists)(const void *object); /* where this is false, the object is null */
    void (*found)(void *object);        /* lets the reader make `exists` true */
    bool one_line;                      /* a list of these is long, and only for programs */
};

/* The layout that all GS_LISTs share; copy it out of and into them with memcpy. */
typedef GS_LIST(char) gs_any_list;

extern const gs_record gs_analysis_record, gs_finding_record, gs_place_record, gs_speedup_record;

#endif
