/* The tables of a trace file, described once for the writer, the reader and the SQL definition. */
#ifndef GS_TRACE_SCHEMA_H
#define GS_TRACE_SCHEMA_H

#include "trace/rows.h"

#include <stdbool.h>
#include <stddef.h>

typedef enum {
    GS_COLUMN_INTEGER, /* an int64_t */
    GS_COLUMN_TEXT,    /* a const char * */
    GS_COLUMN_ENUM,    /* an int64_t in the struct, one of `labels` in the file */
} gs_column_type;

typedef struct {
    const char *name; /* that of the struct's member too */
    gs_column_type type;
    size_t offset;
    const char *const *labels;
    size_t label_count;
    int since; /* the format version that added it to its table, or 0; before that it is empty */
} gs_column;

typedef struct {
    const char *name;
    const gs_column *columns; /* in the order of the struct */
    size_t column_count;
    size_t key_count; /* the first so many columns are the primary key */
    size_t row_size;
    int since; /* the format version that added it */
} gs_table_schema;

/* Room for a row of any table. */
#define GS_MAX_ROW_SIZE sizeof(gs_shape_row)

const gs_table_schema *gs_schema_table(gs_table table);
bool gs_schema_has_text(const gs_table_schema *table);
/* NULL for a value outside the enumeration. */
const char *gs_column_label(const gs_column *column, int64_t value);
/* -1 for NULL or an unknown label. */
int64_t gs_column_value(const gs_column *column, const char *label);

/* CREATE VIEW statements, ended by NULL. Views serve people; the reader uses the tables. */
extern const char *const gs_schema_views[];

#endif
