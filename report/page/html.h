/* Pages: each is one file that holds its style, script and data, and asks nothing of the network.
 */
#ifndef GS_REPORT_PAGE_HTML_H
#define GS_REPORT_PAGE_HTML_H

#include "report/diff/diff.h"

/* Without a `model` the page has no timeline. The analysis needs `settings.pictures`. */
void gs_html_report(FILE *stream, const gs_analysis *analysis, const gs_model *model, bool source);
void gs_html_diff(FILE *stream, const gs_diff *diff);

#endif
