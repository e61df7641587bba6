/* The end of every fuzz target that reaches an analysis: its promises hold, and it can be shown. */
#ifndef GS_TESTS_FUZZ_OUTPUTS_H
#define GS_TESTS_FUZZ_OUTPUTS_H

#include "breakdown/breakdown.h"
#include "report/json/json.h"
#include "report/text/text.h"
#include "report/top/top.h"

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static inline void gs_fuzz_check_account(const gs_account *account)
{
    int64_t sum = 0;
    for (size_t cause = 0; cause < GS_IDLE_CAUSE_COUNT; cause++) {
        if (account->by_cause[cause] < 0)
            abort();
        sum += account->by_cause[cause];
    }
    if (sum != account->idle)
        abort();
}

static inline FILE *gs_fuzz_nowhere(void)
{
    static FILE *nowhere;
    if (!nowhere && !(nowhere = fopen("/dev/null", "we")))
        abort();
    return nowhere;
}

static inline void gs_fuzz_show(const gs_analysis *analysis)
{
    gs_text_report(gs_fuzz_nowhere(), analysis, true);
    gs_json_report(gs_fuzz_nowhere(), analysis);
}

/* `choice` picks one view of `top` and its options. */
static inline void gs_fuzz_break_down(const gs_model *model, size_t choice)
{
    gs_top_writer *const writers[] = {gs_top_text, gs_top_json, gs_top_csv, gs_top_folded};
    gs_view view = choice % GS_VIEWS;
    choice /= GS_VIEWS;
    gs_breakdown breakdown = gs_breakdown_take(model, &(gs_breakdown_request){view, choice & 1});
    gs_listing listing =
        gs_listing_make(&breakdown, (gs_listing_options){.sort = gs_view_usual_sort(view),
                                                         .flat = choice & 2,
                                                         .loop_only = choice & 4,
                                                         .limit = choice & 8 ? 3 : 0,
                                                         .least = choice & 8 ? 0.01 : 0});
    for (size_t i = 0; i < GS_COUNT(writers); i++)
        writers[i](gs_fuzz_nowhere(), &breakdown, &listing);
    gs_listing_free(&listing);
    gs_breakdown_free(&breakdown);
}

#endif
