#include "model/loops/spec.h"

#include "model/loops/annotated.h"
#include "model/loops/cut.h"
#include "model/loops/measure.h"
#include "util/names.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    const char *kernel; /* or NULL, for a line */
    const char *file;
    size_t file_length;
    int64_t line;
} target;

static bool is_at(const gs_place *place, const target *wanted)
{
    if (!place->file || place->line != wanted->line || strlen(place->file) < wanted->file_length)
        return false;
    const char *tail = place->file + strlen(place->file) - wanted->file_length;
    return strncmp(tail, wanted->file, wanted->file_length) == 0 &&
           (tail == place->file || tail[-1] == '/');
}

/* 0 for no match, and more for a better one. */
static uint64_t match(const gs_model *model, const gs_call_kind *token, const target *wanted)
{
    if (!wanted->kernel) {
        const gs_site *site = gs_model_site(model, token->call);
        return is_at(&site->place, wanted) || is_at(&site->caller, wanted);
    }
    uint32_t op = model->trace->calls.at[token->call].op;
    const char *name =
        op == GS_NONE ? "" : gs_op_shape(model->trace, &model->trace->ops.at[op])->name;
    if (strcmp(gs_name_kernel(name).text, wanted->kernel) == 0)
        return 2;
    return strstr(name, wanted->kernel) != NULL;
}

/* A line may make several calls, some of them repeatedly, so the rarest that it makes in every
 * iteration marks them. A kernel is taken where it is launched most. */
static uint32_t find_token(const gs_sequence *sequence, const target *wanted, uint64_t *score)
{
    uint32_t *counts = gs_alloc(sequence->tokens.count, sizeof *counts);
    GS_EACH(entry, sequence->entries)
        counts[entry->token]++;
    uint32_t best = GS_NONE;
    for (uint32_t i = 0; i < sequence->tokens.count; i++) {
        uint64_t quality =
            counts[i] >= 2 ? match(sequence->model, &sequence->tokens.at[i], wanted) : 0;
        bool regular = !wanted->kernel && counts[i] >= sequence->model->settings->min_iterations;
        uint64_t own = quality << 32 | (regular ? UINT32_MAX - counts[i] : counts[i]);
        if (quality && own > *score) {
            best = i;
            *score = own;
        }
    }
    free(counts);
    return best;
}

static gs_loop loop_of_target(const gs_sequences *sequences, const target *wanted)
{
    const gs_sequence *sequence = NULL;
    uint32_t token = GS_NONE;
    uint64_t score = 0;
    for (size_t i = 0; i < sequences->list.count; i++) {
        uint32_t better = find_token(&sequences->list.at[i], wanted, &score);
        if (better != GS_NONE) {
            sequence = &sequences->list.at[i];
            token = better;
        }
    }
    if (!sequence)
        return (gs_loop){0};
    gs_level level =
        gs_level_of_token(sequence, (gs_stretch){0, (uint32_t)sequence->entries.count}, token);
    gs_stretches iterations = gs_level_cut(&level, false, gs_level_outer_token(&level, 2));
    gs_loop loop = gs_loop_of_stretches(sequence, &iterations);
    free(iterations.at);
    gs_level_free(&level);
    return loop;
}

static const char *after_prefix(const char *spec, const char *prefix)
{
    size_t length = strlen(prefix);
    return strncmp(spec, prefix, length) == 0 && spec[length] ? spec + length : NULL;
}

static bool parse_line(const char *text, target *wanted)
{
    const char *colon = text ? strrchr(text, ':') : NULL;
    if (!colon || colon == text)
        return false;
    char *end = NULL;
    *wanted = (target){NULL, text, (size_t)(colon - text), strtoll(colon + 1, &end, 10)};
    return !*end && wanted->line > 0;
}

int gs_loop_of_spec(gs_loop *loop, const gs_sequences *sequences, const gs_model *model,
                    gs_error *error)
{
    const char *spec = model->settings->loop;
    const char *range = after_prefix(spec, "nvtx:");
    target wanted = {.kernel = after_prefix(spec, "kernel:")};
    if (range)
        *loop = gs_loop_of_range(sequences, model, range);
    else if (wanted.kernel || parse_line(after_prefix(spec, "site:"), &wanted))
        *loop = loop_of_target(sequences, &wanted);
    else
        return gs_fail(
            error, GS_BAD_CALL,
            "--loop %s is not understood; write nvtx:NAME, kernel:NAME or site:FILE:LINE", spec);
    if (loop->iterations.count)
        return 0;
    gs_loop_free(loop);
    const char *lacking = wanted.kernel ? "no kernel of that name is launched repeatedly"
                                        : "no CUDA call is made repeatedly from that line";
    return gs_fail(error, GS_BAD_CALL,
                   "--loop %s matches nothing: %s; check the spelling, or leave --loop out to have "
                   "the loop found",
                   spec, range ? "no range of that name holds a CUDA call" : lacking);
}
