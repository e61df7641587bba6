#include "config/config.h"

#include "analysis/rules.h"
#include "config/recording_fields.h"
#include "util/spelling.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#define DEFAULT_NOISE 0.05

typedef struct {
    gs_config *config;
    gs_document *document;
    gs_error *error;
} reader;

typedef struct {
    char range[1024], loop[1024];
    int64_t from, to, deadline;
} report_section;

static const gs_field report_fields[] = {
    GS_FIELD(report_section, deadline, TIME), GS_FIELD(report_section, loop, LOOP),
    GS_FIELD(report_section, range, TEXT),    GS_FIELD(report_section, from, TIME),
    GS_FIELD(report_section, to, TIME),       {0},
};

static const char *keep_unless_empty(gs_config *config, const char *text)
{
    return *text ? gs_arena_copy(&config->arena, text) : NULL;
}

static int read_report(const reader *in, const yaml_node_t *node, const gs_recording *recording)
{
    gs_settings *settings = &in->config->settings;
    report_section report = {.from = -1, .to = -1, .deadline = recording->deadline};
    memcpy(report.loop, recording->loop, sizeof recording->loop);
    if (gs_fields_read(in->document, node, report_fields, &report, in->error) < 0)
        return -1;
    if (report.to >= 0 && report.to <= report.from)
        return gs_document_fail(in->document, node, in->error, "'to' must be later than 'from'.");
    settings->range = keep_unless_empty(in->config, report.range);
    settings->loop = keep_unless_empty(in->config, report.loop);
    settings->from = report.from;
    settings->to = report.to;
    settings->deadline = report.deadline;
    return 0;
}

static int read_thresholds(const reader *in, const yaml_node_t *node)
{
    static const gs_field fields[] = {
        GS_FIELD(gs_settings, min_gain, SHARE),
        {"slow_factor", GS_FIELD_NUMBER, offsetof(gs_settings, slow_factor), .above = 1},
        GS_FIELD(gs_settings, low_occupancy, SHARE),
        {"min_iterations", GS_FIELD_COUNT, offsetof(gs_settings, min_iterations), .above = 1},
        {0},
    };
    return gs_fields_read(in->document, node, fields, &in->config->settings, in->error);
}

/* A single item may stand for a list of one. */
static int read_list(const reader *in, const yaml_node_t *node,
                     int (*read_item)(const reader *, const yaml_node_t *))
{
    if (gs_node_is_empty(node))
        return 0;
    if (node->type != YAML_SEQUENCE_NODE)
        return read_item(in, node);
    for (const yaml_node_item_t *item = node->data.sequence.items.start;
         item < node->data.sequence.items.top; item++)
        if (read_item(in, yaml_document_get_node(&in->document->tree, *item)) < 0)
            return -1;
    return 0;
}

static const char *read_pattern(const reader *in, const yaml_node_t *node)
{
    const char *text = gs_node_is_empty(node) ? NULL : gs_node_text(node);
    if (text && *text && strnlen(text, PATH_MAX) < PATH_MAX)
        return gs_arena_copy(&in->config->arena, text);
    gs_document_fail(in->document, node, in->error,
                     "expected one name or pattern of up to 4,095 bytes, such as \"mylib::*\".");
    return NULL;
}

static const char *read_rule(const reader *in, const yaml_node_t *node)
{
    gs_spelling spelling = {.typed = read_pattern(in, node)};
    if (!spelling.typed)
        return NULL;
    for (size_t i = 0; gs_rule_name(i); i++) {
        if (fnmatch(spelling.typed, gs_rule_name(i), 0) == 0)
            return spelling.typed;
        gs_spelling_offer(&spelling, gs_rule_name(i));
    }
    gs_document_fail(in->document, node, in->error, "'%.60s' is not a rule. %s", spelling.typed,
                     gs_spelling_hint(&spelling));
    return NULL;
}

static int read_library_frame(const reader *in, const yaml_node_t *node)
{
    const char *pattern = read_pattern(in, node);
    if (pattern)
        GS_PUSH(in->config->settings.library_frames, pattern);
    return pattern ? 0 : -1;
}

static int read_forbidden_rule(const reader *in, const yaml_node_t *node)
{
    const char *rule = read_rule(in, node);
    if (rule)
        GS_PUSH(in->config->budgets.forbid, rule);
    return rule ? 0 : -1;
}

static int read_suppression(const reader *in, const yaml_node_t *node)
{
    typedef struct {
        const yaml_node_t *rule, *function, *reason;
    } entry;
    static const gs_field fields[] = {GS_FIELD(entry, rule, NODE),
                                      GS_FIELD(entry, function, NODE),
                                      GS_FIELD(entry, reason, NODE),
                                      {0}};
    entry given = {0};
    gs_suppression suppression = {0};
    if (gs_fields_read(in->document, node, fields, &given, in->error) < 0)
        return -1;
    if (!given.rule && !given.function)
        return gs_document_fail(in->document, node, in->error,
                                "a suppression needs a rule, a function or both.");
    if (given.rule)
        suppression.rule = read_rule(in, given.rule);
    if (given.rule && !suppression.rule)
        return -1;
    if (given.function)
        suppression.function = read_pattern(in, given.function);
    if (given.function && !suppression.function)
        return -1;
    GS_PUSH(in->config->settings.suppressions, suppression);
    return 0;
}

static int read_baseline(const reader *in, const yaml_node_t *node)
{
    static const gs_field fields[] = {
        GS_FIELD(gs_baseline, trace, PATH),
        GS_FIELD(gs_baseline, iteration, TIME),
        GS_FIELD(gs_baseline, window, TIME),
        GS_FIELD(gs_baseline, noise, SHARE),
        {0},
    };
    gs_baseline *baseline = &in->config->budgets.baseline;
    if (gs_fields_read(in->document, node, fields, baseline, in->error) < 0)
        return -1;
    if ((*baseline->trace != 0) + (baseline->iteration >= 0) + (baseline->window >= 0) > 1)
        return gs_document_fail(in->document, node, in->error,
                                "a baseline is one of trace, iteration and window. Keep one.");
    return 0;
}

static int read_budgets(const reader *in, const yaml_node_t *node)
{
    typedef struct {
        gs_budgets limits; /* first, so that its members' offsets hold for the whole */
        const yaml_node_t *forbid, *baseline;
    } section;
    static const gs_field fields[] = {
        GS_FIELD(gs_budgets, allocations, NUMBER),
        GS_FIELD(gs_budgets, syncs, NUMBER),
        GS_FIELD(gs_budgets, pageable_copies, NUMBER),
        GS_FIELD(gs_budgets, module_loads, NUMBER),
        GS_FIELD(gs_budgets, launches, NUMBER),
        GS_FIELD(gs_budgets, copies, NUMBER),
        GS_FIELD(gs_budgets, idle_share, SHARE),
        GS_FIELD(gs_budgets, p50, TIME),
        GS_FIELD(gs_budgets, p99, TIME),
        GS_FIELD(gs_budgets, max, TIME),
        GS_FIELD(gs_budgets, deadline_misses, COUNT),
        GS_FIELD(section, forbid, NODE),
        GS_FIELD(section, baseline, NODE),
        {0},
    };
    section given = {.limits = in->config->budgets};
    if (gs_fields_read(in->document, node, fields, &given, in->error) < 0)
        return -1;
    in->config->budgets = given.limits;
    in->config->has_budgets = gs_node_has_keys(node);
    if (read_list(in, given.forbid, read_forbidden_rule) < 0)
        return -1;
    return read_baseline(in, given.baseline);
}

static const gs_budgets no_budgets = {
    .launches = -1,
    .copies = -1,
    .allocations = -1,
    .syncs = -1,
    .pageable_copies = -1,
    .module_loads = -1,
    .idle_share = -1,
    .p50 = -1,
    .p99 = -1,
    .max = -1,
    .deadline_misses = -1,
    .baseline = {.iteration = -1, .window = -1, .noise = DEFAULT_NOISE},
};

int gs_config_read(gs_config *config, gs_document *document, gs_error *error)
{
    *config =
        (gs_config){.path = document->path, .settings = GS_SETTINGS_DEFAULT, .budgets = no_budgets};
    const reader in = {config, document, error};
    gs_sections sections;
    gs_recording recording;
    if (gs_sections_read(document, &sections, error) < 0 ||
        gs_recording_read(&recording, document, error) < 0 ||
        read_report(&in, sections.report, &recording) < 0 ||
        read_thresholds(&in, sections.thresholds) < 0 ||
        read_list(&in, sections.library_frames, read_library_frame) < 0 ||
        read_list(&in, sections.suppress, read_suppression) < 0)
        return -1;
    return read_budgets(&in, sections.budgets);
}

static int read_variables(gs_config *config, gs_error *error)
{
    report_section report = {.deadline = config->settings.deadline};
    if (gs_field_set_from_variable(gs_field_find(report_fields, "deadline"), &report, error) < 0 ||
        gs_field_set_from_variable(gs_field_find(report_fields, "loop"), &report, error) < 0)
        return -1;
    config->settings.deadline = report.deadline;
    if (*report.loop)
        config->settings.loop = gs_arena_copy(&config->arena, report.loop);
    return 0;
}

int gs_config_load(gs_config *config, const char *path, gs_error *error)
{
    *config = (gs_config){0};
    gs_document document;
    if (gs_document_load(&document, path, error) < 0)
        return -1;
    int result = gs_config_read(config, &document, error);
    gs_document_free(&document);
    return result < 0 ? -1 : read_variables(config, error);
}

void gs_config_free(gs_config *config)
{
    free(config->settings.library_frames.at);
    free(config->settings.suppressions.at);
    free(config->budgets.forbid.at);
    gs_arena_free(&config->arena);
    *config = (gs_config){0};
}
