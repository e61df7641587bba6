#include "config/document.h"

#include <errno.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* What editors and web pages leave in a file, and libyaml's messages do not name. */
typedef struct {
    const char *sign, *remedy;
} usual_mistake;

static const usual_mistake usual_mistakes[] = {
    {"```", "remove the lines with ``` around the text"},
    {"\n\t", "indent with spaces, not tabs"},
    {":\u00a0", "replace the no-break space after the colon with a plain one"},
    {"\n\u00a0", "indent with plain spaces, not no-break ones"},
    {0},
};

/* libyaml gives a byte's offset, not its line, for a bad encoding. */
static size_t line_at(const char *bytes, size_t size, size_t offset)
{
    size_t line = 1;
    for (size_t i = 0; i < offset && i < size; i++)
        line += bytes[i] == '\n';
    return line;
}

static int refuse_syntax(const yaml_parser_t *parser, const char *path, const char *bytes,
                         size_t size, gs_error *error)
{
    const char *problem = parser->problem ? parser->problem : "out of memory";
    if (parser->error == YAML_READER_ERROR)
        return gs_fail(error, GS_BAD_CALL, "%s:%zu: %s. Save the file as plain UTF-8 text.", path,
                       line_at(bytes, size, parser->problem_offset), problem);
    for (const usual_mistake *mistake = usual_mistakes; mistake->sign; mistake++) {
        const char *sign = memmem(bytes, size, mistake->sign, strlen(mistake->sign));
        size_t line = sign ? line_at(bytes, size, (size_t)(sign - bytes) + 1) : SIZE_MAX;
        if (line <= parser->problem_mark.line + 1)
            return gs_fail(error, GS_BAD_CALL, "%s:%zu: this is not valid YAML: %s.", path, line,
                           mistake->remedy);
    }
    return gs_fail(error, GS_BAD_CALL,
                   "%s:%zu: this is not valid YAML: %s. Check the indentation, and put quotes "
                   "around a value that has punctuation.",
                   path, parser->problem_mark.line + 1, problem);
}

typedef struct {
    int depth, nodes, documents;
} tally;

/* Returns what is wrong, or NULL. */
static const char *count_event(tally *seen, const yaml_event_t *event)
{
    yaml_event_type_t type = event->type;
    bool opens = type == YAML_MAPPING_START_EVENT || type == YAML_SEQUENCE_START_EVENT;
    bool scalar = type == YAML_SCALAR_EVENT;
    seen->depth += opens - (type == YAML_MAPPING_END_EVENT || type == YAML_SEQUENCE_END_EVENT);
    seen->nodes += opens || scalar || type == YAML_ALIAS_EVENT;
    seen->documents += type == YAML_DOCUMENT_START_EVENT;
    if (seen->depth > GS_CONFIG_MAX_DEPTH)
        return "this is nested more than 16 deep, and no setting is";
    if (seen->nodes > GS_CONFIG_MAX_NODES)
        return "the file has more than 20,000 keys and values";
    if (seen->documents > 1 && (opens || (scalar && event->data.scalar.length)))
        return "a second document starts here; remove the '---' line above it";
    if (scalar && memchr(event->data.scalar.value, 0, event->data.scalar.length))
        return "this value holds a zero byte";
    return NULL;
}

/* A pass that builds nothing, since libyaml's loader has no limits of its own. */
static int check_limits(yaml_parser_t *parser, gs_document *document, gs_error *error)
{
    tally seen = {0};
    for (yaml_event_t event; yaml_parser_parse(parser, &event);) {
        const char *problem = count_event(&seen, &event);
        size_t line = event.start_mark.line + 1;
        bool last = event.type == YAML_STREAM_END_EVENT;
        yaml_event_delete(&event);
        if (problem)
            return gs_fail(error, GS_BAD_CALL, "%s:%zu: %s.", document->path, line, problem);
        if (last)
            return 0;
    }
    return -1;
}

static int build_tree(yaml_parser_t *parser, gs_document *document, gs_error *error)
{
    (void)error;
    return yaml_parser_load(parser, &document->tree) ? 0 : -1;
}

static int run_pass(int (*pass)(yaml_parser_t *, gs_document *, gs_error *), gs_document *document,
                    const void *bytes, size_t size, gs_error *error)
{
    yaml_parser_t parser;
    if (!yaml_parser_initialize(&parser))
        return gs_fail(error, GS_BAD_CALL, "%s: out of memory.", document->path);
    yaml_parser_set_input_string(&parser, bytes, size);
    int result = pass(&parser, document, error);
    if (parser.error != YAML_NO_ERROR)
        refuse_syntax(&parser, document->path, bytes, size, error);
    yaml_parser_delete(&parser);
    return result;
}

int gs_document_parse(gs_document *document, const char *path, const void *bytes, size_t size,
                      gs_error *error)
{
    *document = (gs_document){.path = path};
    if (size > GS_CONFIG_MAX_BYTES)
        return gs_fail(error, GS_BAD_CALL,
                       "%s is larger than 1 MiB. Is it really gapscope's configuration?", path);
    if (run_pass(check_limits, document, bytes, size, error) < 0)
        return -1;
    return run_pass(build_tree, document, bytes, size, error);
}

static int refuse_file(const char *path, gs_error *error)
{
    return gs_fail(error, GS_BAD_CALL, "cannot read the configuration %s: %s.", path,
                   strerror(errno));
}

static int read_file(gs_document *document, const char *path, FILE *file, gs_error *error)
{
    char *bytes = malloc(GS_CONFIG_MAX_BYTES + 1);
    if (!bytes)
        return refuse_file(path, error);
    size_t size = fread(bytes, 1, GS_CONFIG_MAX_BYTES + 1, file);
    int result = ferror(file) ? refuse_file(path, error)
                              : gs_document_parse(document, path, bytes, size, error);
    free(bytes);
    return result;
}

static const char default_path[] = GS_CONFIG_NAME;

const char *gs_document_path(const char *path)
{
    const char *variable = getenv("GAPSCOPE_CONFIG");
    if (path)
        return path;
    return variable && *variable ? variable : default_path;
}

int gs_document_load(gs_document *document, const char *path, gs_error *error)
{
    *document = (gs_document){0};
    path = gs_document_path(path);
    FILE *file = fopen(path, "re");
    if (!file)
        return path == default_path && errno == ENOENT ? 0 : refuse_file(path, error);
    int result = read_file(document, path, file, error);
    fclose(file);
    return result;
}

void gs_document_free(gs_document *document)
{
    yaml_document_delete(&document->tree);
}

const char *gs_node_text(const yaml_node_t *node)
{
    return node->type == YAML_SCALAR_NODE ? (const char *)node->data.scalar.value : NULL;
}

bool gs_node_is_empty(const yaml_node_t *node)
{
    if (!node)
        return true;
    const char *text = gs_node_text(node);
    return text && node->data.scalar.style == YAML_PLAIN_SCALAR_STYLE &&
           (!*text || !strcmp(text, "~") || !strcmp(text, "null"));
}

bool gs_node_has_keys(const yaml_node_t *node)
{
    return node && node->type == YAML_MAPPING_NODE &&
           node->data.mapping.pairs.top > node->data.mapping.pairs.start;
}

int gs_document_fail(const gs_document *document, const yaml_node_t *node, gs_error *error,
                     const char *format, ...)
{
    char cause[sizeof error->message];
    va_list args;
    va_start(args, format);
    vsnprintf(cause, sizeof cause, format, args);
    va_end(args);
    return gs_fail(error, GS_BAD_CALL, "%s:%zu: %s", document->path, node->start_mark.line + 1,
                   cause);
}
