/* A JSON file, plain or gzip, as a stream of tokens. Its size does not matter. */
#ifndef GS_IMPORT_JSON_STREAM_H
#define GS_IMPORT_JSON_STREAM_H

#include "util/error.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef enum {
    GS_TOKEN_OBJECT,
    GS_TOKEN_ARRAY,
    GS_TOKEN_END, /* of either */
    GS_TOKEN_KEY,
    GS_TOKEN_VALUE, /* a string, or a number as it was written; null and booleans are empty */
} gs_token_kind;

/* The text is not ended with a zero, and is valid only during the visit. */
typedef struct {
    gs_token_kind kind;
    int depth; /* how many objects and arrays are open around it */
    const char *text;
    size_t size;
} gs_token;

/* Returns -1 to stop; the error is then left alone. */
typedef int gs_token_visitor(void *context, const gs_token *token);

/* Whether a file that begins so could be JSON. */
bool gs_json_stream_recognises(const char *head);
int gs_json_stream(const char *path, gs_token_visitor *visit, void *context, gs_error *error);

bool gs_token_is(const gs_token *token, const char *text);
/* The token's number times 10 to the power of `scale`, exact to the unit where a double is not.
 * False for anything but a number that fits. */
bool gs_token_number(const gs_token *token, int scale, int64_t *number);

#endif
