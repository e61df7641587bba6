#include "report/json/out.h"

#include "util/memory.h"
#include "util/numbers.h"
#include "util/text.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <yajl/yajl_gen.h>

static void print_plain(void *stream, const char *text, size_t size)
{
    fwrite_unlocked(text, 1, size, stream);
}

static void print_in_page(void *stream, const char *text, size_t size)
{
    for (const char *bracket; (bracket = memchr(text, '<', size)); text = bracket + 1) {
        print_plain(stream, text, (size_t)(bracket - text));
        fputs("\\u003c", stream);
        size -= (size_t)(bracket - text) + 1;
    }
    print_plain(stream, text, size);
}

gs_json gs_json_open(FILE *stream, gs_json_style style)
{
    yajl_gen generator = yajl_gen_alloc(NULL);
    if (!generator)
        gs_out_of_memory();
    yajl_gen_config(generator, yajl_gen_print_callback,
                    style == GS_JSON_IN_PAGE ? print_in_page : print_plain, stream);
    yajl_gen_config(generator, yajl_gen_beautify, style == GS_JSON_INDENTED);
    yajl_gen_config(generator, yajl_gen_indent_string, "  ");
    return (gs_json){generator, style == GS_JSON_INDENTED};
}

bool gs_json_indent(gs_json *json, bool on)
{
    bool before = json->indented;
    yajl_gen_config(json->generator, yajl_gen_beautify, on);
    json->indented = on;
    return before;
}

void gs_json_close(gs_json *json)
{
    yajl_gen_free(json->generator);
    json->generator = NULL;
}

static void put_string(gs_json *json, const char *text)
{
    yajl_gen_string(json->generator, (const unsigned char *)text, strlen(text));
}

/* Returns the generator, for the value that follows. */
static yajl_gen after_key(gs_json *json, const char *key)
{
    if (key)
        put_string(json, key);
    return json->generator;
}

void gs_json_begin(gs_json *json, const char *key)
{
    yajl_gen_map_open(after_key(json, key));
}

void gs_json_end(gs_json *json)
{
    yajl_gen_map_close(json->generator);
}

void gs_json_begin_list(gs_json *json, const char *key)
{
    yajl_gen_array_open(after_key(json, key));
}

void gs_json_end_list(gs_json *json)
{
    yajl_gen_array_close(json->generator);
}

void gs_json_null(gs_json *json, const char *key)
{
    yajl_gen_null(after_key(json, key));
}

void gs_json_bool(gs_json *json, const char *key, bool value)
{
    yajl_gen_bool(after_key(json, key), value);
}

void gs_json_integer(gs_json *json, const char *key, int64_t value)
{
    yajl_gen_integer(after_key(json, key), value);
}

void gs_json_real(gs_json *json, const char *key, double value)
{
    if (!isfinite(value)) {
        gs_json_null(json, key);
        return;
    }
    char digits[32];
    int length = snprintf(digits, sizeof digits, "%.6g", value);
    yajl_gen_number(after_key(json, key), digits, (size_t)length);
}

void gs_json_microseconds(gs_json *json, const char *key, int64_t ns)
{
    char digits[32];
    int length = snprintf(digits, sizeof digits, "%s%" PRId64 ".%03" PRId64, ns < 0 ? "-" : "",
                          imaxabs(ns / GS_US), imaxabs(ns % GS_US));
    yajl_gen_number(after_key(json, key), digits, (size_t)length);
}

static bool is_ascii(const char *text)
{
    while (*text && (unsigned char)*text < 0x80)
        text++;
    return !*text;
}

void gs_json_text(gs_json *json, const char *key, const char *text)
{
    if (!text) {
        gs_json_null(json, key);
        return;
    }
    after_key(json, key);
    if (is_ascii(text)) {
        put_string(json, text);
        return;
    }
    char *repaired = gs_clone(text, strlen(text) + 1, 1);
    gs_utf8_repair(repaired);
    put_string(json, repaired);
    free(repaired);
}
