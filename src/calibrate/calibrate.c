#include "calibrate/calibrate.h"

#include "trace/reader.h"
#include "util/text.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <glob.h>
#include <inttypes.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define GPU_LINE "# "
#define COMPLAINT "gapscope: "

typedef enum {
    UNTRACED,
    TRACED,
    LIGHT,
    MODE_COUNT,
} mode;

typedef struct {
    gs_arena arena;
    char self[PATH_MAX];
    char *scratch; /* a folder for the children's traces */
    char *gpu;
    GS_LIST(gs_calibration) rounds;
} session;

int gs_calibrate_print_probe(gs_error *error)
{
    gs_calibration costs = {0};
    char gpu[GS_GPU_NAME_SIZE] = "";
    if (gs_probe_measure(&costs, gpu, error) < 0)
        return -1;
    printf(GPU_LINE "%s\n", gpu);
    for (size_t i = 0; i < costs.count; i++)
        printf("%s %" PRId64 "\n", costs.at[i].name, costs.at[i].value);
    return 0;
}

static pid_t start_child(char **command, const char *log)
{
    pid_t child = -1;
    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, log, O_WRONLY | O_CREAT, 0600);
    posix_spawn_file_actions_adddup2(&files, STDOUT_FILENO, STDERR_FILENO);
    errno = posix_spawn(&child, *command, &files, NULL, command, environ);
    posix_spawn_file_actions_destroy(&files);
    return errno ? -1 : child;
}

/* Returns the child's first message, if it had one. */
static const char *read_log(session *run, const char *log, gs_calibration *costs)
{
    const char *complaint = NULL;
    char line[sizeof(gs_error)];
    FILE *file = fopen(log, "re");
    while (file && fgets(line, sizeof line, file)) {
        line[strcspn(line, "\n")] = '\0';
        if (gs_text_starts_with(line, GPU_LINE))
            snprintf(run->gpu, GS_GPU_NAME_SIZE, "%.255s", line + strlen(GPU_LINE));
        else if (!complaint && gs_text_starts_with(line, COMPLAINT))
            complaint = gs_arena_copy(&run->arena, line + strlen(COMPLAINT));
        gs_calibration_parse(costs, line);
    }
    if (file)
        fclose(file);
    return complaint;
}

static int run_probe(session *run, mode how, char *folder, gs_calibration *costs, gs_error *error)
{
    char *self = run->self, *log = gs_arena_print(&run->arena, "%s.log", folder);
    char *commands[MODE_COUNT][10] = {
        [UNTRACED] = {self, "calibrate", "--probe"},
        [TRACED] = {self, "record", "-o", folder, "--", self, "calibrate", "--probe"},
        [LIGHT] = {self, "record", "--light", "-o", folder, "--", self, "calibrate", "--probe"},
    };
    int outcome = 0;
    pid_t child = start_child(commands[how], log);
    if (child < 0 || waitpid(child, &outcome, 0) < 0)
        return gs_fail(error, GS_BAD_CALL, "cannot run %s: %s", self, strerror(errno));
    const char *complaint = read_log(run, log, costs);
    if (outcome == 0 && costs->count > 0)
        return 0;
    return gs_fail(error, GS_BAD_CALL, "%s",
                   complaint ? complaint : "the probe ended abruptly. Run 'gapscope doctor'");
}

/* The probe kernel's duration as CUPTI reports it, or -1 if nothing was recorded. */
static int64_t empty_kernel_time(session *run, const char *folder, gs_error *error)
{
    glob_t found = {0};
    glob(gs_arena_print(&run->arena, "%s/*" GS_TRACE_SUFFIX, folder), 0, NULL, &found);
    gs_trace *trace = found.gl_pathc ? gs_trace_read(found.gl_pathv[0], error) : NULL;
    globfree(&found);
    if (!trace)
        return -1;
    gs_values durations = {0};
    GS_EACH(op, trace->ops)
        if (strcmp(gs_op_shape(trace, op)->name, GS_PROBE_KERNEL) == 0)
            GS_PUSH(durations, op->end - op->start);
    int64_t median = gs_values_quantile(&durations, 0.5, -1);
    free(durations.at);
    gs_trace_free(trace);
    return median;
}

static int run_round(session *run, gs_error *error)
{
    static const char *const traced[] = {
        "launch",      "copy_call", "sync_call",  "other_call",        "graph_launch",
        "stream_slot", "graph_gap", "round_trip", "graph_launch_node", "copy_slot"};
    gs_calibration costs[MODE_COUNT] = {0}, *all = &costs[UNTRACED];
    char *folders[MODE_COUNT];
    for (mode how = 0; how < MODE_COUNT; how++) {
        folders[how] =
            gs_arena_print(&run->arena, "%s/%zu-%u", run->scratch, run->rounds.count, how);
        if (run_probe(run, how, folders[how], &costs[how], error) < 0)
            return -1;
    }
    int64_t empty_kernel = empty_kernel_time(run, folders[TRACED], error);
    if (empty_kernel < 0)
        return gs_fail(error, GS_BAD_CALL,
                       "the recorder saw none of the probe's kernels. Run 'gapscope doctor'");
    gs_calibration_set(all, "empty_kernel", empty_kernel);
    for (size_t i = 0; i < GS_COUNT(traced); i++)
        gs_calibration_set(all, gs_arena_print(&run->arena, "traced_%s", traced[i]),
                           gs_calibration_get(&costs[TRACED], traced[i]));
    gs_calibration_set(all, "traced_launch_light", gs_calibration_get(&costs[LIGHT], "launch"));
    GS_PUSH(run->rounds, *all);
    return 0;
}

static void take_medians(const session *run, gs_calibration *costs)
{
    *costs = run->rounds.at[0];
    for (size_t i = 0; i < costs->count; i++) {
        gs_values values = {0};
        GS_EACH(round, run->rounds)
            GS_PUSH(values, gs_calibration_get(round, costs->at[i].name));
        costs->at[i].value = gs_values_quantile(&values, 0.5, 0);
        free(values.at);
    }
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
    (void)status, (void)kind, (void)walk;
    return remove(path);
}

int gs_calibrate_machine(gs_calibration *costs, char gpu[GS_GPU_NAME_SIZE], int64_t rounds,
                         gs_error *error)
{
    session run = {.gpu = gpu};
    const char *temporary = getenv("TMPDIR");
    run.scratch = gs_arena_print(&run.arena, "%s/gapscope-XXXXXX", temporary ? temporary : "/tmp");
    int status = 0;
    if (!realpath("/proc/self/exe", run.self) || !mkdtemp(run.scratch)) {
        status = gs_fail(error, GS_BAD_CALL, "cannot make %s: %s. Set TMPDIR to a writable folder",
                         run.scratch, strerror(errno));
    } else {
        do
            status = run_round(&run, error);
        while (status == 0 && (int64_t)run.rounds.count < rounds);
        nftw(run.scratch, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
    }
    if (status == 0)
        take_medians(&run, costs);
    free(run.rounds.at);
    gs_arena_free(&run.arena);
    return status;
}
