#include "import/json_stream.h"

#include "trace/limits.h"
#include "util/numbers.h"
#include "util/units.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <yajl/yajl_parse.h>
#include <zlib.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

enum {
    CHUNK_BYTES = 1 << 18
};

typedef struct {
    const char *path;
    gs_token_visitor *visit;
    void *context;
    gs_error *error;
    int depth;
    int64_t offset;   /* of the chunk being parsed */
    int64_t unbroken; /* bytes read since the last token */
    enum {
        BETWEEN_TEXTS,
        IN_TEXT,
        IN_ESCAPE,
        IN_NON_NUMBER
    } place; /* of the repair */
} stream;

/* yajl goes on while a callback returns 1. */
static int pass(void *context, gs_token_kind kind, const void *text, size_t size)
{
    stream *state = context;
    state->unbroken = 0;
    return state->visit(state->context, &(gs_token){kind, state->depth, text, size}) == 0;
}

static int on_null(void *context)
{
    return pass(context, GS_TOKEN_VALUE, "", 0);
}

static int on_boolean(void *context, int value)
{
    (void)value;
    return on_null(context);
}

static int on_number(void *context, const char *text, size_t size)
{
    return pass(context, GS_TOKEN_VALUE, text, size);
}

static int on_string(void *context, const unsigned char *text, size_t size)
{
    return pass(context, GS_TOKEN_VALUE, text, size);
}

static int on_key(void *context, const unsigned char *text, size_t size)
{
    return pass(context, GS_TOKEN_KEY, text, size);
}

static int on_open(stream *state, gs_token_kind kind)
{
    if (state->depth == GS_MAX_JSON_DEPTH) {
        gs_fail(state->error, GS_BAD_TRACE,
                "%s nests JSON more than %d deep, which is the limit. No profiler writes that: "
                "check that it is the right file.",
                state->path, GS_MAX_JSON_DEPTH);
        return 0;
    }
    int go_on = pass(state, kind, "", 0);
    state->depth++;
    return go_on;
}

static int on_object(void *context)
{
    return on_open(context, GS_TOKEN_OBJECT);
}

static int on_array(void *context)
{
    return on_open(context, GS_TOKEN_ARRAY);
}

static int on_end(void *context)
{
    ((stream *)context)->depth--;
    return pass(context, GS_TOKEN_END, "", 0);
}

static size_t mark_length(const char *text, size_t size)
{
    size_t length = strlen(BYTE_ORDER_MARK);
    return size >= length && memcmp(text, BYTE_ORDER_MARK, length) == 0 ? length : 0;
}

bool gs_json_stream_recognises(const char *head)
{
    head += mark_length(head, strlen(head));
    head += strspn(head, " \t\r\n");
    return *head == '{' || *head == '[';
}

static int fail_syntax(stream *state, yajl_handle parser)
{
    unsigned char *reason = yajl_get_error(parser, 0, NULL, 0);
    gs_fail(state->error, GS_BAD_TRACE,
            "%s is not valid JSON near byte %s (%.*s). Export the trace again.", state->path,
            gs_count_text(state->offset + (int64_t)yajl_get_bytes_consumed(parser)).text,
            (int)strcspn((const char *)reason, ".\n"), reason);
    yajl_free_error(parser, reason);
    return -1;
}

/* Profilers write a few things that JSON forbids: NaN and inf, and, in names, control characters
 * and lone backslashes. They become 0, spaces and slashes. chunk[size] is the next byte of the
 * file. */
static void repair(stream *state, char *chunk, size_t size)
{
    for (char *c = chunk; c < chunk + size; c++) {
        if (state->place == IN_TEXT) {
            if (*c == '"')
                state->place = BETWEEN_TEXTS;
            else if (*c == '\\' && strchr("\"\\/bfnrtu", c[1]))
                state->place = IN_ESCAPE;
            else if (*c == '\\' || (*c && (unsigned char)*c < ' '))
                *c = *c == '\\' ? '/' : ' ';
        } else if (*c == '"' || state->place == IN_ESCAPE) {
            state->place = IN_TEXT;
        } else if (state->place == IN_NON_NUMBER) {
            if (*c && strchr("aNfinty", *c))
                *c = ' ';
            else
                state->place = BETWEEN_TEXTS;
        } else if (((*c | 0x20) == 'n' && c[1] == 'a') || ((*c | 0x20) == 'i' && c[1] == 'n')) {
            *c = '0';
            state->place = IN_NON_NUMBER;
        }
    }
}

static int parse(stream *state, yajl_handle parser, gzFile file, char *chunk)
{
    int size;
    for (; (size = gzread(file, chunk, CHUNK_BYTES)) > 0; state->offset += size) {
        size_t skipped = state->offset ? 0 : mark_length(chunk, (size_t)size);
        int next = gzgetc(file);
        chunk[size] = (char)(next < 0 ? 0 : gzungetc(next, file));
        repair(state, chunk, (size_t)size);
        state->unbroken += size;
        yajl_status status =
            yajl_parse(parser, (unsigned char *)chunk + skipped, (size_t)size - skipped);
        if (status != yajl_status_ok)
            return status == yajl_status_error ? fail_syntax(state, parser) : -1;
        if (state->unbroken >= GS_MAX_VALUE_BYTES)
            return gs_fail(state->error, GS_BAD_TRACE,
                           "%s holds a value of more than %s, which is the limit. It is probably "
                           "damaged: export it again.",
                           state->path, gs_bytes_text(GS_MAX_VALUE_BYTES).text);
    }
    int zlib_status;
    gzerror(file, &zlib_status);
    if (zlib_status != Z_OK || state->depth > 0 || yajl_complete_parse(parser) != yajl_status_ok)
        return gs_fail(
            state->error, GS_BAD_TRACE,
            "%s is truncated or damaged: its JSON breaks off after %s. Copy it again, or "
            "let the profiler finish writing it.",
            state->path, gs_bytes_text(state->offset).text);
    return 0;
}

int gs_json_stream(const char *path, gs_token_visitor *visit, void *context, gs_error *error)
{
    static const yajl_callbacks callbacks = {
        .yajl_null = on_null,
        .yajl_boolean = on_boolean,
        .yajl_number = on_number,
        .yajl_string = on_string,
        .yajl_start_map = on_object,
        .yajl_map_key = on_key,
        .yajl_end_map = on_end,
        .yajl_start_array = on_array,
        .yajl_end_array = on_end,
    };
    gzFile file = gzopen(path, "rbe");
    if (!file)
        return gs_fail(error, GS_BAD_TRACE, "cannot open %s: %s. Check the path.", path,
                       strerror(errno));
    stream state = {.path = path, .visit = visit, .context = context, .error = error};
    yajl_handle parser = yajl_alloc(&callbacks, NULL, &state);
    if (!parser)
        gs_out_of_memory();
    yajl_config(parser, yajl_dont_validate_strings, 1); /* the builder repairs text */
    char *chunk = gs_alloc(CHUNK_BYTES + 1, 1);
    int result = parse(&state, parser, file, chunk);
    free(chunk);
    yajl_free(parser);
    gzclose(file);
    return result;
}

bool gs_token_is(const gs_token *token, const char *text)
{
    return strlen(text) == token->size && memcmp(token->text, text, token->size) == 0;
}

bool gs_token_number(const gs_token *token, int scale, int64_t *number)
{
    char text[64] = "";
    if (token->size >= sizeof text)
        return false;
    memcpy(text, token->text, token->size);
    const char *digits = text + (*text == '-');
    size_t whole = strspn(digits, "0123456789");
    size_t length = whole;
    if (digits[length] == '.')
        length += 1 + strspn(digits + length + 1, "0123456789");
    char *end = text + (digits - text) + length;
    long exponent = tolower(*end) == 'e' ? strtol(end + 1, &end, 10) : 0;
    if (!whole || *end)
        return false;

    /* The digits before the shifted point make the number, and the next one rounds it. */
    int64_t wanted = (int64_t)whole + scale + gs_clamp(exponent, -100, 100);
    int64_t value = 0;
    for (int64_t i = 0; i <= wanted; i++) {
        size_t at = (size_t)i + ((size_t)i >= whole);
        int digit = at < length ? digits[at] - '0' : 0;
        if (i < wanted && value >= INT64_MAX / 10)
            return false;
        value = i < wanted ? 10 * value + digit : value + (digit >= 5);
    }
    *number = *text == '-' ? -value : value;
    return true;
}
