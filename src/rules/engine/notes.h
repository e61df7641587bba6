/* What the reader must know about a trace before trusting its figures. */
#ifndef GS_RULES_ENGINE_NOTES_H
#define GS_RULES_ENGINE_NOTES_H

#include "rules/analysis.h"

/* Needs the counts and the replay's summary. */
void gs_notes_add(gs_analysis *analysis, const gs_model *model);

#endif
