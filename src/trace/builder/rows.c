/* The staged rows of the smaller tables, handled through the schema. */
#include "trace/builder/staging.h"
#include "trace/limits.h"
#include "trace/schema.h"
#include "util/text.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

uint32_t gs_id_set_number(gs_id_set *set, int64_t id)
{
    uint32_t number = gs_map_number(&set->numbers, (uint64_t)id);
    if (number == set->ids.count)
        GS_PUSH(set->ids, id);
    return number;
}

void gs_id_set_free(gs_id_set *set)
{
    gs_map_free(&set->numbers);
    free(set->ids.at);
}

/* The hash keeps names apart that differ only after the cut. */
static char *shorten(gs_arena *arena, const char *text, uint64_t hash)
{
    int kept = GS_MAX_NAME_BYTES;
    while (kept > GS_MAX_NAME_BYTES - 3 && (text[kept] & 0xc0) == 0x80)
        kept--;
    return gs_arena_print(arena, "%.*s...%08" PRIx32, kept, text, (uint32_t)hash);
}

const char *gs_builder_intern(gs_builder *builder, const char *text)
{
    if (!text || !*text)
        return "";
    size_t length = strlen(text);
    uint64_t hash = gs_hash_bytes(0, text, length);
    uint32_t number = gs_map_get(&builder->text_numbers, hash);
    if (number != GS_NONE)
        return builder->texts.at[number];

    gs_arena *arena = &builder->trace->arena;
    bool is_long = length > GS_MAX_NAME_BYTES;
    char *kept = is_long ? shorten(arena, text, hash) : gs_arena_copy(arena, text);
    gs_utf8_repair(kept);
    bool repaired = strncmp(kept, text, GS_MAX_NAME_BYTES - 3) != 0;
    builder->flaws[GS_FLAW_LONG_TEXT] += is_long;
    builder->flaws[GS_FLAW_TEXT] += repaired;

    /* Different bytes can be repaired into the same text. */
    uint64_t kept_hash = repaired ? gs_hash_text(0, kept) : hash;
    number = gs_map_get(&builder->text_numbers, kept_hash);
    if (number == GS_NONE) {
        number = (uint32_t)builder->texts.count;
        GS_PUSH(builder->texts, kept);
        gs_map_set(&builder->text_numbers, kept_hash, number);
    }
    gs_map_set(&builder->text_numbers, hash, number);
    return builder->texts.at[number];
}

/* Returns false for a row that means nothing without its kind. */
static bool mend_kind(gs_table table, const gs_column *column, int64_t *value)
{
    if (table == GS_TABLE_HOLES) {
        *value = GS_HOLE_FAULT;
        return true;
    }
    *value = 0;
    return table == GS_TABLE_FRAMES || gs_column_value(column, "unknown") == 0 ||
           gs_column_value(column, "none") == 0;
}

void gs_builder_keep_row(gs_builder *builder, gs_table table, const void *row)
{
    const gs_table_schema *schema = gs_schema_table(table);
    __typeof__(&builder->rows[0]) rows = &builder->rows[table];
    if (rows->count == rows->capacity)
        rows->at = gs_grow(rows->at, &rows->capacity, schema->row_size);
    char *kept = memcpy(rows->at + rows->count * schema->row_size, row, schema->row_size);

    for (size_t i = 0; i < schema->column_count; i++) {
        const gs_column *column = &schema->columns[i];
        void *field = kept + column->offset;
        if (column->type == GS_COLUMN_TEXT) {
            *(const char **)field = gs_builder_intern(builder, *(const char **)field);
        } else if (column->type == GS_COLUMN_ENUM && !gs_column_label(column, *(int64_t *)field)) {
            builder->flaws[GS_FLAW_KIND]++;
            if (!mend_kind(table, column, field))
                return;
        }
    }
    rows->count++;
}

int gs_rows_compare(gs_table table, const void *a, const void *b, size_t first)
{
    const gs_table_schema *schema = gs_schema_table(table);
    for (size_t i = first; i < schema->column_count; i++) {
        const void *left = (const char *)a + schema->columns[i].offset;
        const void *right = (const char *)b + schema->columns[i].offset;
        int order;
        if (schema->columns[i].type == GS_COLUMN_TEXT) {
            const char *left_text = *(const char *const *)left;
            const char *right_text = *(const char *const *)right;
            order = left_text == right_text ? 0 : strcmp(left_text, right_text);
        } else {
            order = GS_ORDER(*(const int64_t *)left, *(const int64_t *)right);
        }
        if (order)
            return order;
    }
    return 0;
}

static int by_columns(const void *a, const void *b, void *table)
{
    return gs_rows_compare(*(gs_table *)table, a, b, 0);
}

void gs_builder_sort_rows(gs_builder *builder, gs_table table)
{
    if (builder->rows[table].count > 1)
        qsort_r(builder->rows[table].at, builder->rows[table].count,
                gs_schema_table(table)->row_size, by_columns, &table);
}

const void *gs_builder_find_row(const gs_builder *builder, gs_table table, int64_t id,
                                int64_t second)
{
    const gs_table_schema *schema = gs_schema_table(table);
    const void *found = NULL;
    size_t low = 0;
    size_t high = builder->rows[table].count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        const void *row = builder->rows[table].at + middle * schema->row_size;
        const int64_t *keys = row;
        int order = GS_ORDER(keys[0], id);
        if (!order && schema->key_count == 2)
            order = GS_ORDER(keys[1], second);
        if (!order)
            found = row;
        if (order <= 0)
            low = middle + 1;
        else
            high = middle;
    }
    return found;
}

const char *gs_builder_string(gs_builder *builder, int64_t id)
{
    const gs_string_row *row = gs_builder_find_row(builder, GS_TABLE_STRINGS, id, 0);
    builder->flaws[GS_FLAW_REFERENCE] += id && !row;
    return row ? row->text : "";
}
