/* Budgets hold only for the selection that they were measured on, so --init keeps that too. */
#include "check/gates.h"
#include "util/text.h"

#include <inttypes.h>
#include <string.h>

/* Values are as YAML, and NULL where there is none. */
typedef struct {
    const char *key, *wanted, *saved;
} choice;

/* Exact, in the largest unit that allows it. */
static const char *time_value(gs_arena *arena, int64_t ns, int64_t unset)
{
    static const char *const units[] = {"ns", "us", "ms", "s"};
    if (ns == unset)
        return NULL;
    size_t unit = 0;
    for (; unit + 1 < GS_COUNT(units) && ns % 1000 == 0; unit++)
        ns /= 1000;
    return gs_arena_print(arena, "%" PRId64 "%s", ns, units[unit]);
}

/* Once backslashes are doubled, the escapes of printable text are YAML's own. */
static const char *text_value(gs_arena *arena, const char *text)
{
    if (!text)
        return NULL;
    char *escaped = gs_arena_alloc(arena, 2 * strlen(text) + 1), *end = escaped;
    for (; *text; text++) {
        if (*text == '"' || *text == '\\')
            *end++ = '\\';
        *end++ = *text;
    }
    *end = 0;
    return gs_arena_print(arena, "\"%s\"", gs_text_printable(arena, escaped));
}

static int add_choices(gs_draft *draft, const gs_settings *wanted, const gs_settings *saved,
                       gs_arena *arena, gs_error *error)
{
    const choice choices[] = {
        {"range", text_value(arena, wanted->range), text_value(arena, saved->range)},
        {"from", time_value(arena, wanted->from, -1), time_value(arena, saved->from, -1)},
        {"to", time_value(arena, wanted->to, -1), time_value(arena, saved->to, -1)},
        {"loop", text_value(arena, wanted->loop), text_value(arena, saved->loop)},
        {"deadline", time_value(arena, wanted->deadline, 0), time_value(arena, saved->deadline, 0)},
    };
    const char *lines = "";
    int added = 0;
    for (const choice *one = choices; one < choices + GS_COUNT(choices); one++) {
        if (!one->wanted || (one->saved && strcmp(one->wanted, one->saved) == 0))
            continue;
        if (gs_draft_has(draft, "report", one->key))
            return gs_fail(error, GS_BAD_CALL,
                           "the budgets would be for '%s: %s', but %s has another value under "
                           "'report:'. Change it there, or name a new file with --config.",
                           one->key, one->wanted, draft->document.path);
        lines = gs_arena_print(arena, "%s%s: %s\n", lines, one->key, one->wanted);
        added++;
    }
    return added && gs_draft_add(draft, "report", lines, error) < 0 ? -1 : added;
}

int gs_budgets_add_selection(gs_draft *draft, const gs_settings *settings, gs_error *error)
{
    gs_config saved;
    int result = gs_config_read(&saved, &draft->document, error);
    if (result == 0)
        result = add_choices(draft, settings, &saved.settings, &saved.arena, error);
    gs_config_free(&saved);
    return result;
}
