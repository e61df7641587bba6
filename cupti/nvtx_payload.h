/* NVTX's payload extension, as far as it names ranges. Its types are declared here, since older
 * toolkits have no header for them, while libraries such as NCCL bring their own. */
#ifndef GS_CUPTI_NVTX_PAYLOAD_H
#define GS_CUPTI_NVTX_PAYLOAD_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The places of the extension's functions in its table. */
typedef enum {
    GS_PAYLOAD_REGISTER_SCHEMA = 0,
    GS_PAYLOAD_MARK = 2,
    GS_PAYLOAD_PUSH = 3,
    GS_PAYLOAD_POP = 4,
    GS_PAYLOAD_START = 5,
    GS_PAYLOAD_END = 6,
    GS_PAYLOAD_DOMAIN_IS_ENABLED = 7,
    GS_PAYLOAD_SLOT_COUNT
} gs_payload_slot;

/* The payloadType of an event whose value points to payloads, with their count in reserved0. */
#define GS_PAYLOAD_IN_EVENT ((int32_t)0xDFBD0009)

typedef struct {
    uint64_t schema;
    size_t size;
    const char *data;
} gs_payload;

/* Fills an extension's table from `hooks`, and adds the registration of schemas. Another extension
 * is left as it is. */
void gs_payloads_attach(void *extension, const intptr_t hooks[GS_PAYLOAD_SLOT_COUNT]);
/* Copies the message that the payloads hold. False, with `text` untouched, if they hold none. */
bool gs_payloads_read_message(const void *domain, const gs_payload *payloads, size_t count,
                              char *text, size_t size);
/* What to call a range that has no message: the name of its schema, if that has one. */
const char *gs_payloads_name(const void *domain, const gs_payload *payloads, size_t count);

#endif
