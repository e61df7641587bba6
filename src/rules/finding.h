/* Filling in findings and notes. */
#ifndef GS_RULES_FINDING_H
#define GS_RULES_FINDING_H

#include "rules/analysis.h"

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

/* Adds a note, and returns its facts. */
gs_facts *gs_analysis_note(gs_analysis *analysis, const char *key);

/* The name of the call as the user wrote it. */
const char *gs_call_name(const gs_model *model, uint32_t call);
/* The main loop's steady part, or the window where there is no loop. */
gs_span gs_steady_span(const gs_model *model);
bool gs_trace_uses_managed_memory(const gs_trace *trace);
/* In a program with managed memory: the time that page faults took in the host code before a call.
 */
int64_t gs_managed_faults_before(const gs_model *model, uint32_t call);

#endif
