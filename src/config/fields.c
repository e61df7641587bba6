#include "config/fields.h"

#include "util/quantity.h"
#include "util/spelling.h"

#include <limits.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define DIGITS "0123456789"

static bool same_key(const char *key, const char *typed)
{
    while (*key && (*key == *typed || (*key == '_' && *typed == '-')))
        key++, typed++;
    return !*key && !*typed;
}

const gs_field *gs_field_find(const gs_field *fields, const char *key)
{
    for (; fields->key; fields++)
        if (same_key(fields->key, key))
            return fields;
    return NULL;
}

static bool is_loop(const char *text)
{
    const char *name = strchr(text, ':'), *line = strrchr(text, ':');
    if (!name || !name[1])
        return false;
    if (strncmp(text, "site:", 5) == 0)
        return line > name + 1 && line[1] && !line[1 + strspn(line + 1, DIGITS)];
    return strncmp(text, "nvtx:", 5) == 0 || strncmp(text, "kernel:", 7) == 0;
}

static bool is_cpu_list(const char *text)
{
    for (char *end;; text = end + 1) {
        if (!strspn(text, DIGITS))
            return false;
        unsigned long first = strtoul(text, &end, 10), last = first;
        if (*end == '-' && strspn(end + 1, DIGITS))
            last = strtoul(end + 1, &end, 10);
        if (first > last || last >= CPU_SETSIZE)
            return false;
        if (*end != ',')
            return !*end;
    }
}

static int set_text(const gs_field *field, char *member, const char *what, const char *text,
                    gs_error *error)
{
    size_t length = strlen(text);
    if (length >= field->size)
        return gs_fail(error, GS_BAD_CALL, "%s is longer than %zu bytes.", what, field->size - 1);
    if (field->type == GS_FIELD_LOOP && length && !is_loop(text))
        return gs_fail(error, GS_BAD_CALL,
                       "%s: '%s' names no loop. Write nvtx:NAME, kernel:NAME or site:FILE:LINE.",
                       what, text);
    if (field->type == GS_FIELD_CPUS && length && !is_cpu_list(text))
        return gs_fail(error, GS_BAD_CALL,
                       "%s: '%s' is not a list of processors. Write one such as 0,4-7.", what,
                       text);
    memcpy(member, text, length + 1);
    return 0;
}

static int check_bound(const gs_field *field, double value, const char *what, gs_error *error)
{
    if (field->above && value <= field->above)
        return gs_fail(error, GS_BAD_CALL, "%s must be more than %d.", what, field->above);
    return 0;
}

int gs_field_set(const gs_field *field, void *owner, const char *what, const char *text,
                 gs_error *error)
{
    void *member = (char *)owner + field->offset;
    switch (field->type) {
    case GS_FIELD_SWITCH:
        return gs_switch_parse(what, text, member, error);
    case GS_FIELD_TIME:
        return gs_time_parse(what, text, member, error);
    case GS_FIELD_SIZE:
        return gs_size_parse(what, text, member, error);
    case GS_FIELD_COUNT:
        if (gs_count_parse(what, text, member, error) < 0)
            return -1;
        return check_bound(field, (double)*(int64_t *)member, what, error);
    case GS_FIELD_NUMBER:
        if (gs_number_parse(what, text, member, error) < 0)
            return -1;
        return check_bound(field, *(double *)member, what, error);
    case GS_FIELD_SHARE:
        return gs_share_parse(what, text, member, error);
    default:
        return set_text(field, member, what, text, error);
    }
}

gs_variable_name gs_field_variable(const gs_field *field)
{
    gs_variable_name name;
    snprintf(name.text, sizeof name.text, "GAPSCOPE_%s", field->key);
    /* Not toupper: in a program with a Turkish locale it leaves 'i' alone. */
    for (char *letter = name.text; *letter; letter++)
        if (*letter >= 'a' && *letter <= 'z')
            *letter = (char)(*letter - 'a' + 'A');
    return name;
}

int gs_field_set_from_variable(const gs_field *field, void *owner, gs_error *error)
{
    gs_variable_name name = gs_field_variable(field);
    const char *text = getenv(name.text);
    return text && *text ? gs_field_set(field, owner, name.text, text, error) : 0;
}

static int refuse_key(const gs_document *document, const yaml_node_t *key, const gs_field *fields,
                      gs_error *error)
{
    gs_spelling spelling = {.typed = gs_node_text(key)};
    if (!spelling.typed)
        return gs_document_fail(document, key, error, "a key must be a single word.");
    for (; fields->key; fields++)
        gs_spelling_offer(&spelling, fields->key);
    return gs_document_fail(document, key, error, "unknown key '%.60s'. %s", spelling.typed,
                            gs_spelling_hint(&spelling));
}

static int read_value(const gs_document *document, const yaml_node_t *key, const yaml_node_t *value,
                      const gs_field *field, void *owner, gs_error *error)
{
    if (field->type == GS_FIELD_NODE) {
        *(const yaml_node_t **)(void *)((char *)owner + field->offset) = value;
        return 0;
    }
    if (!gs_node_text(value) || gs_node_is_empty(value))
        return gs_document_fail(document, key, error, "%s needs one value, on the same line.",
                                field->key);
    const char *text = gs_node_text(value);
    char path[2 * PATH_MAX];
    if (field->type == GS_FIELD_PATH && *text && *text != '/') {
        int folder = (int)(basename(document->path) - document->path);
        snprintf(path, sizeof path, "%.*s%s", folder, document->path, text);
        text = path;
    }
    if (gs_field_set(field, owner, field->key, text, error) < 0)
        return gs_document_fail(document, value, error, "%s", error->message);
    return 0;
}

int gs_fields_read(gs_document *document, const yaml_node_t *mapping, const gs_field *fields,
                   void *owner, gs_error *error)
{
    if (gs_node_is_empty(mapping))
        return 0;
    if (mapping->type != YAML_MAPPING_NODE)
        return gs_document_fail(document, mapping, error,
                                "expected lines such as '%s: ...' here, with a space after the "
                                "colon.",
                                fields->key);
    uint64_t seen = 0;
    for (const yaml_node_pair_t *pair = mapping->data.mapping.pairs.start;
         pair < mapping->data.mapping.pairs.top; pair++) {
        const yaml_node_t *key = yaml_document_get_node(&document->tree, pair->key);
        const yaml_node_t *value = yaml_document_get_node(&document->tree, pair->value);
        const gs_field *field = gs_node_text(key) ? gs_field_find(fields, gs_node_text(key)) : NULL;
        if (!field)
            return refuse_key(document, key, fields, error);
        uint64_t bit = UINT64_C(1) << (field - fields);
        if (seen & bit)
            return gs_document_fail(document, key, error, "%s is given twice. Keep one.",
                                    field->key);
        seen |= bit;
        if (read_value(document, key, value, field, owner, error) < 0)
            return -1;
    }
    return 0;
}

int gs_sections_read(gs_document *document, gs_sections *sections, gs_error *error)
{
    static const gs_field fields[] = {
        GS_FIELD(gs_sections, record, NODE),
        GS_FIELD(gs_sections, report, NODE),
        GS_FIELD(gs_sections, thresholds, NODE),
        GS_FIELD(gs_sections, library_frames, NODE),
        GS_FIELD(gs_sections, suppress, NODE),
        GS_FIELD(gs_sections, budgets, NODE),
        {0},
    };
    *sections = (gs_sections){0};
    return gs_fields_read(document, yaml_document_get_root_node(&document->tree), fields, sections,
                          error);
}
