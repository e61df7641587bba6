/* The text report: one screen, with the answer first. */
#ifndef GS_REPORT_TEXT_TEXT_H
#define GS_REPORT_TEXT_TEXT_H

#include "analysis/result.h"

#include <stdio.h>

/* With `all`, no list is cut short. */
void gs_text_report(FILE *stream, const gs_analysis *analysis, bool all);

#endif
