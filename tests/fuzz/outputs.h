/* The end of every fuzz target that reaches an analysis: its promises hold, and it can be shown. */
#ifndef GS_TESTS_FUZZ_OUTPUTS_H
#define GS_TESTS_FUZZ_OUTPUTS_H

#include "report/json/json.h"
#include "report/text/text.h"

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

static inline void gs_fuzz_show(const gs_analysis *analysis)
{
    static FILE *nowhere;
    if (!nowhere && !(nowhere = fopen("/dev/null", "we")))
        abort();
    gs_text_report(nowhere, analysis, true);
    gs_json_report(nowhere, analysis);
}

#endif
