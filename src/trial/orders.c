#include "trial/orders.h"

#include "util/map.h"

#include <stdlib.h>
#include <string.h>

static const char digits[] = "0123456789abcdef";

uint64_t gs_place_key(const char *file, int64_t position)
{
    return gs_hash_mix(gs_hash_text(0, file), (uint64_t)position) | 1;
}

static size_t used_size(const gs_orders *orders)
{
    return offsetof(gs_orders, places) + orders->place_count * sizeof *orders->places;
}

void gs_orders_export(const gs_orders *orders)
{
    static char text[2 * sizeof *orders + 1];
    const unsigned char *bytes = (const void *)orders;
    char *out = text;
    for (size_t i = 0; i < used_size(orders); i++) {
        *out++ = digits[bytes[i] >> 4];
        *out++ = digits[bytes[i] & 15];
    }
    *out = '\0';
    setenv(GS_ORDERS_VARIABLE, text, 1);
}

bool gs_orders_import(gs_orders *orders)
{
    const char *text = getenv(GS_ORDERS_VARIABLE);
    size_t length = text ? strlen(text) : 0;
    if (!length || length > 2 * sizeof *orders || strspn(text, digits) != length)
        return false;
    unsigned char *bytes = memset(orders, 0, sizeof *orders);
    for (size_t i = 0; i < length; i++)
        bytes[i / 2] = (unsigned char)(bytes[i / 2] << 4 | (strchr(digits, text[i]) - digits));
    return length == 2 * used_size(orders) && orders->lap_count <= GS_MOST_LAPS;
}

const char *gs_hindrance_text(gs_hindrance hindrance)
{
    static const char *const texts[GS_HINDRANCES] = {
        [GS_UNHINDERED] = "nothing stood in its way",
        [GS_HINDERED_BY_PINNED] = "the host can see pinned memory",
        [GS_HINDERED_BY_MANAGED] = "the host can see managed memory",
        [GS_HINDERED_BY_SYSTEM_MEMORY] = "the GPU can reach all of the host's memory",
        [GS_HINDERED_BY_SHARING] = "another process or device shares the memory",
        [GS_HINDERED_BY_STREAMS] = "the wait orders other work than that of one stream",
        [GS_HINDERED_BY_HOST_WORK] = "a download, a graph or a host function may not have ended",
        [GS_HINDERED_BY_CLOCK] = "the host reads a clock after the wait",
        [GS_HINDERED_BY_CAPTURE] = "the program is capturing a graph",
        [GS_HINDERED_BY_SHORT_RUNS] = "too few launches come between other calls",
        [GS_HINDERED_BY_VARIETY] = "the calls do not repeat often enough",
        [GS_HINDERED_BY_MEMORY] = "memory ran short",
        [GS_HINDERED_BY_DRIVER] = "the driver refused it",
    };
    return texts[hindrance];
}
