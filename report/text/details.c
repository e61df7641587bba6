#include "report/text/details.h"

#include "analysis/kernels.h"
#include "model/place.h"
#include "report/text/requests.h"
#include "report/wording.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define PHASE_COLUMN 7
#define SHOWN_KERNELS 3
#define SHOWN_LOOPS 3
#define SHOWN_DEVICES 16
#define SHOWN_PROCESSES 8
#define SHOWN_ITERATION_LINES 20
/* A loop with less than this share of the main loop's GPU work is a library's housekeeping. */
#define NEGLIGIBLE_WORK 0.005

const char *gs_text_more(gs_screen *screen, size_t hidden, const char *noun)
{
    if (hidden == 0)
        return NULL;
    return gs_arena_print(&screen->arena, "--all shows %s.",
                          gs_wording_count(&screen->arena, (int64_t)hidden, noun));
}

static const char *number_text(gs_screen *screen, int64_t number)
{
    return gs_arena_print(&screen->arena, "%" PRId64, number);
}

static bool is_mostly_graphs(const gs_analysis *analysis)
{
    return analysis->has_main_loop &&
           analysis->loops.at->graph_time > analysis->loops.at->gpu_time / 2;
}

/* For each kernel, what launched most of its time. */
static void put_launchers(gs_screen *screen, const gs_kernel_table *kernels)
{
    gs_text_table table = {.alignment = "lllr"};
    GS_EACH(row, *kernels) {
        if (!row->launchers.count)
            continue;
        const gs_launcher *top = row->launchers.at;
        gs_label others = gs_percent_text(1 - gs_share(top->total, row->sum.total));
        if (!table.cells.count)
            GS_SCREEN_CELLS(screen, &table, "kernel", "operator", "line", "others");
        GS_SCREEN_CELLS(screen, &table, row->sum.name.text, top->via ? top->via : "",
                        gs_place_text(&top->place).text,
                        top->count < row->sum.count ? others.text : "");
    }
    if (!table.cells.count)
        return;
    gs_screen_heading(
        screen, "Each kernel's chief launcher, and the share of its time that others launched");
    gs_screen_table(screen, &table);
}

static void put_kernel_table(gs_screen *screen, const gs_analysis *analysis, bool all)
{
    gs_kernel_table kernels = gs_kernel_table_of(analysis);
    gs_text_table table = {.alignment = "lrrrr"};
    GS_SCREEN_CELLS(screen, &table, "kernel", "share", "launches", "mean", "total");
    size_t shown = gs_text_shown(kernels.count, SHOWN_KERNELS, all);
    for (size_t i = 0; i < shown; i++) {
        const gs_kernel_share *kernel = &kernels.at[i].sum;
        GS_SCREEN_CELLS(screen, &table, kernel->name.text, gs_percent_text(kernel->share).text,
                        gs_count_text(kernel->count).text,
                        gs_time_text(kernel->total / gs_max(kernel->count, 1)).text,
                        gs_time_text(kernel->total).text);
    }
    const char *heading = is_mostly_graphs(analysis) ? "Kernels outside graphs" : "Top kernels";
    gs_screen_heading(screen, gs_wording_join(&screen->arena, heading, ", ",
                                              gs_wording_summed(&screen->arena, analysis)));
    gs_screen_table(screen, &table);
    if (all)
        put_launchers(screen, &kernels);
    gs_kernel_table_free(&kernels);
}

static void put_graphs(gs_screen *screen, const gs_analysis *analysis)
{
    gs_screen_heading(screen, "Graphs");
    gs_screen_paragraph(screen, GS_INK_PLAIN, GS_SCREEN_INDENT,
                        gs_wording_graphs(&screen->arena, analysis));
}

void gs_text_kernels(gs_screen *screen, const gs_analysis *analysis, bool all)
{
    const gs_verdict *verdict = &analysis->verdict;
    bool wanted = all || verdict->ncu || verdict->kind == GS_VERDICT_GPU_BOUND;
    if (wanted && is_mostly_graphs(analysis)) {
        put_graphs(screen, analysis);
        if (!all)
            return;
    }
    if (wanted && analysis->kernels.count > 0)
        put_kernel_table(screen, analysis, all);
    if (verdict->ncu) {
        gs_screen_heading(screen, "Look inside the top kernel with Nsight Compute");
        gs_screen_command(screen, verdict->ncu);
    }
}

void gs_text_phases(gs_screen *screen, const gs_analysis *analysis, bool all)
{
    if (!analysis->phases.count || (!all && !gs_wording_has_phases(analysis)))
        return;
    gs_screen_heading(screen, "Phases");
    GS_EACH(phase, analysis->phases) {
        if (!all && !gs_wording_shows_phase(analysis, phase))
            continue;
        gs_screen_field(screen, number_text(screen, phase - analysis->phases.at + 1), PHASE_COLUMN,
                        gs_wording_phase(&screen->arena, analysis, phase));
    }
}

static const char *quantiles_text(gs_screen *screen, const gs_quantiles *time)
{
    return gs_arena_print(&screen->arena, "p50 %s | p99 %s | p99.9 %s | max %s",
                          gs_time_text(time->p50).text, gs_time_text(time->p99).text,
                          gs_time_text(time->p999).text, gs_time_text(time->max).text);
}

/* Only then does a free-running loop's latency tell more than its period. */
static bool runs_ahead(const gs_loop_summary *loop)
{
    return loop->latency.p50 / 2 > loop->period.p50;
}

static void put_loop(gs_screen *screen, const gs_analysis *analysis, const gs_loop_summary *loop,
                     bool all)
{
    gs_arena *arena = &screen->arena;
    gs_screen_heading(screen, gs_wording_loop(arena, analysis, loop));
    if (loop->serves) {
        gs_screen_field(screen, "latency", GS_LOOP_COLUMN,
                        gs_arena_print(arena, "%s; GPU work %s",
                                       quantiles_text(screen, &loop->latency),
                                       gs_time_text(loop->gpu_time).text));
        gs_text_requests(screen, analysis, loop, all);
        return;
    }
    gs_screen_field(screen, "period", GS_LOOP_COLUMN,
                    gs_arena_print(arena, "%s; GPU work %s", quantiles_text(screen, &loop->period),
                                   gs_time_text(loop->gpu_time).text));
    if (gs_wording_enqueues(loop))
        gs_screen_field(screen, "pace", GS_LOOP_COLUMN,
                        gs_wording_join(arena, quantiles_text(screen, &loop->pace), "; ",
                                        "the host runs ahead"));
    if (all || loop->paced || runs_ahead(loop))
        gs_screen_field(screen, "latency", GS_LOOP_COLUMN, quantiles_text(screen, &loop->latency));
    /* A spike on the host that is shorter than an iteration's GPU work delays nothing. */
    if (!all && analysis->deadline == 0 && loop->time.max < loop->gpu_time)
        return;
    gs_screen_field(screen, "spikes", GS_LOOP_COLUMN, gs_wording_slow(arena, analysis, loop));
    gs_screen_field(screen, "worst", GS_LOOP_COLUMN, gs_wording_worst(arena, analysis, loop));
}

static double gpu_work(const gs_loop_summary *loop)
{
    return (double)loop->gpu_time * (double)loop->iterations;
}

void gs_text_loops(gs_screen *screen, const gs_analysis *analysis, bool all)
{
    size_t shown = 0;
    GS_EACH(loop, analysis->loops) {
        bool main = loop == analysis->loops.at && analysis->has_main_loop;
        bool uneven = loop->slow_count > 0 || runs_ahead(loop) || analysis->deadline > 0;
        bool works = gpu_work(loop) >= NEGLIGIBLE_WORK * gpu_work(analysis->loops.at);
        bool notable = (main && uneven) || loop->deadline_misses > 0 ||
                       (loop->paced && loop->parent < 0 && works);
        if (all || (notable && shown < SHOWN_LOOPS)) {
            put_loop(screen, analysis, loop, all);
            shown++;
        }
    }
}

/* Of the time after start-up, holes apart. */
static gs_label share_text(int64_t part, int64_t busy, const int64_t *by_cause)
{
    return gs_percent_text(
        gs_share(part, busy + gs_wording_idle(by_cause) + by_cause[GS_IDLE_OTHER_PROCESS]));
}

static const char *main_cause(const int64_t *by_cause)
{
    gs_idle_cause largest = 0;
    for (gs_idle_cause cause = 1; cause < GS_IDLE_CAUSE_COUNT; cause++)
        if (cause != GS_IDLE_STARTUP && by_cause[cause] > by_cause[largest])
            largest = cause;
    return by_cause[largest] > 0 ? gs_idle_cause_name(largest) : "";
}

/* With a process for each GPU, the table of processes says the same. */
void gs_text_devices(gs_screen *screen, const gs_analysis *analysis, bool all)
{
    size_t count = analysis->devices.count;
    if (count < 2 || (!all && (count > SHOWN_DEVICES || count == analysis->processes.count)))
        return;
    gs_text_table table = {.alignment = "llrrrl"};
    GS_SCREEN_CELLS(screen, &table, "device", "uuid", "busy", "idle", "idle share", "mostly");
    GS_EACH(device, analysis->devices) {
        const gs_account *account = &device->account;
        int64_t idle = gs_wording_idle(account->by_cause);
        GS_SCREEN_CELLS(screen, &table, device->name ? device->name : "", device->uuid,
                        gs_time_text(account->busy).text, gs_time_text(idle).text,
                        share_text(idle, account->busy, account->by_cause).text,
                        main_cause(account->by_cause));
    }
    gs_screen_heading(screen, "GPUs");
    gs_screen_table(screen, &table);
}

/* The rank that waits least is the one that the others wait for. */
static int by_interest(const void *left, const void *right)
{
    const gs_process_summary *a = *(const gs_process_summary *const *)left;
    const gs_process_summary *b = *(const gs_process_summary *const *)right;
    if (a->waiting != b->waiting)
        return GS_ORDER(a->waiting, b->waiting);
    return a->idle != b->idle ? GS_ORDER(b->idle, a->idle) : GS_ORDER(a->rank, b->rank);
}

static void add_process(gs_screen *screen, gs_text_table *table, const gs_analysis *analysis,
                        const gs_process_summary *process)
{
    const int64_t *by_cause = process->idle_by_cause;
    int64_t others = by_cause[GS_IDLE_OTHER_PROCESS];
    const char *waiting = process->waiting > 0
                              ? gs_arena_copy(&screen->arena, gs_time_text(process->waiting).text)
                              : "-";
    if (process - analysis->processes.at == analysis->straggler)
        waiting = process->waiting > 0 ? gs_wording_join(&screen->arena, "straggler", ", ", waiting)
                                       : "straggler";
    GS_SCREEN_CELLS(screen, table, process->rank < 0 ? "-" : number_text(screen, process->rank),
                    process->host ? process->host : "", number_text(screen, process->pid),
                    gs_verdict_name(process->verdict),
                    process->iteration > 0 ? gs_time_text(process->iteration).text : "-",
                    gs_time_text(process->busy).text,
                    share_text(gs_wording_idle(by_cause), process->busy, by_cause).text,
                    others ? share_text(others, process->busy, by_cause).text : "", waiting);
}

void gs_text_processes(gs_screen *screen, const gs_analysis *analysis, bool all)
{
    size_t count = analysis->processes.count;
    if (count < 2)
        return;
    size_t shown = gs_text_shown(count, SHOWN_PROCESSES, all);
    GS_LIST(const gs_process_summary *) processes = {0};
    GS_EACH(process, analysis->processes)
        GS_PUSH(processes, process);
    if (shown < count)
        GS_SORT(processes, by_interest);
    gs_text_table table = {.alignment = "rlrlrrrrr"};
    GS_SCREEN_CELLS(screen, &table, "rank", "host", "pid", "verdict", "iteration", "GPU busy",
                    "GPU idle", "others' work", "waited in all");
    processes.count = shown;
    GS_EACH(process, processes)
        add_process(screen, &table, analysis, *process);
    const char *heading = analysis->processes.at->rank < 0 ? "Processes" : "Ranks";
    gs_screen_heading(screen, gs_wording_join(&screen->arena, heading, " ",
                                              shown < count ? "that wait least for others" : NULL));
    gs_screen_table(screen, &table);
    gs_screen_paragraph(screen, GS_INK_FAINT, GS_SCREEN_INDENT,
                        gs_text_more(screen, count - shown, "other"));
    free((void *)processes.at);
}

static const char *spent_text(gs_screen *screen, int64_t count, int64_t ns)
{
    if (count == 0 && ns == 0)
        return "-";
    if (count <= 1)
        return gs_arena_copy(&screen->arena, gs_time_text(ns).text);
    return gs_arena_print(&screen->arena, "%s in %s", gs_count_text(count).text,
                          gs_time_text(ns).text);
}

static int64_t extra_of(const gs_iteration_line *line)
{
    return imaxabs(line->ns - line->typical_ns);
}

/* A cut table keeps its order, and the lines that differ most. */
static int64_t least_extra_shown(const gs_analysis *analysis, size_t shown)
{
    gs_values extras = {0};
    GS_EACH(line, analysis->iteration_lines)
        GS_PUSH(extras, extra_of(line));
    double hidden = 1 - gs_share((int64_t)shown, (int64_t)extras.count);
    int64_t least = shown < extras.count ? gs_values_quantile(&extras, hidden, 0) : 0;
    free(extras.at);
    return least;
}

static void put_iteration_cause(gs_screen *screen, const gs_analysis *analysis)
{
    if (analysis->loops.count == 0)
        return;
    GS_EACH(slow, analysis->loops.at->slow) {
        if (slow->index != analysis->iteration || slow->foreign)
            continue;
        const char *text = gs_arena_print(&screen->arena, "It took %s, %s more than usual (%s)",
                                          gs_time_text(slow->duration).text,
                                          gs_time_text(slow->extra).text, slow->cause);
        gs_screen_paragraph(screen, GS_INK_PLAIN, GS_SCREEN_INDENT,
                            gs_wording_join(&screen->arena, text, ": ", slow->evidence));
    }
}

void gs_text_iteration(gs_screen *screen, const gs_analysis *analysis, bool all)
{
    if (analysis->iteration < 0)
        return;
    size_t hidden = analysis->iteration_lines.count;
    int64_t least = least_extra_shown(analysis, gs_text_shown(hidden, SHOWN_ITERATION_LINES, all));
    gs_text_table table = {.alignment = "llrrr"};
    GS_SCREEN_CELLS(screen, &table, "what", "where", "this one", "typical", "difference");
    GS_EACH(line, analysis->iteration_lines) {
        if (extra_of(line) < least)
            continue;
        hidden--;
        GS_SCREEN_CELLS(screen, &table, line->what, gs_place_text(&line->place).text,
                        spent_text(screen, line->count, line->ns),
                        spent_text(screen, line->typical_count, line->typical_ns),
                        gs_arena_print(&screen->arena, "%c%s",
                                       line->ns < line->typical_ns ? '-' : '+',
                                       gs_time_text(extra_of(line)).text));
    }
    gs_screen_heading(screen,
                      gs_arena_print(&screen->arena, "Iteration %" PRId64 " beside a typical one",
                                     analysis->iteration));
    put_iteration_cause(screen, analysis);
    gs_screen_table(screen, &table);
    gs_screen_paragraph(screen, GS_INK_FAINT, GS_SCREEN_INDENT,
                        gs_text_more(screen, hidden, "more line"));
}
