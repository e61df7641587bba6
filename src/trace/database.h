/* Reading an SQLite file that anyone may have made. */
#ifndef GS_TRACE_DATABASE_H
#define GS_TRACE_DATABASE_H

#include "util/error.h"

#include <sqlite3.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
    sqlite3 *handle;
    const char *path;
    gs_error *error; /* where failures go */
} gs_database;

/* Opens read-only with SQLite's defensive settings, on one snapshot of a file that may still be
 * growing. Works in a folder that cannot be written. Keeps `path` and `error`. */
int gs_database_open(gs_database *database, const char *path, gs_error *error);
void gs_database_close(gs_database *database);

/* The result of a query for one number. */
int64_t gs_database_number(gs_database *database, const char *sql, int64_t fallback);
/* True only for a plain table: a view or a computed column could run for ever. */
bool gs_database_has_table(gs_database *database, const char *table);
bool gs_database_has_column(gs_database *database, const char *table, const char *column);

/* Returns -1 to stop the scan, with the error filled in or held by a sink's owner. */
typedef int gs_row_visitor(void *context, sqlite3_stmt *row);

/* Visits each row of a table, with the values of `columns`, which commas separate. A missing table
 * has no rows and a missing column is NULL; "new|old" takes the first of its names that exists. */
int gs_database_scan(gs_database *database, const char *table, const char *columns,
                     gs_row_visitor *visit, void *context);

/* Empty for NULL. Valid until the visitor returns. */
const char *gs_row_text(sqlite3_stmt *row, int column);

static inline int64_t gs_row_number(sqlite3_stmt *row, int column)
{
    return sqlite3_column_int64(row, column);
}

static inline bool gs_row_has(sqlite3_stmt *row, int column)
{
    return sqlite3_column_type(row, column) != SQLITE_NULL;
}

#endif
