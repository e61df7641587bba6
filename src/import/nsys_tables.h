/* What the readers of an export's tables share. Tables about the machine (its environment,
 * processes, threads, output and diagnostics) are never read. */
#ifndef GS_IMPORT_NSYS_TABLES_H
#define GS_IMPORT_NSYS_TABLES_H

#include "import/gradients.h"
#include "trace/database.h"

#define GS_NSYS_CUPTI(kind) "CUPTI_ACTIVITY_KIND_" kind
/* A global id holds the process's above the thread's, in 24 bits each. */
#define GS_NSYS_ID_MASK 0xffffff

typedef struct {
    gs_database *database;
    gs_emitter emitter;
    int64_t pid;
    bool alone; /* no other process used CUDA */

    gs_map string_numbers;
    GS_LIST(const char *) strings;
    gs_arena arena;

    gs_map context_devices, cuda_ids, streams;
    gs_map names;  /* from a string's id in the export to ours */
    gs_map chains; /* from a call chain's id to its innermost frame */
    GS_LIST(struct gs_nsys_frame) frames;
    GS_LIST(gs_range_row) open_ranges; /* the capture stopped inside them */
    gs_map whole_ranges;               /* how many ended, by name */
    int64_t last_time;
    gs_gradients gradients;
    gs_scopes scopes;
    bool has_devices, has_migrations, has_nodes, has_waits, has_records;
} gs_nsys;

typedef struct {
    const char *name, *columns; /* as in a gs_query */
    gs_row_visitor *visit;      /* its context is the gs_nsys */
} gs_nsys_table;

/* Visits this process's rows in each table of a list that ends with {0}. */
int gs_nsys_scan(gs_nsys *nsys, const gs_nsys_table *tables);
/* The text that a column refers to; empty where there is none. */
const char *gs_nsys_string(const gs_nsys *nsys, gs_row row, int column);

/* In this order. */
int gs_nsys_copy_operations(gs_nsys *nsys);
int gs_nsys_copy_devices(gs_nsys *nsys);
int gs_nsys_copy_host(gs_nsys *nsys);
int gs_nsys_copy_links(gs_nsys *nsys);

#endif
