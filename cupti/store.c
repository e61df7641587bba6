#include "cupti/store.h"

#include "cupti/clock.h"

#include <stdlib.h>

/* About seven million launches. Only a stalled disk lets this much wait. */
#define BACKLOG_LIMIT ((size_t)128 << 20)

static gs_packer kept, timed;
static gs_page_queue ring;
static int64_t ring_length, saving_until;
static gs_coverage expired, dropped; /* not yet written as holes */

static void submit_kept(void)
{
    gs_page *page = kept.size ? gs_packer_seal(&kept, 0) : NULL;
    if (page)
        gs_output_submit(page);
}

static void add_kept(gs_table table, const void *row)
{
    if (gs_packer_add(&kept, table, row))
        return;
    submit_kept();
    gs_packer_add(&kept, table, row);
}

static void write_hole(gs_coverage *coverage, gs_hole_reason reason)
{
    if (coverage->span.end) {
        gs_hole_row hole = gs_coverage_hole(*coverage, reason);
        add_kept(GS_TABLE_HOLES, &hole);
    }
    *coverage = (gs_coverage){0};
}

/* What a row refers to, and the holes before it, reach the file first. */
static void submit(gs_page *page)
{
    if (gs_output_backlog() > BACKLOG_LIMIT) {
        gs_coverage_join(&dropped, page->coverage);
        free(page);
        return;
    }
    write_hole(&expired, GS_HOLE_PAUSED);
    write_hole(&dropped, GS_HOLE_DROPPED);
    submit_kept();
    gs_output_submit(page);
}

static void seal_timed(void)
{
    if (!timed.size)
        return;
    int64_t now = gs_now();
    gs_coverage coverage = timed.coverage;
    gs_page *page = gs_packer_seal(&timed, now);
    if (!page)
        gs_coverage_join(&dropped, coverage);
    else if (!ring_length || now < saving_until)
        submit(page);
    else
        gs_page_queue_push(&ring, page);
    while (ring.first && ring.first->sealed_at < now - ring_length) {
        gs_page *old = gs_page_queue_pop(&ring);
        gs_coverage_join(&expired, old->coverage);
        free(old);
    }
}

void gs_store_start(int64_t length)
{
    ring_length = length;
}

void gs_store_add(gs_table table, const void *row)
{
    if (gs_table_is_kept(table)) {
        add_kept(table, row);
    } else if (!gs_packer_add(&timed, table, row)) {
        seal_timed();
        gs_packer_add(&timed, table, row);
    }
}

static int add_to_sink(gs_sink *sink, gs_table table, const void *row)
{
    (void)sink;
    gs_store_add(table, row);
    return 0;
}

gs_sink *gs_store_sink(void)
{
    static gs_sink sink = {add_to_sink};
    return &sink;
}

void gs_store_save(int64_t until)
{
    seal_timed();
    for (gs_page *page; (page = gs_page_queue_pop(&ring));)
        submit(page);
    saving_until = gs_max(saving_until, until);
}

void gs_store_commit(gs_commit_order order)
{
    seal_timed();
    if (order.is_last)
        write_hole(&dropped, GS_HOLE_DROPPED);
    submit_kept();
    gs_output_commit(order);
}
