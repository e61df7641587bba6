/* A finding, and what helps to fill one in. It refers to no trace or model. */
#ifndef GS_FINDINGS_FINDING_H
#define GS_FINDINGS_FINDING_H

#include "findings/experiment.h"
#include "findings/verdict_kind.h"
#include "model/model.h"

/* A named value, ready to read, that wording may quote as {name}. */
typedef struct {
    const char *name, *text;
} gs_fact;

/* Something to say. Rules give the key of its wording and the facts; gs_advice_word fills `text`.
 */
typedef struct {
    const char *key;
    const char *text;
} gs_phrase;

typedef GS_LIST(gs_fact) gs_facts;

typedef enum {
    GS_SCOPE_LOOP, /* an iteration of the main loop */
    GS_SCOPE_WINDOW,
    GS_SCOPE_OTHER_LOOP, /* an iteration of another phase's or another thread's loop */
} gs_scope;

/* Untraced time before the fix over untraced time after it. */
typedef struct {
    bool known;   /* false where no honest figure exists */
    bool ceiling; /* the most that the change can gain, not a promise */
    bool follows; /* it holds once the fixes listed above it are applied */
    gs_scope scope;
    double low, expected, high;
    int64_t before, after; /* for that scope */
} gs_speedup;

typedef enum {
    GS_BAR_CALL,
    GS_BAR_WAIT, /* the part of a call spent waiting for the GPU */
    GS_BAR_KERNEL,
    GS_BAR_COPY,
    GS_BAR_MEMSET,
    GS_BAR_GRAPH,
} gs_bar_kind;

typedef struct {
    int64_t start, end; /* from the picture's start */
    gs_bar_kind kind;
    int64_t lane; /* a thread's id for calls and waits, else a stream's */
    const char *label;
    bool blamed; /* the finding is about it */
} gs_bar;

/* A typical iteration, or the window where there is no loop, cut to a few thousand bars. */
typedef struct {
    int64_t length;
    int64_t drawn; /* up to here no bar is left out */
    GS_LIST(gs_bar) bars;
} gs_picture;

/* Whether the fix's conditions held in this run. */
typedef enum {
    GS_APPLICABLE_UNKNOWN,
    GS_APPLICABLE_YES,
    GS_APPLICABLE_NO,
} gs_applicable;

static inline const char *gs_applicable_name(gs_applicable applicable)
{
    static const char *const names[] = {"unknown", "yes", "no", NULL};
    return names[applicable];
}

/* Calls at one place that stand in a fix's way, or may. */
typedef struct {
    const char *call;
    gs_site site;
    int64_t count;
    const char *detail; /* what its wording quotes as {detail}, or NULL */
    gs_phrase why;
} gs_blocker;

typedef struct {
    const char *rule;
    GS_LIST(const char *) also;
    const char *fix_id;
    GS_LIST(const char *) conditions; /* names of gs_condition */
    gs_applicable applicable;
    gs_phrase grounds; /* for that; with no key, the blockers' reasons */
    GS_LIST(gs_blocker) blockers;
    int64_t phase;    /* an index, or -1 */
    const char *call; /* the call responsible, as the user wrote it: cudaFree, cufftPlan1d */
    const char *api;  /* the CUDA call beneath it */
    const char *kernel;
    gs_site site;
    int64_t count;
    int64_t affected; /* the time that the cause touches */
    int64_t saved;    /* what the fix takes off the window, once those before it are applied */
    int64_t cost;     /* what the fix itself takes, once */
    int64_t worth;    /* its rank among findings: see gs_findings_weigh */
    gs_speedup speedup;
    gs_verdict_kind relieves; /* the limit that the fix lifts */
    bool shortens_gpu_work;
    bool symptom;  /* it tells of idle or slow time, whose cause may lie in another process */
    bool together; /* its fix is in the analysis's figures for fixes together */
    gs_facts facts;
    gs_phrase title, why, fix;
    gs_phrase then;   /* what limits the program after the fix; optional */
    gs_span instance; /* one occurrence, for the timeline */
    gs_picture before, after;
    GS_LIST(int64_t) ranks; /* those that have it, in a report of several processes */
    const char *experiment; /* the name of the one that can test its fix, or NULL */
    gs_indexes calls;       /* of the model's, those that its fix changes; only for a trial */
    gs_trial_outcome trial;
} gs_finding;

typedef GS_LIST(gs_finding) gs_findings;

void gs_facts_add(gs_facts *facts, gs_arena *arena, const char *name, const char *format, ...)
    GS_PRINTF(4, 5);
/* A copy whose text lives in `arena`. */
gs_place gs_place_copy(gs_arena *arena, const gs_place *place);
gs_site gs_site_copy(gs_arena *arena, const gs_site *site);
/* A ceiling is worth a third of what it would save. */
int64_t gs_worth(int64_t saved, bool ceiling);
/* Gives each its worth. One whose figure follows on another's must come after it in the list, and
 * stays behind it. */
void gs_findings_weigh(gs_findings *findings);
/* Findings with a figure first, by worth; then the others, by time affected. */
void gs_findings_sort(gs_findings *findings);
/* The experiment that makes its fix, unless what blocks the fix would stop that too. It goes by the
 * keys of the wording, which a finding from a JSON report lacks. */
gs_experiment_kind gs_finding_experiment(const gs_finding *finding);
void gs_finding_free(gs_finding *finding);
void gs_findings_free(gs_findings *findings);

/* Points the finding at a call: its name, its site, and its time on the timeline. */
void gs_finding_place(gs_finding *finding, gs_arena *arena, const gs_model *model, uint32_t index);
/* Names the keys PREFIX.title, PREFIX.why and PREFIX.fix; for one that gains nothing, PREFIX.idea
 * and PREFIX.futile in place of the first two. */
void gs_finding_word(gs_finding *finding, gs_arena *arena, const char *prefix, bool helps);
void gs_finding_also(gs_finding *finding, const char *rule);
bool gs_finding_is_suppressed(const gs_settings *settings, const char *rule, const gs_site *site);

/* A fact with no text, for wording that depends on it. */
void gs_facts_flag(gs_facts *facts, const char *name);
void gs_facts_time(gs_facts *facts, gs_arena *arena, const char *name, int64_t ns);
void gs_facts_count(gs_facts *facts, gs_arena *arena, const char *name, int64_t count);
void gs_facts_percent(gs_facts *facts, gs_arena *arena, const char *name, double share);
void gs_facts_thread(gs_facts *facts, gs_arena *arena, const char *name, const gs_thread *thread);
/* Adds nothing for a place that is not known. */
void gs_facts_place(gs_facts *facts, gs_arena *arena, const char *name, const gs_place *place);

#endif
