/* What the text report says of a server's loop, below its latency. */
#ifndef GS_REPORT_TEXT_REQUESTS_H
#define GS_REPORT_TEXT_REQUESTS_H

#include "analysis/result.h"
#include "report/text/screen.h"

/* Where the text of a loop's fields starts. */
#define GS_LOOP_COLUMN 12

void gs_text_requests(gs_screen *screen, const gs_analysis *analysis, const gs_loop_summary *loop,
                      bool all);

#endif
