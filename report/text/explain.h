/* `report --explain`: the loops that were weighed, the critical paths and the fixes that were
 * tried. */
#ifndef GS_REPORT_TEXT_EXPLAIN_H
#define GS_REPORT_TEXT_EXPLAIN_H

#include "analysis/result.h"
#include "report/text/screen.h"

/* Prints nothing unless the explanation was asked for. */
void gs_text_explain(gs_screen *screen, const gs_analysis *analysis);

#endif
