/* What `try` works out with no program running: laps, places, speed-ups and verdicts. */
#include "model/build.h"
#include "tests/support/program.h"
#include "trial/graph_fit.h"
#include "trial/judge.h"
#include "trial/laps.h"
#include "trial/measure.h"
#include "trial/places.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#define STEPS 40
#define TIMES(...) (&(gs_values){(int64_t[]){__VA_ARGS__}, GS_COUNT(((int64_t[]){__VA_ARGS__}))})

typedef struct {
    int64_t pause, host; /* before each iteration, and each launch */
    int more_steps;
    bool varies, resident, delayed;
    const char *build_id;
} recipe;

typedef struct {
    gs_trace *trace;
    gs_settings settings;
    gs_model model;
    gs_indexes calls; /* all of them */
    gs_trials trials;
} fixture;

static int set_up(void **state)
{
    *state = gs_alloc(1, sizeof(fixture));
    return 0;
}

static int tear_down(void **state)
{
    fixture *f = *state;
    if (f->trace)
        gs_model_free(&f->model);
    gs_trace_free(f->trace);
    gs_trials_free(&f->trials);
    free(f->calls.at);
    free(f);
    return 0;
}

static int64_t add_line(gs_program *program, int64_t line)
{
    int64_t id = ++program->frames;
    GS_PROGRAM_ADD(program, FRAMES, frame, id, 0, GS_FRAME_NATIVE, 2, 16 * id);
    GS_PROGRAM_ADD(program, SYMBOLS, symbol, id, 0, "main", "main.cu", line);
    return id;
}

/* Each step launches three kernels from two copies of one line, and waits. */
static const gs_loop *record(fixture *f, recipe how)
{
    gs_program program = gs_program_begin(NULL);
    GS_PROGRAM_ADD(&program, MODULES, module, 2, "/proc/self/exe",
                   how.build_id ? how.build_id : "");
    int64_t launches[] = {add_line(&program, 10), add_line(&program, 10)};
    int64_t wait = add_line(&program, 12);
    if (how.delayed) {
        GS_PROGRAM_ADD(&program, HOLES, hole, program.now, program.now + GS_MS, GS_HOLE_PAUSED);
        program.now += GS_MS;
    }
    if (how.resident) {
        program.stream = 2;
        gs_program_launch(&program, "server", GS_SECOND);
        program.stream = 3;
    }
    for (int step = 0; step < STEPS + how.more_steps; step++) {
        program.now += how.pause;
        for (int i = 0; i < 3 + (how.varies ? step % 5 : 0); i++) {
            program.stack = launches[i > 0];
            program.now += how.host;
            gs_program_launch(&program, "step", 2 * GS_US);
        }
        program.stack = wait;
        gs_program_call(&program, "cudaStreamSynchronize", GS_US, program.ready[program.stream]);
    }
    gs_error error;
    f->trace = gs_program_end(&program);
    f->settings = GS_SETTINGS_DEFAULT;
    f->settings.loop = "site:main.cu:12";
    f->settings.deadline = how.pause;
    assert_int_equal(gs_model_build(&f->model, f->trace, &f->settings, NULL, &error), 0);
    for (uint32_t i = 0; i < f->trace->calls.count; i++)
        GS_PUSH(f->calls, i);
    assert_non_null(gs_model_main_loop(&f->model));
    return gs_model_main_loop(&f->model);
}

static gs_course course_of(fixture *f, recipe how)
{
    const gs_loop *loop = record(f, how);
    return gs_course_make(&f->model, loop, &f->calls);
}

static void a_lap_is_whole_iterations(void **state)
{
    gs_course course = course_of(*state, (recipe){0});
    assert_int_equal(course.count, 3 * STEPS);
    assert_int_equal(course.lap.last - course.lap.first, 3 * course.iterations);
    assert_true(course.iterations > STEPS / 2);
    assert_true(course.lap.waits && !course.lap.through && !course.lap.pause && !course.rough);
}

static void the_window_runs_through_its_last_launch(void **state)
{
    fixture *f = *state;
    record(f, (recipe){0});
    gs_lap lap = gs_course_make(&f->model, NULL, &f->calls).lap;
    assert_int_equal(lap.first, 0);
    assert_int_equal(lap.last, 3 * STEPS - 1);
    assert_true(lap.through);
}

static void the_window_ends_with_the_last_launchs_work(void **state)
{
    fixture *f = *state;
    record(f, (recipe){0});
    assert_int_equal(gs_course_make(&f->model, NULL, &f->calls).span.end,
                     f->trace->ops.at[f->trace->ops.count - 1].end);
}

static void a_paced_lap_leaves_out_only_the_pauses(void **state)
{
    gs_course course = course_of(*state, (recipe){.pause = 10 * GS_MS, .host = 20 * GS_US});
    assert_in_range(course.lap.pause, GS_MS, 9 * GS_MS);
}

static void no_wait_is_added_for_a_resident_kernel(void **state)
{
    assert_false(course_of(*state, (recipe){.resident = true}).lap.waits);
}

static void a_late_recording_times_most_of_the_run(void **state)
{
    fixture *f = *state;
    gs_course course = course_of(f, (recipe){.delayed = true});
    gs_speedup twice = {.known = true, .expected = 2, .before = 2, .after = 1};
    assert_true(gs_course_predict(&course, &f->model, &twice, &f->calls) == 0);
    gs_course_rescale(&course, 1000, 1000);
    assert_int_equal(course.lap.first, 100);
    assert_int_equal(course.lap.last, 999);
    assert_int_equal(course.iterations, 0);
}

static void a_lap_follows_the_drivers_count(void **state)
{
    (void)state;
    const gs_course traced = {{.first = 10, .last = 990}, .iterations = 98, .count = 1000};
    gs_course same = traced, half = traced, varying = traced;
    gs_course_rescale(&same, 1000, 1000);
    assert_true(same.lap.first == 10 && same.lap.last == 990 && same.iterations == 98);
    gs_course_rescale(&half, 500, 500);
    assert_true(half.lap.first == 5 && half.lap.last == 495 && half.iterations == 49);
    gs_course_rescale(&varying, 1000, 980);
    assert_in_range(varying.lap.last, 800, 920);
}

static void a_line_has_all_its_addresses(void **state)
{
    fixture *f = *state;
    char *command[] = {"app", NULL};
    record(f, (recipe){0});
    gs_experiment graph = {GS_EXPERIMENT_GRAPH}, wait = {GS_EXPERIMENT_NO_WAIT};
    assert_true(gs_places_fill(&graph, &f->model, &f->calls, command, &f->trials.arena));
    assert_true(gs_places_fill(&wait, &f->model, &f->calls, command, &f->trials.arena));
    assert_int_equal(graph.places.count, 2);
    assert_int_equal(graph.places.at[0].position + graph.places.at[1].position, 16 + 32);
    assert_int_equal(wait.places.count, 1);
    assert_string_equal(wait.places.at->label, "main.cu:12");
    free(graph.places.at);
    free(wait.places.at);
}

static void another_build_is_refused(void **state)
{
    fixture *f = *state;
    gs_error error;
    record(f, (recipe){.build_id = "0123"});
    assert_int_equal(gs_places_check(&f->model, "trace", (char *[]){"app", NULL}, &error), -1);
    assert_non_null(strstr(error.message, "another build"));
}

static gs_experiment graph_of(fixture *f, recipe how)
{
    gs_experiment graph = {GS_EXPERIMENT_GRAPH};
    const gs_loop *loop = record(f, how);
    gs_graph_fit(&graph, &f->model, loop, &f->calls);
    return graph;
}

static void a_quick_host_gets_long_graphs(void **state)
{
    gs_experiment graph = graph_of(*state, (recipe){.more_steps = 4000});
    assert_int_equal(graph.period, 3);
    assert_int_equal(graph.length, 64);
}

static void a_short_loop_gets_graphs_that_it_can_repay(void **state)
{
    assert_in_range(graph_of(*state, (recipe){0}).length, 6, 10);
}

static void a_slow_and_varying_host_gets_short_ones(void **state)
{
    gs_experiment graph =
        graph_of(*state, (recipe){.host = 10 * GS_US, .more_steps = 400, .varies = true});
    assert_int_equal(graph.period, 0);
    assert_in_range(graph.length, 8, 12);
}

static gs_trial_effect effect_of(const gs_values *before, const gs_values *after)
{
    gs_trial_outcome outcome = {0};
    gs_measure_speedup(&outcome, before, after);
    assert_true(outcome.low <= outcome.expected && outcome.expected <= outcome.high);
    return outcome.effect;
}

static void an_effect_stands_clear_of_the_noise(void **state)
{
    (void)state;
    const gs_values *quiet = TIMES(1000, 1004, 998, 1002, 996);
    assert_int_equal(effect_of(quiet, TIMES(900, 903, 5000, 899, 901)), GS_EFFECT_FASTER);
    assert_int_equal(effect_of(quiet, TIMES(1100, 1103, 400, 1099, 1101)), GS_EFFECT_SLOWER);
    assert_int_equal(effect_of(quiet, TIMES(990, 991, 989, 990, 990)), GS_EFFECT_NO_DIFFERENCE);
    assert_int_equal(effect_of(quiet, TIMES(700, 1200, 900, 800, 1100)), GS_EFFECT_NO_DIFFERENCE);
    assert_int_equal(effect_of(TIMES(990, 1700, 1000), TIMES(800, 810, 805)), GS_EFFECT_FASTER);
    assert_int_equal(effect_of(TIMES(1000), TIMES(900)), GS_EFFECT_NO_DIFFERENCE);
    assert_int_equal(effect_of(TIMES(1000), TIMES(500)), GS_EFFECT_FASTER);
    assert_int_equal(effect_of(quiet, &(gs_values){0}), GS_EFFECT_NOT_MEASURED);
    assert_int_equal(gs_measure_range(TIMES(40, 10, 20, 90)).median, 30);
}

static void chance_is_seldom_taken_for_an_effect(void **state)
{
    (void)state;
    uint64_t seed = 1;
    int effects = 0;
    for (int i = 0; i < 2000; i++) {
        int64_t times[10] = {0};
        for (size_t draw = 0; draw < 6 * GS_COUNT(times); draw++) {
            seed = gs_hash_mix(seed, draw);
            times[draw / 6] += 1000 + (int64_t)(seed % 1000);
        }
        effects += effect_of(&(gs_values){times, 5}, &(gs_values){times + 5, 5}) !=
                   GS_EFFECT_NO_DIFFERENCE;
    }
    assert_in_range(effects, 0, 120);
}

static void the_slowest_of_the_like_processes_counts(void **state)
{
    (void)state;
    gs_process_tally all[] = {{{5000}, {90}}, {{1000}, {20}}, {{1010}, {30}}, {{0}, {0}}};
    gs_tallies tallies = {all, GS_COUNT(all)};
    gs_course course = {.count = 1000};
    assert_int_equal(gs_tallies_count(&tallies, &course), 1000);
    assert_int_equal(gs_tallies_time(&tallies, &course, 0), 30);
}

static gs_trial *add_trial(gs_trials *trials, gs_experiment_kind kind)
{
    if (!trials->courses.count)
        GS_PUSH(trials->courses, (gs_course){0});
    gs_trial *trial = &trials->at[trials->count++];
    trial->parts = gs_trial_bit(trials, trial);
    trial->unchanged = &trials->unchanged;
    GS_PUSH(trial->own.experiments, (gs_experiment){kind});
    return trial;
}

static const gs_trial *check(gs_trials *trials, gs_process_tally unchanged, gs_process_tally tried)
{
    gs_trial *trial = add_trial(trials, GS_EXPERIMENT_GRAPH);
    gs_process_tally first = {0};
    trials->unsteady = NULL;
    gs_reference reference =
        gs_judge_unchanged(trials, &(gs_tallies){&first, 1}, &(gs_tallies){&unchanged, 1});
    gs_judge_results(trials, trial, &reference, &(gs_tallies){&tried, 1});
    return trial;
}

static void results_are_the_same_only_where_all_agree(void **state)
{
    gs_trials *trials = &((fixture *)*state)->trials;
    gs_process_tally steady = {0}, unsteady = {.digests[GS_DIGEST_ARGUMENTS] = 1};
    gs_process_tally good = {.changed = {9}}, touched = {.changed = {9}, .early_touches = 1};
    gs_process_tally wrong = {.changed = {9}, .digests[GS_DIGEST_DOWNLOADS] = 1};
    assert_int_equal(check(trials, steady, good)->outcome.result, GS_TRIAL_SAME);
    assert_int_equal(check(trials, steady, wrong)->outcome.result, GS_TRIAL_DIFFERS);
    assert_int_equal(check(trials, steady, touched)->outcome.result, GS_TRIAL_DIFFERS);
    assert_int_equal(check(trials, unsteady, good)->outcome.result, GS_TRIAL_UNCHECKED);
    assert_int_equal(check(trials, unsteady, wrong)->outcome.result, GS_TRIAL_DIFFERS);
    assert_true(trials->at[0].timed && !trials->at[1].timed && trials->at[3].timed);

    gs_process_tally hindered = {.left[GS_EXPERIMENT_GRAPH][GS_HINDERED_BY_CAPTURE] = 9};
    const gs_trial *idle = check(trials, steady, hindered);
    assert_false(idle->timed);
    assert_non_null(strstr(idle->outcome.why, gs_hindrance_text(GS_HINDERED_BY_CAPTURE)));
}

static void fill(gs_timings *timings, int64_t lap, int64_t wall)
{
    for (int run = 0; run < 5; run++) {
        GS_PUSH(timings->laps[0], lap + run);
        GS_PUSH(timings->wall, wall + run);
    }
}

static gs_trial *time_trial(gs_trials *trials, gs_trial *trial, int64_t lap, int64_t wall)
{
    trial->outcome.result = GS_TRIAL_SAME;
    trial->unchanged = &trials->unchanged;
    fill(&trial->times, lap, wall);
    gs_judge_times(trials, trial);
    return trial;
}

static void the_best_set_that_holds_is_kept(void **state)
{
    gs_trials *trials = &((fixture *)*state)->trials;
    fill(&trials->unchanged, 1000, 5000);
    gs_trial *graph = time_trial(trials, add_trial(trials, GS_EXPERIMENT_GRAPH), 500, 4500);
    time_trial(trials, add_trial(trials, GS_EXPERIMENT_REUSE), 800, 4800);
    time_trial(trials, add_trial(trials, GS_EXPERIMENT_PIN), 700, 4700);
    assert_false(time_trial(trials, add_trial(trials, GS_EXPERIMENT_SETTINGS), 100, 9000)->holds);
    gs_judge_add_together(trials);
    assert_int_equal(trials->count, 6);
    assert_int_equal(trials->at[4].parts, 3);
    assert_int_equal(trials->at[5].parts, 7);
    time_trial(trials, &trials->at[4], 498, 4498);
    time_trial(trials, &trials->at[5], 300, 4300);
    assert_ptr_equal(gs_judge_best(trials, true), graph);
    assert_ptr_equal(gs_judge_best(trials, false), &trials->at[5]);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_lap_is_whole_iterations),
        TEST(the_window_runs_through_its_last_launch),
        TEST(the_window_ends_with_the_last_launchs_work),
        TEST(a_paced_lap_leaves_out_only_the_pauses),
        TEST(no_wait_is_added_for_a_resident_kernel),
        TEST(a_late_recording_times_most_of_the_run),
        TEST(a_lap_follows_the_drivers_count),
        TEST(a_line_has_all_its_addresses),
        TEST(another_build_is_refused),
        TEST(a_quick_host_gets_long_graphs),
        TEST(a_short_loop_gets_graphs_that_it_can_repay),
        TEST(a_slow_and_varying_host_gets_short_ones),
        TEST(an_effect_stands_clear_of_the_noise),
        TEST(chance_is_seldom_taken_for_an_effect),
        TEST(the_slowest_of_the_like_processes_counts),
        TEST(results_are_the_same_only_where_all_agree),
        TEST(the_best_set_that_holds_is_kept),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
