/* The text report's table of ranges. */
#ifndef GS_REPORT_TEXT_RANGES_H
#define GS_REPORT_TEXT_RANGES_H

#include "analysis/result.h"
#include "report/text/screen.h"

void gs_text_ranges(gs_screen *screen, const gs_analysis *analysis);

#endif
