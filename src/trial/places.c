#include "trial/places.h"

#include "model/place.h"
#include "symbols/object.h"
#include "trial/graph_fit.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    /* With more, it acts everywhere, so that any set of trials fits in the orders. */
    MOST_PLACES = GS_MOST_ORDERED_PLACES / GS_MOST_FIXES_TRIED,
};

/* The frame that is the place of a call's stack, or NULL. */
static const gs_frame *frame_of(const gs_model *model, uint32_t stack)
{
    uint32_t frame = gs_sites_place_frame(&model->sites, stack);
    return frame == GS_NONE ? NULL : &model->trace->frames.at[frame];
}

/* A word of the command with the module's name is the file that will run, wherever the recorded one
 * lay. */
static const char *locate(const gs_module_row *module, char *const *command, gs_arena *arena)
{
    char path[PATH_MAX];
    for (char *const *word = command; *word; word++) {
        gs_object object;
        if (!strchr(*word, '/') || strcmp(basename(*word), basename(module->path)) != 0 ||
            !realpath(*word, path) || !gs_object_open(&object, path))
            continue;
        gs_object_close(&object);
        return gs_arena_copy(arena, path);
    }
    return gs_arena_copy(arena, module->path);
}

/* With no file where the frame has no place that a plan can name, such as `<stdin>`. */
static gs_plan_place place_of(const gs_model *model, const gs_frame *frame, char *const *command,
                              gs_arena *arena)
{
    const gs_trace *trace = model->trace;
    char path[PATH_MAX];
    if (frame->kind == GS_FRAME_NATIVE && frame->module != GS_NONE) {
        const gs_module_row *module = &trace->modules.at[frame->module];
        return (gs_plan_place){
            .file = locate(module, command, arena),
            .build_id = *module->build_id ? gs_arena_copy(arena, module->build_id) : NULL,
            .position = (int64_t)frame->address};
    }
    if (frame->kind != GS_FRAME_PYTHON || !frame->symbol_count)
        return (gs_plan_place){0};
    const gs_symbol *symbol = &trace->symbols.at[frame->first_symbol];
    if (*symbol->file == '<' || !symbol->line)
        return (gs_plan_place){0};
    const char *file = realpath(symbol->file, path) ? path : symbol->file;
    return (gs_plan_place){
        .file = gs_arena_copy(arena, file), .is_python = true, .position = symbol->line};
}

/* How the file differs from what was recorded, or NULL. Only its time tells that of one with no
 * build id. */
static const char *staleness(const gs_trace *trace, const gs_plan_place *place)
{
    struct stat status;
    if (stat(place->file, &status) != 0)
        return "is no longer there";
    if (place->build_id) {
        gs_object object;
        bool same =
            gs_object_open(&object, place->file) && strcmp(object.build_id, place->build_id) == 0;
        gs_object_close(&object);
        return same ? NULL : "is another build now";
    }
    bool later =
        gs_trace_meta_number(trace, "wall_clock", 0) == 1 &&
        status.st_mtim.tv_sec * GS_SECOND + status.st_mtim.tv_nsec > trace->origin + trace->length;
    return later ? "has changed since" : NULL;
}

int gs_places_check(const gs_model *model, const char *path, char *const *command, gs_error *error)
{
    const gs_trace *trace = model->trace;
    gs_arena arena = {0};
    gs_map seen = {0};
    int result = 0;
    for (uint32_t stack = 0; stack < trace->frames.count && result == 0; stack++) {
        const gs_frame *frame = frame_of(model, stack);
        uint32_t site = gs_sites_index(&model->sites, stack);
        if (!frame || gs_map_get(&seen, site) != GS_NONE)
            continue;
        gs_map_set(&seen, site, 0);
        gs_plan_place place = place_of(model, frame, command, &arena);
        const char *fault = place.file ? staleness(trace, &place) : NULL;
        if (fault)
            result = gs_fail(error, GS_BAD_TRACE,
                             "%s is stale: it was recorded with %s, which %s. Record it again, or "
                             "leave --trace out.",
                             path, place.file, fault);
    }
    gs_map_free(&seen);
    gs_arena_free(&arena);
    return result;
}

static bool acts_on(gs_experiment_kind kind, const gs_trace *trace, const gs_call *call)
{
    gs_api_class class = gs_call_api(trace, call)->class;
    if (kind == GS_EXPERIMENT_GRAPH)
        return gs_call_fits_in_graph(trace, call);
    return kind != GS_EXPERIMENT_NO_WAIT || class == GS_API_DEVICE_SYNC ||
           class == GS_API_STREAM_SYNC || class == GS_API_EVENT_SYNC || class == GS_API_FREE;
}

/* False if one of those lines has no place that a plan can name. */
static bool add_lines(gs_experiment *experiment, const gs_model *model, const gs_map *lines,
                      char *const *command, gs_arena *arena)
{
    gs_map seen = {0};
    bool named = gs_map_get(lines, 0) == GS_NONE;
    for (uint32_t stack = 0; stack < model->trace->frames.count; stack++) {
        const gs_site *site = &model->sites.list.at[gs_sites_index(&model->sites, stack)];
        const gs_frame *frame = frame_of(model, stack);
        if (!frame || gs_map_get(lines, site->line_id) == GS_NONE)
            continue;
        gs_plan_place place = place_of(model, frame, command, arena);
        /* A program may run code that it writes for the occasion. */
        bool lasts = place.file && access(place.file, F_OK) == 0;
        named &= lasts;
        uint64_t key = gs_place_key(place.file, place.position);
        if (!lasts || gs_map_get(&seen, key) != GS_NONE)
            continue;
        gs_map_set(&seen, key, 0);
        place.label = gs_arena_copy(arena, gs_place_text(&site->place).text);
        GS_PUSH(experiment->places, place);
    }
    gs_map_free(&seen);
    return named;
}

bool gs_places_fill(gs_experiment *experiment, const gs_model *model, const gs_indexes *calls,
                    char *const *command, gs_arena *arena)
{
    gs_map lines = {0};
    GS_EACH(call, *calls)
        if (acts_on(experiment->kind, model->trace, &model->trace->calls.at[*call]))
            gs_map_set(&lines, gs_model_own_site(model, *call)->line_id, 0);
    bool any = lines.count > 0;
    /* A launch that is left out would cut a graph short, and a free would leave nothing to keep. */
    bool needs_all =
        experiment->kind == GS_EXPERIMENT_GRAPH || experiment->kind == GS_EXPERIMENT_REUSE;
    bool named = add_lines(experiment, model, &lines, command, arena);
    if ((needs_all && !named) || experiment->places.count > MOST_PLACES)
        experiment->places.count = 0;
    gs_map_free(&lines);
    return any;
}
