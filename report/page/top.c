#include "report/page/data.h"

void gs_page_top(gs_page_input *page)
{
    gs_json_null(&page->json, "top");
}
