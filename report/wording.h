/* The sentences that the text report and the page share. Text lives in `arena`, and is NULL where
 * there is nothing to say. */
#ifndef GS_REPORT_WORDING_H
#define GS_REPORT_WORDING_H

#include "analysis/result.h"
#include "util/units.h"

#define GS_WORDING_GRAPH_NODES                                                                     \
    "To see the kernels inside them, each with the line that captured it, record with "            \
    "--graph-nodes. That costs about 1 us of GPU time for each node."

/* Where either side is NULL, a copy of the other. */
const char *gs_wording_join(gs_arena *arena, const char *left, const char *between,
                            const char *right);
/* `1 call`, `2,000 calls`. */
const char *gs_wording_count(gs_arena *arena, int64_t count, const char *noun);
/* A speed-up with the digits that matter: 1.04, 2.3, 41. */
gs_label gs_wording_factor(double factor);
/* `1.9 to 2.1`. */
const char *gs_wording_range(gs_arena *arena, const gs_speedup *speedup);
/* `2.0x faster (1.9 to 2.1)`, `up to 1.20x faster after fix 1`, or with no figure `affects 4 ms`.
 */
const char *gs_wording_gain(gs_arena *arena, const gs_analysis *analysis,
                            const gs_finding *finding);
/* What the first `shown` findings' fixes gain together, where there are several. */
const char *gs_wording_together(gs_arena *arena, const gs_analysis *analysis, size_t shown);
const char *gs_wording_title(const gs_finding *finding);
/* `filter.cu:88 smooth() <- main.cu:41`. */
const char *gs_wording_site(gs_arena *arena, const gs_finding *finding);
/* `no: argument 4 of fan1 changes in each iteration`. */
const char *gs_wording_applicable(gs_arena *arena, const gs_finding *finding);
/* `0-3, 7 (5 of 8)`. */
const char *gs_wording_ranks(gs_arena *arena, const gs_analysis *analysis,
                             const gs_finding *finding);
/* How to get lines, where a finding has none. */
const char *gs_wording_rebuild(gs_arena *arena, const gs_analysis *analysis);

/* `Measure fixes 1 and 3 without changing the program`, of the first `shown` findings. */
const char *gs_wording_offer_trial(gs_arena *arena, const gs_analysis *analysis, size_t shown);
/* `3.0x faster`, `no difference` or `1.20x slower`. */
const char *gs_wording_measured(gs_arena *arena, const gs_trial_outcome *trial);
/* `2.9 to 3.1, 5 runs`. */
const char *gs_wording_measured_range(gs_arena *arena, const gs_trial_outcome *trial);
/* `the results differ: the host reads a value after it`. */
const char *gs_wording_trial_result(gs_arena *arena, const gs_trial_outcome *trial);

/* The verdict, and how many iterations missed the deadline. */
const char *gs_wording_verdict(gs_arena *arena, const gs_analysis *analysis);
/* As in the verdict, start-up, other processes' turns and holes are no idle time. */
int64_t gs_wording_idle(const int64_t *idle_by_cause);
/* `summed over 4 processes`. */
const char *gs_wording_summed(gs_arena *arena, const gs_analysis *analysis);
/* What is left out, what tracing cost and what was lost. */
const char *gs_wording_coverage(gs_arena *arena, const gs_analysis *analysis);
/* The entry of no_gain that the coverage tells of, as a part of start-up; or NULL. */
const gs_finding *gs_wording_first_call(const gs_analysis *analysis);
/* What the verdict's parts add up to: `Each iteration`. */
const char *gs_wording_scope(const gs_analysis *analysis);
const char *gs_wording_failed_call(gs_arena *arena, const gs_failed_call *call);
const char *gs_wording_suppressed(gs_arena *arena, const gs_analysis *analysis);

/* Whether a phase besides the one that the verdict is about takes enough time to be told. */
bool gs_wording_has_phases(const gs_analysis *analysis);
/* Whether it has a verdict or a finding. */
bool gs_wording_shows_phase(const gs_analysis *analysis, const gs_phase_summary *phase);
/* `A loop at main.cu:41, 1.2 s from 300 ms`, and its verdict unless that is the report's. */
const char *gs_wording_phase(gs_arena *arena, const gs_analysis *analysis,
                             const gs_phase_summary *phase);
/* `3`, where phases are told. */
const char *gs_wording_finding_phase(gs_arena *arena, const gs_analysis *analysis,
                                     const gs_finding *finding);

/* `Main loop at main.cu:41: 200 iterations`. */
const char *gs_wording_loop(gs_arena *arena, const gs_analysis *analysis,
                            const gs_loop_summary *loop);
/* Whether its period is only the time to enqueue the work, and so shorter than its pace. */
bool gs_wording_enqueues(const gs_loop_summary *loop);
/* For graphs that were recorded whole: their share of the main loop, and how to see inside. */
const char *gs_wording_graphs(gs_arena *arena, const gs_analysis *analysis);
/* `3 of 200 iterations missed the deadline of 2 ms.` */
const char *gs_wording_misses(gs_arena *arena, const gs_analysis *analysis);
/* How many iterations were slow, by cause. */
const char *gs_wording_slow(gs_arena *arena, const gs_analysis *analysis,
                            const gs_loop_summary *loop);
/* `iteration 60 took 4.7 ms (host), 610 ms into the trace`. */
const char *gs_wording_slow_one(gs_arena *arena, const gs_analysis *analysis,
                                const gs_loop_summary *loop, const gs_slow_iteration *slow);
/* Which one was slowest, and when. */
const char *gs_wording_worst(gs_arena *arena, const gs_analysis *analysis,
                             const gs_loop_summary *loop);

static inline const char *gs_wording_noun(const gs_loop_summary *loop)
{
    return loop->serves ? "request" : "iteration";
}

/* For a server: `thread 1204 of process 1200`. */
const char *gs_wording_worker(gs_arena *arena, const gs_loop_summary *loop,
                              const gs_slow_iteration *slow);
/* How much longer requests take where they overlap. */
const char *gs_wording_crowding(gs_arena *arena, const gs_loop_summary *loop);
/* The process that is far slower than the others, none of whose requests need stand out in it. */
const char *gs_wording_slow_process(gs_arena *arena, const gs_loop_summary *loop);

#endif
