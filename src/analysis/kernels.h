/* The table of kernels, from which every part of a report takes a kernel's share. */
#ifndef GS_ANALYSIS_KERNELS_H
#define GS_ANALYSIS_KERNELS_H

#include "analysis/result.h"
#include "util/names.h"

/* All launches in the window of the kernels that have one short name. */
typedef struct {
    gs_name name;
    int64_t count, total;
    double share;                     /* of all kernel time */
    const gs_kernel_summary *largest; /* the geometry that took most of it */
} gs_kernel_share;

typedef GS_LIST(gs_kernel_share) gs_kernel_shares;

typedef struct {
    gs_kernel_share sum;
    gs_indexes variants;    /* its entries among the analysis's kernels */
    gs_launchers launchers; /* of all of them */
} gs_kernel_row;

typedef GS_LIST(gs_kernel_row) gs_kernel_table;

/* Fills the analysis's `kernels`. */
void gs_kernels_list(gs_analysis *analysis, const gs_model *model);

/* Largest first. The caller frees `at`. */
gs_kernel_shares gs_kernel_shares_of(const gs_analysis *analysis);
/* The same, with what each is made of. */
gs_kernel_table gs_kernel_table_of(const gs_analysis *analysis);
void gs_kernel_table_free(gs_kernel_table *table);

/* Sums those with one operator and line, and keeps the largest, in order. */
void gs_launchers_join(gs_launchers *launchers);

/* Gives a verdict that names kernels their shares and the top one's facts, in place of any that it
 * had, and takes its text away to be worded again. */
void gs_verdict_quote_kernels(gs_verdict *verdict, const gs_analysis *analysis, gs_arena *arena);

#endif
