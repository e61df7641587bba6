#include "config/config.h"
#include "config/rank.h"
#include "config/recording_fields.h"
#include "util/numbers.h"

#include <setjmp.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

static gs_error error;

static int read_bytes(gs_config *config, const char *bytes, size_t size)
{
    gs_document document;
    *config = (gs_config){0};
    int result = gs_document_parse(&document, "ci/g.yaml", bytes, size, &error);
    if (result == 0)
        result = gs_config_read(config, &document, &error);
    gs_document_free(&document);
    return result;
}

static void assert_refused(const char *text, const char *message)
{
    gs_config config;
    assert_int_equal(read_bytes(&config, text, strlen(text)), -1);
    gs_config_free(&config);
    assert_int_equal(error.status, GS_BAD_CALL);
    if (!strstr(error.message, message))
        fail_msg("'%s' lacks '%s'", error.message, message);
}

static void assert_p99_is_5ms(const char *bytes, size_t size)
{
    gs_config config;
    if (read_bytes(&config, bytes, size) < 0)
        fail_msg("%s", error.message);
    assert_int_equal(config.budgets.p99, 5 * GS_MS);
    gs_config_free(&config);
}

static void forms_that_people_save_read_the_same(void **state)
{
    (void)state;
    static const char *const forms[] = {
        "budgets:\n  p99: 5ms\n",
        "budgets:\r\n  p99: 5 ms\r\n",
        "\ufeffbudgets:\n  p99: \"0.005s\"",
        "---\nbudgets: {p99: '5000 \u00b5s'} # note\n...\n",
        "{\"budgets\": {\"p99\": \"5e6ns\"}}",
        "record:\nsuppress: []\nbudgets:\n    p99:   5\u00a0MS  \n---\n",
        "report: {deadline: &limit 5ms}\nbudgets: {p99: *limit}",
    };
    for (size_t i = 0; i < GS_COUNT(forms); i++)
        assert_p99_is_5ms(forms[i], strlen(forms[i]));
    char utf16[64] = "\xff\xfe";
    for (size_t i = 0; forms[0][i]; i++)
        utf16[2 + 2 * i] = forms[0][i];
    assert_p99_is_5ms(utf16, 2 + 2 * strlen(forms[0]));
}

static void every_section_is_read(void **state)
{
    (void)state;
    static const char text[] = "record: {loop: 'kernel:blur', deadline: 1ms}\n"
                               "report: {deadline: 2ms, from: 1s, range: step}\n"
                               "thresholds: {min-gain: 5%, min_iterations: '8'}\n"
                               "library_frames: 'util::*'\n"
                               "suppress: [{function: save, reason: needed}]\n"
                               "budgets: {forbid: [jitter], baseline: {trace: good}}\n";
    gs_config config;
    assert_int_equal(read_bytes(&config, text, strlen(text)), 0);
    const gs_settings *settings = &config.settings;
    assert_string_equal(settings->loop, "kernel:blur");
    assert_string_equal(settings->range, "step");
    assert_int_equal(settings->deadline, 2 * GS_MS);
    assert_int_equal(settings->from, GS_SECOND);
    assert_int_equal(settings->to, -1);
    assert_float_equal(settings->min_gain, 0.05, 1e-9);
    assert_int_equal(settings->min_iterations, 8);
    assert_string_equal(settings->library_frames.at[0], "util::*");
    assert_string_equal(settings->suppressions.at[0].function, "save");
    assert_null(settings->suppressions.at[0].rule);
    assert_string_equal(config.budgets.forbid.at[0], "jitter");
    assert_string_equal(config.budgets.baseline.trace, "ci/good");
    assert_true(config.budgets.syncs < 0);
    gs_config_free(&config);
}

static void mistakes_get_their_line_and_a_remedy(void **state)
{
    (void)state;
    assert_refused("\nbudget:\n", "ci/g.yaml:2: unknown key 'budget'. Did you mean 'budgets'?");
    assert_refused("record:\r\n  ring: 1s\r\n  lihgt: on", ":3: unknown key 'lihgt'. Did you mean");
    assert_refused("thresholds: {xyzzy: 1}", "The choices are min_gain, slow_factor");
    assert_refused("budgets:\n  p99: 5", ":2: p99: '5' has no unit");
    assert_refused("budgets:\n  p99:\n", ":2: p99 needs one value");
    assert_refused("budgets:\n  syncs: 1\n  syncs: 2", ":3: syncs is given twice");
    assert_refused("budgets:\n  syncs:1", "with a space after the colon");
    assert_refused("budgets:\n\tsyncs: 1", ":2: this is not valid YAML: indent with spaces");
    assert_refused("budgets:\n  p50:\u00a01ms\n  p99: 2ms", ":2: this is not valid YAML: replace");
    assert_refused("```yaml\nbudgets:\n```", ":1: this is not valid YAML: remove");
    assert_refused("budgets: {p99: 2ms", "this is not valid YAML: did not find");
    assert_refused("budgets:\n  forbid:\n  - hiden_sync", ":3: 'hiden_sync' is not a rule. Did "
                                                          "you mean 'hidden-sync'?");
    assert_refused("budgets: {baseline: {trace: a, window: 1s}}", "Keep one");
    assert_refused("thresholds: {slow_factor: 1}", "must be more than 1");
    assert_refused("report: {from: 2s, to: 1s}", "later than");
    assert_refused("suppress: [{reason: all}]", "a rule, a function or both");
    assert_refused("\n# caf\xe9\n", ":2: ");
    assert_refused("record:\n---\nbudgets:", ":3: a second document");
    assert_refused("library_frames: &loop [*loop]", "expected one name or pattern");
    assert_refused("record: {output: \"a\\0b\"}", "zero byte");
}

static void assert_repetition_refused(const char *start, const char *piece, size_t count,
                                      const char *message)
{
    char *text = gs_alloc(strlen(start) + count * strlen(piece) + 1, 1), *end = stpcpy(text, start);
    while (count--)
        end = stpcpy(end, piece);
    assert_refused(text, message);
    free(text);
}

static void limits_are_enforced(void **state)
{
    (void)state;
    assert_repetition_refused("suppress: ", "[", 500000, "nested more than 16");
    assert_repetition_refused("library_frames:\n", "- a\n", GS_CONFIG_MAX_NODES, "20,000");
    assert_repetition_refused("#", " ", GS_CONFIG_MAX_BYTES, "larger than 1 MiB");
}

static void variables_steer_the_recorder(void **state)
{
    (void)state;
    gs_recording recording;
    clearenv();
    setenv("GAPSCOPE_CONFIG", "/dev/null", 1);
    setenv("GAPSCOPE_MAX_SIZE", "2 MiB", 1);
    setenv("GAPSCOPE_GRAPH_NODES", "Yes", 1);
    setenv("GAPSCOPE_RING", "", 1);
    assert_int_equal(gs_recording_load(&recording, &error), 0);
    assert_int_equal(recording.max_size, 2 << 20);
    assert_true(recording.graph_nodes && recording.python_lines && !recording.ring);
    setenv("GAPSCOPE_RING", "soon", 1);
    assert_int_equal(gs_recording_load(&recording, &error), -1);
    assert_non_null(strstr(error.message, "GAPSCOPE_RING: 'soon' is not a time"));
}

static void the_innermost_launcher_gives_the_rank(void **state)
{
    (void)state;
    clearenv();
    setenv("SLURM_JOB_ID", "77", 1);
    setenv("SLURM_PROCID", "0", 1);
    assert_int_equal(gs_rank_of_process().rank, -1);
    setenv("SLURM_STEP_ID", "2", 1);
    gs_rank task = gs_rank_of_process();
    assert_int_equal(task.rank, 0);
    assert_string_equal(task.job, "77.2");
    setenv("RANK", "5", 1);
    assert_int_equal(gs_rank_of_process().rank, 5);
    assert_int_equal(gs_rank_of_trace("a.rank1.org.rank12.400.gapscope"), 12);
    assert_int_equal(gs_rank_of_trace("a.ranked.400.gapscope"), -1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(forms_that_people_save_read_the_same),
        cmocka_unit_test(every_section_is_read),
        cmocka_unit_test(mistakes_get_their_line_and_a_remedy),
        cmocka_unit_test(limits_are_enforced),
        cmocka_unit_test(variables_steer_the_recorder),
        cmocka_unit_test(the_innermost_launcher_gives_the_rank),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
