/* The sections of the text report that follow the findings. One with nothing to say is left out. */
#ifndef GS_REPORT_TEXT_DETAILS_H
#define GS_REPORT_TEXT_DETAILS_H

#include "analysis/result.h"
#include "report/text/screen.h"

void gs_text_phases(gs_screen *screen, const gs_analysis *analysis, bool all);
void gs_text_kernels(gs_screen *screen, const gs_analysis *analysis, bool all);
void gs_text_loops(gs_screen *screen, const gs_analysis *analysis, bool all);
void gs_text_devices(gs_screen *screen, const gs_analysis *analysis, bool all);
void gs_text_processes(gs_screen *screen, const gs_analysis *analysis, bool all);
void gs_text_iteration(gs_screen *screen, const gs_analysis *analysis, bool all);

static inline size_t gs_text_shown(size_t count, size_t limit, bool all)
{
    return all || count < limit ? count : limit;
}

/* `--all shows 2 others.`, or NULL where nothing is hidden. */
const char *gs_text_more(gs_screen *screen, size_t hidden, const char *noun);

#endif
