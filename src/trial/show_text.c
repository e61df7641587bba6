#include "trial/show.h"

#include "model/place.h"
#include "report/text/screen.h"
#include "report/wording.h"
#include "trial/judge.h"
#include "trial/measure.h"
#include "util/text.h"

#include <ctype.h>

/* Where the columns start. */
enum {
    PREDICTED = 53,
    MEASURED = 66,
    RESULTS = 90,
};

static const char *at_place(gs_arena *arena, const char *what, const gs_place *place)
{
    if (!gs_place_known(place))
        return what;
    return gs_arena_print(arena, "%s at %s", what, gs_place_text(place).text);
}

static const char *sentence(gs_arena *arena, const char *clause)
{
    return gs_arena_print(arena, "%c%s.", toupper((unsigned char)*clause), clause + 1);
}

/* `fix 1`, `fixes 1, 2 and 4`. */
static const char *name_set(gs_arena *arena, gs_trial_set set)
{
    const char *list = NULL;
    for (int i = 0; set >> i; i++)
        if (set >> i & 1)
            list = gs_wording_join(arena, list, set >> i == 1 ? " and " : ", ",
                                   gs_arena_print(arena, "%d", i + 1));
    return gs_arena_print(arena, "%s %s", set & (set - 1) ? "fixes" : "fix", list);
}

static const char *name_settings(unsigned settings)
{
    if (settings & GS_SET_KEEP_POOL)
        return "keep the pool's memory";
    if (settings & GS_SET_SPIN)
        return "spin in waits";
    return settings & GS_SET_QUEUES ? "use more hardware queues" : "load all kernels at the start";
}

static const char *name_fix(gs_arena *arena, const gs_trials *trials, const gs_trial *trial)
{
    if (trial->together)
        return gs_arena_print(arena, "%s together", name_set(arena, trial->parts));
    const gs_experiment *experiment = trial->own.experiments.at;
    const char *what = NULL;
    if (experiment->kind == GS_EXPERIMENT_GRAPH)
        what = "a graph for the launches";
    else if (trial->rival)
        what = gs_arena_print(arena, "%s without the wait for other threads",
                              name_set(arena, trial->rival));
    else if (experiment->kind == GS_EXPERIMENT_REUSE)
        what = gs_arena_print(arena, "reuse in place of %s", trial->call);
    else if (experiment->kind == GS_EXPERIMENT_PIN)
        what = "pin the buffer of the copy";
    else if (trial->own.experiments.count > 1)
        what = "a graph, and no needless waits";
    else if (experiment->kind == GS_EXPERIMENT_NO_WAIT)
        what = trial->loose ? "remove needless waits" : "remove the sync";
    what = what ? at_place(arena, what, &trial->site.place) : name_settings(experiment->settings);
    gs_trial_set others = trial->parts & ~gs_trial_bit(trials, trial);
    return others ? gs_arena_print(arena, "%s, with %s", what, name_set(arena, others)) : what;
}

static const char *name_lap(gs_arena *arena, const gs_course *course)
{
    static const char *const calls[] = {"launch", "copy", "allocation"};
    const char *call = calls[course->lap.counted];
    if (course->rough)
        return gs_arena_print(arena, "from a tenth of the way to the last %s", call);
    if (!course->loop)
        return gs_arena_print(arena, "from the first %s to the last", call);
    const char *what = course->lap.pause ? "an iteration without its pause" : "an iteration";
    if (course->scope == GS_SCOPE_LOOP)
        return what;
    return at_place(arena, gs_arena_print(arena, "%s of the loop", what), &course->place);
}

static void put_unchanged(gs_screen *screen, const gs_trials *trials)
{
    gs_arena *arena = &screen->arena;
    const char *text = NULL;
    bool rough = false;
    GS_EACH(course, trials->courses) {
        const gs_values *times = &trials->unchanged.laps[course - trials->courses.at];
        gs_time_range range = gs_measure_range(times);
        int64_t each = gs_max(1, course->iterations);
        if (!times->count)
            continue;
        const char *spread =
            times->count == 1
                ? "one run, so its noise is not known"
                : gs_arena_print(arena, "%s to %s; %zu runs", gs_time_text(range.low / each).text,
                                 gs_time_text(range.high / each).text, times->count);
        text = gs_wording_join(arena, text, "; ",
                               gs_arena_print(arena, "%s %s (%s)",
                                              gs_time_text(range.median / each).text,
                                              name_lap(arena, course), spread));
        rough |= course->rough;
    }
    text = text ? gs_arena_print(arena, "Unchanged: %s.", text) : NULL;
    text = gs_wording_join(arena, text, " ",
                           trials->unsteady ? sentence(arena, trials->unsteady)
                                            : "Two unchanged runs gave the same results.");
    gs_screen_paragraph(screen, GS_INK_PLAIN, 0, text);
    if (rough)
        gs_screen_paragraph(screen, GS_INK_WARNING, 0,
                            "The trace lacks some of the run's calls, so most of the run was timed "
                            "in place of the part that was analysed.");
}

static const char *name_measurement(gs_arena *arena, const gs_trial_outcome *outcome)
{
    if (!outcome->effect)
        return "-";
    gs_speedup range = {.low = outcome->low, .expected = outcome->expected, .high = outcome->high};
    const char *factor = gs_arena_print(arena, "%sx", gs_wording_factor(outcome->expected).text);
    if (outcome->runs == 1)
        return factor;
    return gs_arena_print(arena, "%s (%s)", factor, gs_wording_range(arena, &range));
}

static void put_cell(gs_screen *screen, size_t column, gs_ink ink, const char *text)
{
    /* A full cell would run into this one. */
    if (screen->column == column)
        gs_screen_newline(screen);
    gs_screen_move(screen, column);
    gs_screen_flow(screen, ink, column, text);
}

static void put_trial(gs_screen *screen, const gs_trials *trials, const gs_trial *trial)
{
    static const char *const effects[] = {
        [GS_EFFECT_NO_DIFFERENCE] = "no difference in time", [GS_EFFECT_SLOWER] = "it is slower"};
    gs_arena *arena = &screen->arena;
    const gs_trial_outcome *outcome = &trial->outcome;
    const char *number = gs_arena_print(arena, "%td. ", trial - trials->at + 1);
    gs_screen_flow(screen, GS_INK_PLAIN, 0, trial->together ? "   " : number);
    gs_screen_flow(screen, GS_INK_STRONG, GS_SCREEN_INDENT, name_fix(arena, trials, trial));
    put_cell(screen, PREDICTED, GS_INK_PLAIN,
             trial->predicted > 0 ? gs_arena_print(arena, "%s%sx", trial->ceiling ? "up to " : "",
                                                   gs_wording_factor(trial->predicted).text)
                                  : "-");
    put_cell(screen, MEASURED, outcome->effect == GS_EFFECT_FASTER ? GS_INK_GAIN : GS_INK_PLAIN,
             name_measurement(arena, outcome));
    put_cell(screen, RESULTS, outcome->result == GS_TRIAL_SAME ? GS_INK_PLAIN : GS_INK_WARNING,
             gs_trial_result_name(outcome->result));
    gs_screen_newline(screen);
    const char *note = effects[outcome->effect];
    if (outcome->effect == GS_EFFECT_NO_DIFFERENCE && outcome->runs == 1)
        note = "no difference in time that one run can show";
    if (trial->course && outcome->effect)
        note = gs_wording_join(arena, note, "; ",
                               gs_arena_print(arena, "timed: %s",
                                              name_lap(arena, &trials->courses.at[trial->course])));
    note =
        gs_wording_join(arena, note, "; ", outcome->why == trials->unsteady ? NULL : outcome->why);
    gs_screen_paragraph(screen, GS_INK_FAINT, 2 * (size_t)GS_SCREEN_INDENT,
                        note ? sentence(arena, note) : NULL);
}

static void put_untried(gs_screen *screen, const gs_trials *trials)
{
    gs_arena *arena = &screen->arena;
    if (trials->untried.count)
        gs_screen_heading(screen, "Not tried");
    GS_EACH(untried, trials->untried) {
        const gs_finding *finding = untried->finding;
        const char *name = at_place(arena, finding->rule, &finding->site.place);
        gs_screen_paragraph(screen, GS_INK_PLAIN, GS_SCREEN_INDENT, gs_wording_title(finding));
        gs_screen_paragraph(screen, GS_INK_FAINT, 2 * (size_t)GS_SCREEN_INDENT,
                            gs_arena_print(arena, "%s: %s.", name, untried->why));
    }
}

static void put_command(gs_screen *screen, const char *start, const char *plan,
                        char *const *command)
{
    gs_arena *arena = &screen->arena;
    const char *line = gs_arena_print(arena, "gapscope %s %s%s --", start, *plan == '-' ? "./" : "",
                                      gs_text_shell_word(arena, plan));
    for (; *command; command++)
        line = gs_arena_print(arena, "%s %s", line, gs_text_shell_word(arena, *command));
    gs_screen_command(screen, line);
}

/* `plan` is the file that holds the trial's fixes, or NULL. */
static void put_keeping(gs_screen *screen, const gs_trials *trials, const gs_trial *trial,
                        const char *plan, char *const *command)
{
    gs_arena *arena = &screen->arena;
    const char *assumed = gs_trials_assumptions(trials, trial->parts, arena);
    const char *text = gs_arena_print(arena, "Keep %s without changing the program",
                                      name_set(arena, trial->parts));
    if (assumed)
        text = gs_arena_print(arena, "%s (unproven; it assumes: %s)", text, assumed);
    gs_screen_newline(screen);
    gs_screen_paragraph(screen, GS_INK_PLAIN, 0, gs_arena_print(arena, "%s:", text));
    if (!plan)
        put_command(screen, assumed ? "try --save-unproven" : "try --save", "plan.yaml", command);
    put_command(screen, "apply", plan ? plan : "plan.yaml", command);
}

static void put_ending(gs_screen *screen, const gs_trials *trials, const gs_show_request *request)
{
    const gs_trial *proven = gs_judge_best(trials, true), *any = gs_judge_best(trials, false);
    const char *plan = request->plan || any != proven ? request->plan : request->unproven_plan;
    if (proven && (plan || !request->unproven_plan))
        put_keeping(screen, trials, proven, plan, request->command);
    if (any != proven)
        put_keeping(screen, trials, any, request->unproven_plan, request->command);
    const char *empty = proven ? NULL : request->plan;
    empty = empty || any ? empty : request->unproven_plan;
    const char *text = trials->count && !any
                           ? "No fix is worth keeping: none was both faster and shown to give the "
                             "same results."
                           : NULL;
    if (text || empty)
        gs_screen_newline(screen);
    gs_screen_paragraph(screen, GS_INK_PLAIN, 0, text);
    if (empty)
        gs_screen_paragraph(screen, GS_INK_PLAIN, 0,
                            gs_arena_print(&screen->arena, "%s holds no experiment.", empty));
}

void gs_show_text(FILE *stream, const gs_trials *trials, const gs_show_request *request)
{
    gs_screen screen = gs_screen_open(stream);
    if (trials->count) {
        put_unchanged(&screen, trials);
        gs_screen_newline(&screen);
        put_cell(&screen, GS_SCREEN_INDENT, GS_INK_FAINT, "fix");
        put_cell(&screen, PREDICTED, GS_INK_FAINT, "predicted");
        put_cell(&screen, MEASURED, GS_INK_FAINT, "measured");
        put_cell(&screen, RESULTS, GS_INK_FAINT, "results");
        gs_screen_newline(&screen);
    } else if (!request->analysed) {
        gs_screen_paragraph(&screen, GS_INK_PLAIN, 0, "Nothing to try: no CUDA call was recorded.");
    } else {
        gs_screen_paragraph(&screen, GS_INK_PLAIN, 0,
                            trials->untried.count
                                ? "Nothing to try: no finding has an experiment to run."
                                : "Nothing to try: the analysis suggests no fix.");
    }
    for (size_t i = 0; i < trials->count; i++)
        put_trial(&screen, trials, &trials->at[i]);
    put_untried(&screen, trials);
    put_ending(&screen, trials, request);
    gs_screen_close(&screen);
}
