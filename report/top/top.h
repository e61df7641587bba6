/* The output of `gapscope top`, as docs/top.md describes it. */
#ifndef GS_REPORT_TOP_TOP_H
#define GS_REPORT_TOP_TOP_H

#include "breakdown/listing.h"

#include <stdio.h>

typedef void gs_top_writer(FILE *stream, const gs_breakdown *breakdown, const gs_listing *listing);

gs_top_writer gs_top_text, gs_top_json, gs_top_csv, gs_top_folded;

#endif
