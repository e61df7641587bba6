#include "model/delays.h"

gs_spans *gs_delays_by_thread(const gs_trace *trace, gs_delay_kind first, gs_delay_kind last)
{
    gs_spans *spans = gs_alloc(trace->threads.count, sizeof *spans);
    GS_EACH(delay, trace->delays)
        if (delay->thread != GS_NONE && delay->kind >= first && delay->kind <= last &&
            delay->end > delay->start)
            GS_PUSH(spans[delay->thread], (gs_span){delay->start, delay->end});
    for (size_t i = 0; i < trace->threads.count; i++)
        gs_spans_merge(&spans[i]);
    return spans;
}
