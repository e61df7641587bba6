/* The parts of src/trial/plan.h that only `try` reaches, for test_apply.py.
 *
 *   plan_tool save [NAME SETTINGS [FILE BUILD_ID POSITION LABEL]... ;]... -- COMMAND...
 *   plan_tool tally FOLDER COMMAND...    runs it with an empty plan and tallies ordered
 *   plan_tool key FILE POSITION
 *   plan_tool orders                     prints those in its environment, as JSON */
#include "trial/plan.h"
#include "util/text.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static gs_orders orders;
static gs_error error;

static int fail(void)
{
    gs_say("%s", error.message);
    return 1;
}

static int save(char **word)
{
    gs_plan plan = {0};
    for (; strcmp(*word, "--") != 0; word++) {
        gs_experiment one = {.settings = (unsigned)strtol(word[1], NULL, 0), .measured = 1.5};
        while (strcmp(gs_experiment_name(one.kind), *word) != 0)
            one.kind++;
        if (one.kind == GS_EXPERIMENT_GRAPH)
            one.period = 12, one.length = 96;
        for (word += 2; strcmp(*word, ";") != 0; word += 4)
            GS_PUSH(one.places, (gs_plan_place){word[0], *word[1] ? word[1] : NULL,
                                                gs_text_ends_with(word[0], ".py"),
                                                strtoll(word[2], NULL, 0), word[3]});
        GS_PUSH(plan.experiments, one);
    }
    int result = gs_plan_write(&plan, word + 1, stdout, &error);
    gs_plan_free(&plan);
    return result < 0 ? fail() : 0;
}

static int tally(char **word)
{
    snprintf(orders.folder, sizeof orders.folder, "%s", *word);
    if (gs_plan_export(&(gs_plan){0}, &orders, &error) < 0)
        return fail();
    return execvp(word[1], word + 1);
}

static int print_orders(void)
{
    if (!gs_orders_import(&orders))
        return puts("null") < 0;
    printf("{\"folder\": \"%s\", \"settings\": %u, \"places\": [", orders.folder, orders.settings);
    for (const gs_ordered_place *at = orders.places; at < orders.places + orders.place_count; at++)
        printf("%s[\"%s\", %" PRIu64 ", %u, %u]", at > orders.places ? ", " : "",
               gs_experiment_name((gs_experiment_kind)at->kind), at->key, at->period, at->length);
    return puts("]}") < 0;
}

int main(int argc, char **argv)
{
    if (argc > 2 && strcmp(argv[1], "save") == 0)
        return save(argv + 2);
    if (argc > 3 && strcmp(argv[1], "tally") == 0)
        return tally(argv + 2);
    if (argc > 3 && strcmp(argv[1], "key") == 0)
        return printf("%" PRIu64 "\n", gs_place_key(argv[2], strtoll(argv[3], NULL, 0))) < 0;
    return print_orders();
}
