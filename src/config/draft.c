#include "config/draft.h"

#include "config/config.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define INDENT 2

static int parse(gs_draft *draft, gs_error *error)
{
    const char *path = draft->document.path;
    gs_document_free(&draft->document);
    return gs_document_parse(&draft->document, path, draft->bytes, draft->size, error);
}

int gs_draft_open(gs_draft *draft, const char *path, gs_error *error)
{
    *draft = (gs_draft){.bytes = gs_alloc(GS_CONFIG_MAX_BYTES + 2, 1), .document.path = path};
    FILE *file = fopen(path, "re");
    bool failed = !file && errno != ENOENT;
    if (file) {
        draft->size = fread(draft->bytes, 1, GS_CONFIG_MAX_BYTES + 1, file);
        failed = ferror(file);
        fclose(file);
    }
    if (failed)
        return gs_fail(error, GS_BAD_CALL, "cannot read %s: %s. Name another file with --config.",
                       path, strerror(errno));
    return parse(draft, error);
}

typedef struct {
    const yaml_node_t *key, *value;
} entry;

static entry find(gs_draft *draft, const yaml_node_t *mapping, const char *name)
{
    yaml_document_t *tree = &draft->document.tree;
    if (!gs_node_has_keys(mapping))
        return (entry){0};
    for (const yaml_node_pair_t *pair = mapping->data.mapping.pairs.start;
         pair < mapping->data.mapping.pairs.top; pair++) {
        const yaml_node_t *key = yaml_document_get_node(tree, pair->key);
        if (gs_node_text(key) && strcmp(gs_node_text(key), name) == 0)
            return (entry){key, yaml_document_get_node(tree, pair->value)};
    }
    return (entry){0};
}

static entry find_section(gs_draft *draft, const char *name)
{
    return find(draft, yaml_document_get_root_node(&draft->document.tree), name);
}

bool gs_draft_has(gs_draft *draft, const char *section, const char *key)
{
    return find(draft, find_section(draft, section).value, key).key != NULL;
}

static const char *next_line(const char *text)
{
    text += strcspn(text, "\n");
    return *text ? text + 1 : text;
}

static void write_indented(FILE *stream, const char *lines, size_t indent)
{
    for (const char *line = lines; *line; line = next_line(line))
        fprintf(stream, "%*s%.*s", *line == '\n' ? 0 : (int)indent, "",
                (int)(next_line(line) - line), line);
}

static void append(FILE *stream, const gs_draft *draft, const char *section, const char *lines)
{
    fwrite(draft->bytes, 1, draft->size, stream);
    if (draft->size)
        fputs(draft->bytes[draft->size - 1] == '\n' ? "\n" : "\n\n", stream);
    fprintf(stream, "%s:\n", section);
    write_indented(stream, lines, INDENT);
}

/* A section with no keys loses the {} or null that may stand for them. */
static void insert(FILE *stream, const gs_draft *draft, entry section, const char *lines)
{
    const char *line = draft->bytes;
    for (size_t i = 0; i < section.key->start_mark.line; i++)
        line = next_line(line);
    const char *rest = next_line(line);
    const char *value = line + strcspn(line, ":\n");
    value += *value == ':';
    fwrite(draft->bytes, 1, (size_t)(value - draft->bytes), stream);
    size_t indent = section.key->start_mark.column + INDENT;
    if (gs_node_has_keys(section.value)) {
        indent = section.value->start_mark.column;
    } else {
        value += strcspn(value, "#\r\n");
        fputs(*value == '#' ? " " : "", stream);
    }
    fprintf(stream, "%.*s\n", (int)strcspn(value, "\n"), value);
    write_indented(stream, lines, indent);
    fwrite(rest, 1, draft->size - (size_t)(rest - draft->bytes), stream);
}

int gs_draft_add(gs_draft *draft, const char *section, const char *lines, gs_error *error)
{
    char *bytes = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&bytes, &size);
    if (!stream)
        gs_out_of_memory();
    entry known = find_section(draft, section);
    if (known.key)
        insert(stream, draft, known, lines);
    else
        append(stream, draft, section, lines);
    if (fclose(stream) != 0)
        gs_out_of_memory();
    free(draft->bytes);
    draft->bytes = bytes;
    draft->size = size;

    gs_config config = {0};
    bool fits = parse(draft, error) == 0 && gs_config_read(&config, &draft->document, error) == 0 &&
                gs_node_has_keys(find_section(draft, section).value);
    gs_config_free(&config);
    if (fits)
        return 0;
    return gs_fail(error, GS_BAD_CALL,
                   "lines cannot be added under '%s:' in %s. Save it as UTF-8, with each section "
                   "at the start of a line and each key on a line of its own, or name a new file "
                   "with --config.",
                   section, draft->document.path);
}

void gs_draft_free(gs_draft *draft)
{
    gs_document_free(&draft->document);
    free(draft->bytes);
}
