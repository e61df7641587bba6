/* Digests of the program's data. They are salted for each process, and the salt is never stored. */
#ifndef GS_CUPTI_FACTS_DIGEST_H
#define GS_CUPTI_FACTS_DIGEST_H

#include <stddef.h>
#include <stdint.h>

/* Returns -1 if the system gives no salt. */
int gs_digest_start(void);
uint64_t gs_digest(const void *bytes, size_t size);
/* Makes one digest of two. Only what has gone through this may be stored: a plain digest of a few
 * bytes could be turned back by someone who knows what another one stands for. */
uint64_t gs_digest_join(uint64_t first, uint64_t second);

#endif
