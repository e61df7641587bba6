/* Rows packed in memory, on their way to the file or waiting in the ring.
 *
 * A row is stored as its differences from the table's previous row, which takes a launch and its
 * kernel from 128 bytes to under 20. Each page can be read without any other. */
#ifndef GS_CUPTI_PAGE_H
#define GS_CUPTI_PAGE_H

#include "trace/schema.h"
#include "util/numbers.h"

enum {
    GS_PAGE_SIZE = 48 * 1024,
    GS_MAX_COLUMNS = GS_MAX_ROW_SIZE / sizeof(int64_t)
};

/* What would go missing with some rows: the time of their calls and operations, and their number.
 */
typedef struct {
    gs_span span;
    int64_t count;
} gs_coverage;

typedef struct gs_page {
    struct gs_page *next;
    gs_coverage coverage;
    int64_t sealed_at;
    size_t size;
    uint8_t data[];
} gs_page;

/* Start it zeroed. */
typedef struct {
    gs_page *first, *last;
    size_t bytes;
} gs_page_queue;

/* The page that is being filled. Start it zeroed. */
typedef struct {
    int64_t previous[GS_TABLE_COUNT][GS_MAX_COLUMNS];
    gs_coverage coverage;
    size_t size;
    uint8_t data[GS_PAGE_SIZE];
} gs_packer;

/* False if the page may be too full. Any row fits an empty one: text is cut at 16 KiB. */
bool gs_packer_add(gs_packer *packer, gs_table table, const void *row);
/* Empties the packer into a page to free. NULL without memory. */
gs_page *gs_packer_seal(gs_packer *packer, int64_t now);
int gs_page_unpack(const gs_page *page, gs_sink *sink);

void gs_page_queue_push(gs_page_queue *queue, gs_page *page);
/* NULL for an empty queue. */
gs_page *gs_page_queue_pop(gs_page_queue *queue);

void gs_coverage_join(gs_coverage *coverage, gs_coverage other);
/* Only calls and operations count. */
void gs_coverage_add_row(gs_coverage *coverage, gs_table table, const void *row);
gs_hole_row gs_coverage_hole(gs_coverage coverage, gs_hole_reason reason);
/* Whether the table's rows describe the trace or are referred to, and so are never dropped. */
bool gs_table_is_kept(gs_table table);

#endif
