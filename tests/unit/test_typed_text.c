#include "util/numbers.h"
#include "util/quantity.h"
#include "util/text.h"

#include <setjmp.h>
#include <string.h>

#include <cmocka.h>

static gs_error error;

static void times_and_sizes_are_exact(void **state)
{
    (void)state;
    static const struct {
        int (*parse)(const char *, const char *, int64_t *, gs_error *);
        const char *text;
        int64_t value;
    } cases[] = {
        {gs_time_parse, "0", 0},
        {gs_time_parse, ".5 us", 500},
        {gs_time_parse, "2min", 120 * GS_SECOND},
        {gs_time_parse, "86400.000000001s", 86400 * GS_SECOND + 1},
        {gs_size_parse, "500MB", 500000000},
        {gs_size_parse, "1.5g", 3 << 29},
        {gs_count_parse, "1e3", 1000},
    };
    for (size_t i = 0; i < GS_COUNT(cases); i++) {
        int64_t value;
        assert_int_equal(cases[i].parse("x", cases[i].text, &value, &error), 0);
        assert_int_equal(value, cases[i].value);
    }
}

static void doubtful_quantities_are_refused(void **state)
{
    (void)state;
    static const char *const times[] = {"",      "5",  "-1ms",   "1,5ms", "5ms later",
                                        "nan s", "ms", "0x10ms", "1e30s", "1.2.3s"};
    int64_t whole;
    double share;
    for (size_t i = 0; i < GS_COUNT(times); i++)
        assert_int_equal(gs_time_parse("x", times[i], &whole, &error), -1);
    assert_int_equal(gs_count_parse("x", "1.5", &whole, &error), -1);
    assert_int_equal(gs_share_parse("x", "25", &share, &error), -1);
    assert_non_null(strstr(error.message, "write 25%"));
}

static void broken_utf8_is_repaired(void **state)
{
    (void)state;
    char text[] = "\u00e9 \xc0\x80 \xed\xa0\x80 \U0001f600 \xe2\x82";
    gs_utf8_repair(text);
    assert_string_equal(text, "\u00e9 ?? ??? \U0001f600 ??");
}

static void text_stays_text(void **state)
{
    (void)state;
    gs_arena arena = {0};
    assert_string_equal(gs_text_printable(&arena, "\u00e9\x1b[0m\xc2\x9b\xff"),
                        "\u00e9\\x1b[0m\\u009b\\xff");
    assert_string_equal(gs_text_shell_word(&arena, "out/a.b"), "out/a.b");
    assert_string_equal(gs_text_shell_word(&arena, ""), "''");
    assert_string_equal(gs_text_shell_word(&arena, "it's $(x)"), "'it'\\''s $(x)'");
    assert_string_equal(gs_text_shell_word(&arena, "'\\\n"), "$'\\'\\\\\\x0a'");
    gs_arena_free(&arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(times_and_sizes_are_exact),
        cmocka_unit_test(doubtful_quantities_are_refused),
        cmocka_unit_test(broken_utf8_is_repaired),
        cmocka_unit_test(text_stays_text),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
