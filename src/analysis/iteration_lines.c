#include "analysis/iteration_lines.h"

#include "model/iteration.h"
#include "model/place.h"
#include "rules/jitter/evidence.h"

#include <inttypes.h>
#include <stdlib.h>

static gs_iteration_line empty_line(gs_arena *arena, const gs_model *model, gs_line_kind kind,
                                    const gs_spent *shown)
{
    return (gs_iteration_line){.what = gs_line_text(arena, model, kind, shown),
                               .place = gs_place_copy(arena, &gs_spent_site(model, shown)->place)};
}

static void add_host_lines(gs_analysis *analysis, const gs_profile *profile)
{
    GS_EACH(line, profile->lines) {
        if (line->kind == GS_LINE_OP)
            continue;
        gs_iteration_line row = empty_line(&analysis->arena, profile->model, line->kind,
                                           line->now.count ? &line->now : &line->typical);
        row.count = line->now.count;
        row.ns = line->now.ns;
        row.typical_count = line->typical.count;
        row.typical_ns = line->typical.ns;
        GS_PUSH(analysis->iteration_lines, row);
    }
}

/* The profile has the operations that ended during an iteration, which are those of earlier ones
 * while the host runs ahead. The reader expects those that it issued. */
static void add_gpu_lines(gs_analysis *analysis, const gs_profile *profile,
                          const gs_iteration *iteration, bool typical, gs_map *numbers)
{
    const gs_model *model = profile->model;
    size_t first = analysis->iteration_lines.count - numbers->count;
    gs_indexes ops = gs_iteration_ops(model, profile->loop, iteration);
    GS_EACH(index, ops) {
        const gs_op *op = &model->trace->ops.at[*index];
        uint64_t key = gs_hash_text(gs_hash_mix(0, gs_model_site(model, op->call)->line_id),
                                    gs_shape_text(gs_op_shape(model->trace, op)).text);
        size_t number = first + gs_map_number(numbers, key);
        if (number == analysis->iteration_lines.count)
            GS_PUSH(analysis->iteration_lines,
                    empty_line(&analysis->arena, model, GS_LINE_OP,
                               &(gs_spent){.call = op->call, .op = *index}));
        gs_iteration_line *row = &analysis->iteration_lines.at[number];
        int64_t *ns = typical ? &row->typical_ns : &row->ns;
        *ns = gs_add(*ns, op->end - op->start);
        row->count += !typical;
        row->typical_count += typical;
    }
    free(ops.at);
}

static void add_lines(gs_analysis *analysis, const gs_profile *profile,
                      const gs_iteration *iteration)
{
    const gs_loop *loop = profile->loop;
    gs_map numbers = {0};
    add_host_lines(analysis, profile);
    add_gpu_lines(analysis, profile, &loop->iterations.at[loop->typical], true, &numbers);
    add_gpu_lines(analysis, profile, iteration, false, &numbers);
    gs_map_free(&numbers);
}

int gs_iteration_lines_fill(gs_analysis *analysis, const gs_model *model, gs_error *error)
{
    int64_t index = model->settings->iteration;
    const gs_loop *loop = model->loops.list.at;
    if (!model->loops.list.count)
        return gs_fail(error, GS_BAD_CALL,
                       "--iteration needs a loop, and none was found; name one with --loop");
    if ((uint64_t)index >= loop->iterations.count)
        return gs_fail(error, GS_BAD_CALL,
                       "there is no iteration %" PRId64 "; the loop's are numbered 0 to %zu", index,
                       loop->iterations.count - 1);
    gs_profile profile;
    gs_profile_start(&profile, model, loop, &loop->iterations.at[loop->typical]);
    gs_profile_take(&profile, &loop->iterations.at[index]);
    add_lines(analysis, &profile, &loop->iterations.at[index]);
    gs_profile_free(&profile);
    return 0;
}
