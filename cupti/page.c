#include "cupti/page.h"

#include <stdlib.h>
#include <string.h>

enum {
    TEXT_LIMIT = 16 * 1024,
    NUMBER_LIMIT = 10,
    MASK_BYTES = 3
};

_Static_assert(GS_MAX_COLUMNS <= 7 * MASK_BYTES, "a bit for each column");

static uint8_t *put_number(uint8_t *to, uint64_t value)
{
    for (; value >= 0x80; value >>= 7)
        *to++ = (uint8_t)(value | 0x80);
    *to++ = (uint8_t)value;
    return to;
}

static uint64_t get_number(const uint8_t **from)
{
    uint64_t value = 0;
    for (int shift = 0;; shift += 7) {
        uint8_t byte = *(*from)++;
        value |= (uint64_t)(byte & 0x7F) << shift;
        if (byte < 0x80)
            return value;
    }
}

static const char *text_of(const gs_column *column, const void *row)
{
    const char *text = *(const char *const *)((const char *)row + column->offset);
    return text ? text : "";
}

static uint64_t change_of(const gs_column *column, const void *row, int64_t previous)
{
    return *(const uint64_t *)((const char *)row + column->offset) - (uint64_t)previous;
}

/* A row is its table, a mask of the columns that follow, and those: text as it is, and a number as
 * its change, with the sign in the lowest bit. */
bool gs_packer_add(gs_packer *packer, gs_table table, const void *row)
{
    const gs_table_schema *schema = gs_schema_table(table);
    int64_t *previous = packer->previous[table];
    size_t room = 1 + MASK_BYTES + schema->column_count * NUMBER_LIMIT;
    uint64_t mask = 0;
    for (size_t i = 0; i < schema->column_count; i++) {
        bool is_text = schema->columns[i].type == GS_COLUMN_TEXT;
        if (is_text)
            room += strnlen(text_of(&schema->columns[i], row), TEXT_LIMIT);
        if (is_text || change_of(&schema->columns[i], row, previous[i]))
            mask |= UINT64_C(1) << i;
    }
    if (packer->size + room > GS_PAGE_SIZE)
        return false;
    uint8_t *to = put_number(put_number(packer->data + packer->size, table), mask);
    for (size_t i = 0; mask >> i; i++) {
        const gs_column *column = &schema->columns[i];
        if (column->type == GS_COLUMN_TEXT) {
            to = mempcpy(to, text_of(column, row), strnlen(text_of(column, row), TEXT_LIMIT));
            *to++ = '\0';
        } else if (mask >> i & 1) {
            uint64_t change = change_of(column, row, previous[i]);
            to = put_number(to, change << 1 ^ -(change >> 63));
            previous[i] = (int64_t)((uint64_t)previous[i] + change);
        }
    }
    packer->size = (size_t)(to - packer->data);
    gs_coverage_add_row(&packer->coverage, table, row);
    return true;
}

gs_page *gs_packer_seal(gs_packer *packer, int64_t now)
{
    gs_page *page = malloc(sizeof *page + packer->size);
    if (page) {
        *page = (gs_page){.coverage = packer->coverage, .sealed_at = now, .size = packer->size};
        memcpy(page->data, packer->data, packer->size);
    }
    memset(packer, 0, offsetof(gs_packer, data));
    return page;
}

int gs_page_unpack(const gs_page *page, gs_sink *sink)
{
    uint64_t rows[GS_TABLE_COUNT][GS_MAX_COLUMNS] = {0};
    for (const uint8_t *from = page->data; from < page->data + page->size;) {
        gs_table table = (gs_table)get_number(&from);
        const gs_table_schema *schema = gs_schema_table(table);
        uint64_t mask = get_number(&from);
        for (size_t i = 0; mask >> i; i++) {
            uint64_t *member = &rows[table][schema->columns[i].offset / sizeof *member];
            if (schema->columns[i].type == GS_COLUMN_TEXT) {
                memcpy(member, &from, sizeof from);
                from += strlen((const char *)from) + 1;
            } else if (mask >> i & 1) {
                uint64_t change = get_number(&from);
                *member += change >> 1 ^ -(change & 1);
            }
        }
        if (sink->add(sink, table, rows[table]) < 0)
            return -1;
    }
    return 0;
}

void gs_page_queue_push(gs_page_queue *queue, gs_page *page)
{
    page->next = NULL;
    *(queue->first ? &queue->last->next : &queue->first) = page;
    queue->last = page;
    queue->bytes += page->size;
}

gs_page *gs_page_queue_pop(gs_page_queue *queue)
{
    gs_page *page = queue->first;
    if (page) {
        queue->first = page->next;
        queue->bytes -= page->size;
    }
    return page;
}

void gs_coverage_join(gs_coverage *coverage, gs_coverage other)
{
    coverage->count += other.count;
    if (other.span.end && (!coverage->span.end || other.span.start < coverage->span.start))
        coverage->span.start = other.span.start;
    coverage->span.end = gs_max(coverage->span.end, other.span.end);
}

void gs_coverage_add_row(gs_coverage *coverage, gs_table table, const void *row)
{
    const gs_call_row *call = row;
    const gs_op_row *op = row;
    if (table == GS_TABLE_API_CALLS)
        gs_coverage_join(coverage, (gs_coverage){{call->start_ns, call->end_ns}, 1});
    else if (table == GS_TABLE_GPU_OPS)
        gs_coverage_join(coverage, (gs_coverage){{op->start_ns, op->end_ns}, 1});
}

gs_hole_row gs_coverage_hole(gs_coverage coverage, gs_hole_reason reason)
{
    bool as_asked = reason == GS_HOLE_PAUSED;
    return (gs_hole_row){coverage.span.start, coverage.span.end, reason,
                         as_asked ? 0 : coverage.count};
}

bool gs_table_is_kept(gs_table table)
{
    return gs_schema_table(table)->key_count || table == GS_TABLE_HOLES ||
           table == GS_TABLE_SETTINGS || table == GS_TABLE_MAPPINGS;
}
