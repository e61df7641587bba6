#include "findings/fix.h"

void gs_fix_name(const gs_fix *fix, gs_finding *finding)
{
    static const char *const conditions[] = {
        "result-unread",   "result-can-wait", "buffer-left-alone", "read-only",
        "fixed-arguments", "reusable",        "separate-items",    "order-is-explicit",
        "independent",     "work-can-go",     "not-needed"};
    finding->rule = fix->rule;
    finding->fix_id = fix->id;
    gs_finding_also(finding, fix->also);
    for (size_t i = 0; i < GS_COUNT(conditions); i++)
        if (fix->conditions & 1U << i)
            GS_PUSH(finding->conditions, conditions[i]);
}
