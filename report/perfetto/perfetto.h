/* The whole trace in the Trace Event format, which Perfetto opens. It is streamed: memory does not
 * grow with the number of events. */
#ifndef GS_REPORT_PERFETTO_PERFETTO_H
#define GS_REPORT_PERFETTO_PERFETTO_H

#include "analysis/result.h"
#include "report/json/out.h"

typedef struct {
    gs_json json;
    int64_t origin;  /* of the process that started first: Perfetto drops negative times */
    int64_t last_id; /* of groups and tracks, whose real ids could repeat across hosts */
    int64_t flows;   /* ids used by the processes so far */
} gs_perfetto;

/* `job` is the analysis of all the processes that will be added. */
gs_perfetto gs_perfetto_open(FILE *stream, const gs_analysis *job);
void gs_perfetto_add(gs_perfetto *perfetto, const gs_model *model, const gs_analysis *analysis);
void gs_perfetto_close(gs_perfetto *perfetto);

#endif
