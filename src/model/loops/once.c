#include "model/loops/once.h"

/* A `for` over the stages of a pipeline: each has a stream of its own, or memory that it keeps. */
static bool are_stages(const gs_level *level)
{
    const gs_sequence *sequence = level->sequence;
    const gs_trace *trace = sequence->model->trace;
    int kept = 0;
    for (size_t i = 0; i < sequence->tokens.count; i++) {
        const gs_api *api = gs_call_api(trace, &trace->calls.at[sequence->tokens.at[i].call]);
        if (gs_level_has_member(level, &level->spread[i]))
            kept += (api->class == GS_API_ALLOCATE) - (api->class == GS_API_FREE);
    }
    gs_map streams = {0};
    GS_EACH(mark, level->marks) {
        uint32_t op = gs_sequence_call(sequence, *mark)->op;
        gs_map_number(&streams, op == GS_NONE ? 0 : trace->ops.at[op].stream);
    }
    bool own_streams = sequence->threads == 1 &&
                       gs_reaches((int64_t)streams.count, GS_USUALLY, (int64_t)level->marks.count);
    gs_map_free(&streams);
    return own_streams || (kept > 0 && level->marks.count <= GS_MOST_STAGES);
}

/* The nearest launch from an entry on that the level's iterations do not make, with no wait before
 * it; or GS_NONE. */
static uint32_t adjoining_launch(const gs_level *level, uint32_t entry, int direction)
{
    const gs_sequence *sequence = level->sequence;
    for (; entry < sequence->entries.count && !gs_sequence_waits(sequence, entry);
         entry += (uint32_t)direction) {
        if (gs_sequence_kind(sequence, entry)->launch && !gs_level_is_member(level, entry))
            return entry;
    }
    return GS_NONE;
}

/* One pass through a model has more of the model after its layers: from the same line of the
 * user's, or from code that the framework calls as a module. With no lines, there has to be more on
 * both sides. */
static bool are_layers(const gs_level *level, gs_stretch extent)
{
    const gs_sequence *sequence = level->sequence;
    uint32_t after = adjoining_launch(level, extent.end, 1);
    if (level->members < 2 || after == GS_NONE)
        return false;
    const gs_site *inside =
        gs_model_site(sequence->model, sequence->entries.at[level->marks.at[1]].call);
    if (!inside->place.file)
        return adjoining_launch(level, extent.first - 1, -1) != GS_NONE;
    const gs_site *next = gs_model_site(sequence->model, sequence->entries.at[after].call);
    return next->line_id == inside->line_id || next->in_module;
}

/* A handful of copies in a row loads the inputs of the kernels that follow. */
static bool is_loading(const gs_sequence *sequence, const gs_loop_evidence *evidence)
{
    bool launches = false;
    GS_EACH(token, sequence->tokens)
        launches |= token->launch;
    return launches && !evidence->launches && evidence->iterations < GS_LONG_RUN;
}

const char *gs_level_runs_once(const gs_level *level, const gs_loop_evidence *evidence,
                               gs_stretch extent, uint32_t pass_mark)
{
    const gs_sequence *sequence = level->sequence;
    if (is_loading(sequence, evidence))
        return "loading";
    if (level->closed)
        return NULL;
    bool few = level->marks.count <= GS_MOST_LAYERS;
    bool in_passes = pass_mark != GS_NONE && sequence->tokens.at[pass_mark].launch;
    if (sequence->framework && evidence->even > GS_MOST &&
        (in_passes || (few && are_layers(level, extent))))
        return "layers";
    return few && are_stages(level) ? "stages" : NULL;
}
