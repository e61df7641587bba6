#include "analysis/result.h"

#include <stdlib.h>

void gs_verdict_free(gs_verdict *verdict)
{
    free(verdict->facts.at);
    free(verdict->parts.at);
    free(verdict->path.at);
    free(verdict->kernels.at);
}

void gs_analysis_free(gs_analysis *analysis)
{
    gs_findings_free(&analysis->findings);
    gs_findings_free(&analysis->no_gain);
    GS_EACH(loop, analysis->loops)
        free(loop->slow.at);
    GS_EACH(note, analysis->notes)
        free(note->facts.at);
    gs_verdict_free(&analysis->verdict);
    GS_EACH(phase, analysis->phases)
        gs_verdict_free(&phase->verdict);
    free(analysis->phases.at);
    free(analysis->explanation.loops.at);
    free(analysis->explanation.fixes.at);
    free(analysis->census.entries.at);
    free(analysis->devices.at);
    free(analysis->loops.at);
    free(analysis->iteration_lines.at);
    GS_EACH(kernel, analysis->kernels)
        free(kernel->launchers.at);
    free(analysis->kernels.at);
    free(analysis->failed_calls.at);
    free(analysis->processes.at);
    free(analysis->notes.at);
    gs_arena_free(&analysis->arena);
    *analysis = (gs_analysis){0};
}
