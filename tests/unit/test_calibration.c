#include "calibrate/cache.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <cmocka.h>

static void costs_are_kept_for_each_gpu(void **state)
{
    (void)state;
    char folder[] = "/tmp/gapscope-test-XXXXXX", path[PATH_MAX];
    assert_non_null(mkdtemp(folder));
    setenv("XDG_CACHE_HOME", folder, 1);
    gs_calibration saved = {0}, loaded;
    gs_error error;
    gs_calibration_set(&saved, "launch", 1);
    gs_calibration_set(&saved, "pinned_h2d_mbps", 50000);
    gs_calibration_set(&saved, "launch", 3800);
    assert_int_equal(gs_calibration_save(&saved, "One GPU", &error), 0);

    assert_false(gs_calibration_load(&loaded, "Another GPU"));
    assert_true(gs_calibration_load(&loaded, "One GPU"));
    assert_int_equal(loaded.count, 2);
    assert_int_equal(gs_calibration_get(&loaded, "launch"), 3800);
    assert_int_equal(gs_calibration_get(&loaded, "pinned_h2d_mbps"), 50000);
    assert_int_equal(gs_calibration_get(&loaded, "round_trip"), -1);

    assert_true(gs_calibration_path(path, "One GPU"));
    assert_int_equal(unlink(path), 0);
    *strrchr(path, '/') = '\0';
    assert_int_equal(rmdir(path), 0);
    assert_int_equal(rmdir(folder), 0);
}

static void damaged_lines_are_ignored(void **state)
{
    (void)state;
    static const char *const lines[] = {
        "",           "launch",      "launch \n", "launch -4",
        "launch 4us", "# launch 4 ", " 4",        "launch 99999999999999999999",
    };
    gs_calibration costs = {0};
    for (size_t i = 0; i < sizeof lines / sizeof *lines; i++)
        gs_calibration_parse(&costs, lines[i]);
    assert_int_equal(costs.count, 0);
}

static void an_unwritable_cache_names_the_remedy(void **state)
{
    (void)state;
    gs_error error;
    setenv("XDG_CACHE_HOME", "/dev/null", 1);
    assert_int_equal(gs_calibration_save(&(gs_calibration){0}, "One GPU", &error), -1);
    assert_non_null(strstr(error.message, "XDG_CACHE_HOME"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(costs_are_kept_for_each_gpu),
        cmocka_unit_test(damaged_lines_are_ignored),
        cmocka_unit_test(an_unwritable_cache_names_the_remedy),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
