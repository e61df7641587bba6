/* What the machine code around an address says about calls and frames. It matches patterns and
 * decodes nothing, so its answers are evidence and no proof. */
#ifndef GS_CUPTI_CODE_H
#define GS_CUPTI_CODE_H

#include "cupti/cfi.h"

typedef struct {
    uintptr_t start, end; /* of the segment of code; empty if the address is in none */
    uintptr_t callee;     /* where a direct call ends at the address, else 0 */
    int32_t frame_size;   /* the least from the stack pointer up to the frame pointer */
    bool is_size_fixed;
    bool ends_call;
} gs_code_facts;

/* For a byte in `object`, which must stay mapped, and the rule there. */
gs_code_facts gs_code_facts_at(const struct dl_phdr_info *object, uintptr_t address,
                               const gs_cfi_rule *rule);

#endif
