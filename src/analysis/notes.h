/* What the reader must know about a trace before trusting its figures. */
#ifndef GS_ANALYSIS_NOTES_H
#define GS_ANALYSIS_NOTES_H

#include "analysis/result.h"

/* Needs the counts and the replay's summary. */
void gs_notes_add(gs_analysis *analysis, const gs_model *model);

#endif
