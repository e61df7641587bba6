#include "report/json/json.h"

#include <string.h>

static void put_causes(gs_json *json, const char *key, const int64_t *times)
{
    gs_json_begin(json, key);
    for (gs_idle_cause cause = 0; cause < GS_IDLE_CAUSE_COUNT; cause++)
        gs_json_integer(json, gs_idle_cause_name(cause), times[cause]);
    gs_json_end(json);
}

static void put_list(gs_json *json, const gs_key *field, const void *member)
{
    gs_any_list list;
    memcpy(&list, member, sizeof list);
    gs_json_begin_list(json, field->key);
    bool was_indented = field->record->one_line && gs_json_indent(json, false);
    for (size_t i = 0; i < list.count; i++)
        gs_json_record(json, NULL, field->record, list.at + i * field->record->size);
    if (was_indented)
        gs_json_indent(json, true);
    gs_json_end_list(json);
}

static void put_field(gs_json *json, const gs_key *field, const void *object)
{
    const void *member = (const char *)object + field->offset;
    switch (field->type) {
    case GS_KEY_OPTIONAL:
    case GS_KEY_INTEGER:
    case GS_KEY_WIDE:
        if (field->type == GS_KEY_OPTIONAL && *(const int64_t *)member == field->none)
            gs_json_null(json, field->key);
        else
            gs_json_integer(json, field->key, *(const int64_t *)member);
        break;
    case GS_KEY_REAL:
        gs_json_real(json, field->key, *(const double *)member);
        break;
    case GS_KEY_BOOL:
        gs_json_bool(json, field->key, *(const bool *)member);
        break;
    case GS_KEY_TEXT:
        gs_json_text(json, field->key, *(const char *const *)member);
        break;
    case GS_KEY_REQUIRED_TEXT: {
        const char *text = *(const char *const *)member;
        gs_json_text(json, field->key, text ? text : "");
        break;
    }
    case GS_KEY_ENUM:
        gs_json_text(json, field->key, field->label(*(const int *)member));
        break;
    case GS_KEY_CAUSES:
        put_causes(json, field->key, member);
        break;
    case GS_KEY_OBJECT:
        gs_json_record(json, field->key, field->record, member);
        break;
    case GS_KEY_LIST:
        put_list(json, field, member);
        break;
    }
}

static void put_fields(gs_json *json, const gs_record *record, const void *object)
{
    for (size_t i = 0; i < record->count; i++)
        put_field(json, &record->fields[i], object);
}

void gs_json_record(gs_json *json, const char *key, const gs_record *record, const void *object)
{
    if (record->exists && !record->exists(object)) {
        gs_json_null(json, key);
    } else if (!record->fields[0].key) {
        put_fields(json, record, object);
    } else {
        gs_json_begin(json, key);
        put_fields(json, record, object);
        gs_json_end(json);
    }
}

void gs_json_begin_document(gs_json *json, const char *command)
{
    gs_json_begin(json, NULL);
    gs_json_integer(json, "version", GS_JSON_VERSION);
    gs_json_text(json, "generator", PACKAGE_STRING);
    gs_json_text(json, "command", command);
}

void gs_json_report(FILE *stream, const gs_analysis *analysis)
{
    gs_json json = gs_json_open(stream, GS_JSON_INDENTED);
    gs_json_begin_document(&json, "report");
    put_fields(&json, &gs_analysis_record, analysis);
    gs_json_end(&json);
    gs_json_close(&json);
}
