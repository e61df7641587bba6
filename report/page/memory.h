/* GPU memory over time, by the few lines that hold the most. */
#ifndef GS_REPORT_PAGE_MEMORY_H
#define GS_REPORT_PAGE_MEMORY_H

#include "report/page/top_view.h"

/* Writes MemoryData of top_data.d.ts. `view` is by memory, and has a block. */
void gs_page_memory(gs_page_input *page, const char *key, const gs_page_view *view);

#endif
