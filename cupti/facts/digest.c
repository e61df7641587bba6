#include "cupti/facts/digest.h"

#include <sys/random.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

static uint8_t salts[2][XXH3_SECRET_DEFAULT_SIZE];

int gs_digest_start(void)
{
    return getentropy(salts[0], sizeof *salts) || getentropy(salts[1], sizeof *salts) ? -1 : 0;
}

uint64_t gs_digest(const void *bytes, size_t size)
{
    return XXH3_64bits_withSecret(bytes, size, salts[0], sizeof *salts);
}

uint64_t gs_digest_join(uint64_t first, uint64_t second)
{
    const uint64_t both[] = {first, second};
    return XXH3_64bits_withSecret(both, sizeof both, salts[1], sizeof *salts);
}
