#include "config/fields.h"
#include "trial/plan_files.h"
#include "trial/plan_format.h"
#include "util/spelling.h"

#include <elf.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#define HEXADECIMAL "0123456789abcdefABCDEF"
#define SAVE_AGAIN "save it again with 'gapscope try --save'."
#define REFUSE(in, node, ...) gs_document_fail(&(in)->document, node, (in)->error, __VA_ARGS__)

typedef struct {
    gs_document document;
    gs_plan *plan;
    gs_plan_files files;
    gs_error *error;
} reader;

typedef int item_reader(reader *in, const yaml_node_t *item);

static int read_list(reader *in, const yaml_node_t *list, const char *key, item_reader *read_item)
{
    if (!list)
        return 0;
    if (list->type != YAML_SEQUENCE_NODE)
        return REFUSE(in, list,
                      "%s needs a list. Start each entry with '- ', or write [] for none.", key);
    for (const yaml_node_item_t *item = list->data.sequence.items.start;
         item < list->data.sequence.items.top; item++)
        if (read_item(in, yaml_document_get_node(&in->document.tree, *item)) < 0)
            return -1;
    return 0;
}

/* In decimal, or in hexadecimal after 0x. Without a node, `value` stays as it is. */
static int read_number(reader *in, const yaml_node_t *node, const char *key, int64_t least,
                       int64_t most, int64_t *value)
{
    if (!node)
        return 0;
    const char *text = gs_node_text(node) ? gs_node_text(node) : "";
    bool hexadecimal = strncasecmp(text, "0x", 2) == 0;
    const char *digits = hexadecimal ? text + 2 : text;
    errno = 0;
    *value = strtoll(digits, NULL, hexadecimal ? 16 : 10);
    if (!*digits || digits[strspn(digits, hexadecimal ? HEXADECIMAL : "0123456789")])
        return REFUSE(in, node, "%s: '%.60s' is not a whole number. Write one such as 12 or 0x1f.",
                      key, text);
    if (errno || *value < least || *value > most)
        return REFUSE(in, node, "%s: %.60s is out of range. Write one from %lld to %lld.", key,
                      text, (long long)least, (long long)most);
    return 0;
}

/* Without a node, `text` stays as it is. */
static int read_text(reader *in, const yaml_node_t *node, const char *key, const char **text)
{
    if (node && (!gs_node_text(node) || gs_node_is_empty(node)))
        return REFUSE(in, node, "%s needs one value, on the same line.", key);
    if (node)
        *text = gs_arena_copy(&in->plan->arena, gs_node_text(node));
    return 0;
}

static int read_identity(reader *in, const yaml_node_t *node, const char *key, const char **text)
{
    if (read_text(in, node, key, text) < 0)
        return -1;
    if (*text && (!**text || (*text)[strspn(*text, "0123456789abcdef")]))
        return REFUSE(
            in, node,
            "%s: '%.60s' may have only the digits 0 to 9 and a to f. Mend it, or " SAVE_AGAIN, key,
            *text);
    return 0;
}

static bool unescape(char *text)
{
    char *out = text;
    for (; *text; text++) {
        if (*text != '%') {
            *out++ = *text;
            continue;
        }
        if (strspn(text + 1, HEXADECIMAL) < 2 || strncmp(text, "%00", 3) == 0)
            return false;
        *out++ = (char)strtol((char[]){text[1], text[2], '\0'}, NULL, 16);
        text += 2;
    }
    *out = '\0';
    return true;
}

/* A relative one counts from the plan's folder. */
static const char *read_path(reader *in, const yaml_node_t *entry, const yaml_node_t *node,
                             const char *key)
{
    char *path = node ? gs_arena_copy(&in->plan->arena, gs_node_text(node)) : NULL;
    if (!path || !*path || gs_node_is_empty(node)) {
        REFUSE(in, node ? node : entry, "this entry names no file. Add '%s: /path/to/it'.", key);
        return NULL;
    }
    if (strcmp((const char *)node->tag, GS_PLAN_ESCAPED_TAG) == 0 && !unescape(path)) {
        REFUSE(in, node,
               "in an escaped path, each %% starts a byte such as %%e9. Write %%25 for %%.");
        return NULL;
    }
    const char *own = in->document.path;
    int folder = *path == '/' ? 0 : (int)(basename(own) - own);
    return gs_arena_print(&in->plan->arena, "%.*s%s", folder, own, path);
}

typedef struct {
    const yaml_node_t *path, *build_id, *digest, *size;
    bool in_command;
} file_entry;

static int read_file(reader *in, const yaml_node_t *item)
{
    static const gs_field fields[] = {
        GS_FIELD(file_entry, path, NODE),         GS_FIELD(file_entry, build_id, NODE),
        GS_FIELD(file_entry, digest, NODE),       GS_FIELD(file_entry, size, NODE),
        GS_FIELD(file_entry, in_command, SWITCH), {0},
    };
    file_entry entry = {0};
    gs_plan_file file = {.size = -1};
    if (gs_fields_read(&in->document, item, fields, &entry, in->error) < 0 ||
        !(file.path = read_path(in, item, entry.path, "path")) ||
        read_identity(in, entry.build_id, "build_id", &file.build_id) < 0 ||
        read_identity(in, entry.digest, "digest", &file.digest) < 0 ||
        read_number(in, entry.size, "size", 0, INT64_MAX, &file.size) < 0)
        return -1;
    if (!file.build_id == !file.digest)
        return REFUSE(in, item,
                      "a file needs either a build_id or a digest. Give it one, or " SAVE_AGAIN);
    if (file.build_id && entry.size)
        return REFUSE(in, entry.size, "size goes only with a digest. Remove it.");
    GS_EACH(known, in->files)
        if (strcmp(known->path, file.path) == 0)
            return REFUSE(in, item, "%s is listed twice. Keep one.", file.path);
    file.in_command = entry.in_command;
    GS_PUSH(in->files, file);
    return 0;
}

static gs_experiment *latest_experiment(reader *in)
{
    return &in->plan->experiments.at[in->plan->experiments.count - 1];
}

typedef struct {
    const yaml_node_t *file, *offset, *line, *label;
} place_entry;

static int read_place(reader *in, const yaml_node_t *item)
{
    static const gs_field fields[] = {
        GS_FIELD(place_entry, file, NODE),
        GS_FIELD(place_entry, offset, NODE),
        GS_FIELD(place_entry, line, NODE),
        GS_FIELD(place_entry, label, NODE),
        {0},
    };
    place_entry entry = {0};
    gs_plan_place place = {0};
    if (gs_fields_read(&in->document, item, fields, &entry, in->error) < 0 ||
        !(place.file = read_path(in, item, entry.file, "file")) ||
        read_number(in, entry.offset, "offset", 0, INT64_MAX, &place.position) < 0 ||
        read_number(in, entry.line, "line", 1, INT32_MAX, &place.position) < 0 ||
        read_text(in, entry.label, "label", &place.label) < 0)
        return -1;
    if (!entry.offset == !entry.line)
        return REFUSE(in, item,
                      "a place needs either an offset, in a module, or a line, in a Python file. "
                      "Give it one.");
    place.is_python = entry.line != NULL;
    GS_EACH(file, in->files) {
        if (strcmp(file->path, place.file) != 0)
            continue;
        if (place.is_python && file->build_id)
            return REFUSE(in, entry.line, "only a Python file has lines. Give an offset for %s.",
                          place.file);
        /* The very pointer, by which check_build knows the file's places. */
        place.file = file->path;
        place.build_id = file->build_id;
        gs_experiment *experiment = latest_experiment(in);
        GS_PUSH(experiment->places, place);
        return 0;
    }
    return REFUSE(in, entry.file,
                  "%s is not under files. List it there, with its build_id or digest.", place.file);
}

/* Its number among the names, which end with NULL; or -1. */
static int choose(reader *in, const yaml_node_t *node, const char *what,
                  const char *(*name_of)(unsigned))
{
    gs_spelling spelling = {.typed = gs_node_text(node) ? gs_node_text(node) : ""};
    for (unsigned i = 0; name_of(i); i++) {
        if (strcmp(name_of(i), spelling.typed) == 0)
            return (int)i;
        gs_spelling_offer(&spelling, name_of(i));
    }
    return REFUSE(in, node, "unknown %s '%.60s'. %s", what, spelling.typed,
                  gs_spelling_hint(&spelling));
}

static int read_setting(reader *in, const yaml_node_t *item)
{
    int bit = choose(in, item, "setting", gs_plan_setting_name);
    if (bit < 0)
        return -1;
    latest_experiment(in)->settings |= 1U << bit;
    return 0;
}

static const char *kind_name(unsigned kind)
{
    return gs_experiment_name((gs_experiment_kind)kind);
}

typedef struct {
    const yaml_node_t *name, *settings, *period, *length, *places, *assumes;
    double measured;
    bool independent;
} experiment_entry;

static int check_keys(reader *in, const experiment_entry *entry, gs_experiment_kind kind)
{
    const struct {
        const char *key;
        const yaml_node_t *node;
        bool belongs;
    } keys[] = {
        {"settings", entry->settings, kind == GS_EXPERIMENT_SETTINGS},
        {"places", entry->places, kind != GS_EXPERIMENT_SETTINGS},
        {"period", entry->period, kind == GS_EXPERIMENT_GRAPH},
        {"length", entry->length, kind == GS_EXPERIMENT_GRAPH},
        {"assumes", entry->assumes, kind == GS_EXPERIMENT_PIN || entry->independent},
        {"independent", entry->independent ? entry->name : NULL,
         kind == GS_EXPERIMENT_REUSE || kind == GS_EXPERIMENT_NO_WAIT},
    };
    for (size_t i = 0; i < sizeof keys / sizeof *keys; i++)
        if (keys[i].node && !keys[i].belongs)
            return REFUSE(in, keys[i].node, "the experiment '%s' takes no %s. Remove that key.",
                          gs_experiment_name(kind), keys[i].key);
    return 0;
}

static int read_experiment(reader *in, const yaml_node_t *item)
{
    static const gs_field fields[] = {
        GS_FIELD(experiment_entry, name, NODE),
        GS_FIELD(experiment_entry, settings, NODE),
        GS_FIELD(experiment_entry, period, NODE),
        GS_FIELD(experiment_entry, length, NODE),
        GS_FIELD(experiment_entry, places, NODE),
        GS_FIELD(experiment_entry, assumes, NODE),
        GS_FIELD(experiment_entry, measured, NUMBER),
        GS_FIELD(experiment_entry, independent, SWITCH),
        {0},
    };
    experiment_entry entry = {0};
    if (gs_fields_read(&in->document, item, fields, &entry, in->error) < 0)
        return -1;
    if (!entry.name)
        return REFUSE(in, item, "this experiment has no name. Add one, as in 'name: graph'.");
    int kind = choose(in, entry.name, "experiment", kind_name);
    int64_t period = 0, length = 0;
    const char *assumption;
    if (kind < 0 || check_keys(in, &entry, (gs_experiment_kind)kind) < 0 ||
        read_number(in, entry.period, "period", 0, INT32_MAX, &period) < 0 ||
        read_number(in, entry.length, "length", 1, GS_LONGEST_GRAPH, &length) < 0 ||
        read_text(in, entry.assumes, "assumes", &assumption) < 0)
        return -1;
    GS_PUSH(in->plan->experiments, (gs_experiment){.kind = (gs_experiment_kind)kind,
                                                   .period = (uint32_t)period,
                                                   .length = (uint32_t)length,
                                                   .independent = entry.independent,
                                                   .measured = entry.measured});
    if (read_list(in, entry.settings, "settings", read_setting) < 0)
        return -1;
    if (kind == GS_EXPERIMENT_SETTINGS && !latest_experiment(in)->settings)
        return REFUSE(in, item,
                      "this experiment sets nothing. Add a list such as 'settings: [keep-pool]'.");
    return read_list(in, entry.places, "places", read_place);
}

/* Before all else, since another version may have other keys. */
static int check_version(reader *in, const yaml_node_t *root)
{
    yaml_document_t *tree = &in->document.tree;
    for (size_t i = 0; gs_node_has_keys(root) &&
                       root->data.mapping.pairs.start + i < root->data.mapping.pairs.top;
         i++) {
        const yaml_node_pair_t *pair = &root->data.mapping.pairs.start[i];
        const char *key = gs_node_text(yaml_document_get_node(tree, pair->key));
        const yaml_node_t *value = yaml_document_get_node(tree, pair->value);
        if (!key || strcmp(key, "version") != 0 || gs_node_is_empty(value))
            continue;
        const char *version = gs_node_text(value) ? gs_node_text(value) : "";
        if (strcmp(version, GS_PLAN_VERSION) == 0)
            return 0;
        return REFUSE(in, value,
                      "this plan is of version '%.20s', and " PACKAGE_STRING
                      " reads version " GS_PLAN_VERSION
                      ". Use the release that wrote it, or " SAVE_AGAIN,
                      version);
    }
    return gs_fail(in->error, GS_BAD_CALL,
                   "%s:%zu: there is no 'version: " GS_PLAN_VERSION "', so this is no plan, or was "
                   "cut short. Add that line to a plan that you wrote, or " SAVE_AGAIN,
                   in->document.path, root ? root->start_mark.line + 1 : 1);
}

typedef struct {
    const yaml_node_t *version, *files, *experiments;
} plan_entry;

static int read_tree(reader *in)
{
    static const gs_field fields[] = {
        GS_FIELD(plan_entry, version, NODE),
        GS_FIELD(plan_entry, files, NODE),
        GS_FIELD(plan_entry, experiments, NODE),
        {0},
    };
    const yaml_node_t *root = yaml_document_get_root_node(&in->document.tree);
    plan_entry entry = {0};
    if (check_version(in, root) < 0 ||
        gs_fields_read(&in->document, root, fields, &entry, in->error) < 0 ||
        read_list(in, entry.files, "files", read_file) < 0)
        return -1;
    if (!entry.experiments)
        return REFUSE(
            in, root,
            "the plan has no experiments. Add 'experiments: []' if none is meant, or " SAVE_AGAIN);
    return read_list(in, entry.experiments, "experiments", read_experiment);
}

/* The tree does not show them, and with them a small file can hold millions of places. */
static int check_aliases(reader *in, const char *bytes, size_t size)
{
    yaml_parser_t parser;
    if (!yaml_parser_initialize(&parser))
        gs_out_of_memory();
    yaml_parser_set_input_string(&parser, (const unsigned char *)bytes, size);
    size_t line = 0;
    for (yaml_token_t token; !line && yaml_parser_scan(&parser, &token) && token.type;) {
        line = token.type == YAML_ALIAS_TOKEN ? token.start_mark.line + 1 : 0;
        yaml_token_delete(&token);
    }
    yaml_parser_delete(&parser);
    if (!line)
        return 0;
    return gs_fail(in->error, GS_BAD_CALL, "%s:%zu: a plan has no aliases. Write the value out.",
                   in->document.path, line);
}

static int load(reader *in, const char *path)
{
    FILE *stream = fopen(path, "re");
    char *bytes = gs_alloc(GS_CONFIG_MAX_BYTES + 1, 1);
    size_t size = stream ? fread(bytes, 1, GS_CONFIG_MAX_BYTES + 1, stream) : 0;
    int result = -1;
    if (!stream || ferror(stream))
        gs_fail(in->error, GS_BAD_CALL,
                "cannot read the plan %s: %s. Name the file that 'gapscope try --save' wrote.",
                path, strerror(errno));
    else if (size > GS_CONFIG_MAX_BYTES || memcmp(bytes, ELFMAG, SELFMAG) == 0)
        gs_fail(in->error, GS_BAD_CALL,
                "%s is %s, so it is no plan. Name the file that 'gapscope try --save' wrote first.",
                path, memcmp(bytes, ELFMAG, SELFMAG) == 0 ? "a program" : "larger than 1 MiB");
    else if (gs_document_parse(&in->document, path, bytes, size, in->error) == 0)
        result = check_aliases(in, bytes, size);
    if (stream)
        fclose(stream);
    free(bytes);
    return result;
}

/* Points each place at where its file lies now. */
static int check_build(reader *in, char *const *command)
{
    GS_EACH(file, in->files) {
        gs_error cause;
        const char *path = gs_plan_file_locate(file, &in->plan->arena, command, &cause);
        if (!path)
            return gs_fail(in->error, cause.status, "%s: %s", in->document.path, cause.message);
        GS_EACH(experiment, in->plan->experiments)
            GS_EACH(place, experiment->places)
                if (place->file == file->path)
                    place->file = path;
    }
    return 0;
}

int gs_plan_read(gs_plan *plan, const char *path, char *const *command, gs_error *error)
{
    *plan = (gs_plan){0};
    reader in = {.plan = plan, .error = error};
    int result = load(&in, path) < 0 || read_tree(&in) < 0 ? -1 : check_build(&in, command);
    gs_document_free(&in.document);
    free(in.files.at);
    return result;
}
