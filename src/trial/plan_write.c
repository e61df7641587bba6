#include "trial/plan_files.h"
#include "trial/plan_format.h"
#include "util/text.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <yaml.h>

#define HEADING                                                                                    \
    "# A plan for 'gapscope apply': see gapscope-plan(5). Its version comes last, so that a\n"     \
    "# copy that was cut short is refused.\n"

typedef struct {
    yaml_document_t tree;
    gs_arena arena;
    gs_plan_files files;
} draft;

/* libyaml's builders return 0 when memory runs out. */
static int made(int result)
{
    if (!result)
        gs_out_of_memory();
    return result;
}

static int scalar(draft *out, const char *tag, const char *text, yaml_scalar_style_t style)
{
    return made(yaml_document_add_scalar(&out->tree, (yaml_char_t *)gs_arena_copy(&out->arena, tag),
                                         (yaml_char_t *)gs_arena_copy(&out->arena, text), -1,
                                         style));
}

static int word(draft *out, const char *text)
{
    return scalar(out, NULL, text, YAML_PLAIN_SCALAR_STYLE);
}

/* In quotes, no reader takes it for a number or for null. */
static int quoted(draft *out, const char *text)
{
    char *repaired = gs_arena_copy(&out->arena, text);
    gs_utf8_repair(repaired);
    return scalar(out, NULL, repaired, YAML_DOUBLE_QUOTED_SCALAR_STYLE);
}

static int path(draft *out, const char *text)
{
    char *repaired = gs_arena_copy(&out->arena, text);
    gs_utf8_repair(repaired);
    if (strcmp(repaired, text) == 0)
        return quoted(out, text);
    char *escaped = gs_arena_alloc(&out->arena, 3 * strlen(text) + 1), *end = escaped;
    for (size_t i = 0; text[i]; i++)
        end += sprintf(end, text[i] == '%' || text[i] != repaired[i] ? "%%%02x" : "%c",
                       (unsigned char)text[i]);
    return scalar(out, GS_PLAN_ESCAPED_TAG, escaped, YAML_DOUBLE_QUOTED_SCALAR_STYLE);
}

static int number(draft *out, int64_t value)
{
    return word(out, gs_arena_print(&out->arena, "%" PRId64, value));
}

static void put(draft *out, int mapping, const char *key, int value)
{
    made(yaml_document_append_mapping_pair(&out->tree, mapping, word(out, key), value));
}

static int put_list(draft *out, int mapping, const char *key, yaml_sequence_style_t style)
{
    int list = made(yaml_document_add_sequence(&out->tree, NULL, style));
    put(out, mapping, key, list);
    return list;
}

static int add_entry(draft *out, int list)
{
    int entry = made(yaml_document_add_mapping(&out->tree, NULL, YAML_BLOCK_MAPPING_STYLE));
    made(yaml_document_append_sequence_item(&out->tree, list, entry));
    return entry;
}

static void add_file(draft *out, int list, const gs_plan_file *file)
{
    int entry = add_entry(out, list);
    put(out, entry, "path", path(out, file->path));
    if (file->build_id) {
        put(out, entry, "build_id", quoted(out, file->build_id));
    } else {
        put(out, entry, "digest", quoted(out, file->digest));
        put(out, entry, "size", number(out, file->size));
    }
    if (file->in_command)
        put(out, entry, "in_command", word(out, "true"));
}

static void add_place(draft *out, int list, const gs_plan_place *place)
{
    int entry = add_entry(out, list);
    const gs_plan_file *file = gs_plan_files_find(&out->files, place);
    put(out, entry, "file", path(out, file ? file->path : place->file));
    if (place->is_python)
        put(out, entry, "line", number(out, place->position));
    else
        put(out, entry, "offset",
            word(out, gs_arena_print(&out->arena, "0x%" PRIx64, (uint64_t)place->position)));
    if (place->label)
        put(out, entry, "label", quoted(out, place->label));
}

static void put_settings(draft *out, int entry, unsigned settings)
{
    int list = put_list(out, entry, "settings", YAML_FLOW_SEQUENCE_STYLE);
    for (unsigned bit = 0; gs_plan_setting_name(bit); bit++)
        if (settings >> bit & 1)
            made(yaml_document_append_sequence_item(&out->tree, list,
                                                    word(out, gs_plan_setting_name(bit))));
}

static void add_experiment(draft *out, int list, const gs_experiment *experiment)
{
    int entry = add_entry(out, list);
    gs_experiment_kind kind = experiment->kind;
    put(out, entry, "name", word(out, gs_experiment_name(kind)));
    if (kind == GS_EXPERIMENT_GRAPH && experiment->period)
        put(out, entry, "period", number(out, experiment->period));
    if (kind == GS_EXPERIMENT_GRAPH && experiment->length)
        put(out, entry, "length", number(out, experiment->length));
    if (experiment->measured > 0)
        put(out, entry, "measured",
            word(out, gs_arena_print(&out->arena, "%.2f", experiment->measured)));
    if (experiment->independent)
        put(out, entry, "independent", word(out, "true"));
    if (gs_experiment_assumption(experiment))
        put(out, entry, "assumes", quoted(out, gs_experiment_assumption(experiment)));
    if (kind == GS_EXPERIMENT_SETTINGS) {
        put_settings(out, entry, experiment->settings);
    } else if (experiment->places.count) {
        int places = put_list(out, entry, "places", YAML_BLOCK_SEQUENCE_STYLE);
        GS_EACH(place, experiment->places)
            add_place(out, places, place);
    }
}

static void build_tree(draft *out, const gs_plan *plan)
{
    made(yaml_document_initialize(&out->tree, NULL, NULL, NULL, 1, 1));
    int root = made(yaml_document_add_mapping(&out->tree, NULL, YAML_BLOCK_MAPPING_STYLE));
    int files = put_list(out, root, "files", YAML_BLOCK_SEQUENCE_STYLE);
    GS_EACH(file, out->files)
        add_file(out, files, file);
    int experiments = put_list(out, root, "experiments", YAML_BLOCK_SEQUENCE_STYLE);
    GS_EACH(experiment, plan->experiments)
        add_experiment(out, experiments, experiment);
    put(out, root, "version", word(out, GS_PLAN_VERSION));
}

/* Takes the tree. */
static int emit(yaml_document_t *tree, FILE *stream, gs_error *error)
{
    yaml_emitter_t emitter;
    made(yaml_emitter_initialize(&emitter));
    yaml_emitter_set_output_file(&emitter, stream);
    yaml_emitter_set_unicode(&emitter, 1);
    yaml_emitter_set_width(&emitter, -1);
    fputs(HEADING, stream);
    bool written = yaml_emitter_dump(&emitter, tree) && yaml_emitter_close(&emitter) &&
                   fflush(stream) == 0 && !ferror(stream);
    int cause = errno;
    yaml_emitter_delete(&emitter);
    if (written)
        return 0;
    return gs_fail(error, GS_BAD_CALL, "cannot write the plan: %s. Save it somewhere else.",
                   strerror(cause));
}

int gs_plan_write(const gs_plan *plan, char *const *command, FILE *stream, gs_error *error)
{
    draft out = {0};
    int result = gs_plan_files_gather(&out.files, &out.arena, plan, command, error);
    if (result == 0) {
        build_tree(&out, plan);
        result = emit(&out.tree, stream, error);
    }
    free(out.files.at);
    gs_arena_free(&out.arena);
    return result;
}
