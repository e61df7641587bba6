#include "cupti/nvtx_payload.h"

#include "util/map.h"
#include "util/numbers.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/uio.h>
#include <unistd.h>

enum {
    MODULE_ID = 2,
    FIRST_KNOWN_LAYOUT = 0x0103,
    LAST_KNOWN_LAYOUT = 0x0104,
};

typedef struct {
    uint16_t version, size, module, layout;
    size_t segment_count;
    struct {
        size_t id, slot_count;
        intptr_t *slots;
    } * segments;
} extension_info;

enum {
    ENTRY_IS_POINTER = 1 << 1,
    ENTRY_IS_OFFSET = 3 << 2,
    ENTRY_ARRAY_BITS = 7 << 4,
    ENTRY_FIXED_ARRAY = 1 << 4,
    ENTRY_ENDS_IN_ZERO = 2 << 4,
    ENTRY_IS_MESSAGE = 1 << 10,
    TYPE_TEXT = 75,
    TYPE_UTF8_TEXT = 76,
    TYPE_REGISTERED_TEXT = 80,
};

typedef struct {
    uint64_t flags, type;
    const char *name, *description;
    uint64_t length, offset;
    const void *semantics, *reserved;
} schema_entry;

enum {
    HAS_NAME = 1 << 1,
    HAS_ENTRIES = 1 << 4,
    HAS_ENTRY_COUNT = 1 << 5,
    HAS_ALIGNMENT = 1 << 7,
    HAS_ID = 1 << 8,
    LAST_STRUCT_TYPE = 2, /* after it come unions */
};

typedef struct {
    uint64_t has;
    const char *name;
    uint64_t type, flags;
    const schema_entry *entries;
    size_t entry_count, size, alignment;
    uint64_t id;
} schema_attributes;

/* Never changed or freed once it is listed. */
typedef struct schema {
    struct schema *next;
    const void *domain;
    uint64_t id;
    char *name;
    enum {
        NO_MESSAGE,
        EMBEDDED,
        POINTED_TO,
        REGISTERED
    } message;
    size_t offset, length;
} schema;

static schema *_Atomic schemas[256];

static schema *_Atomic *list_of(const void *domain, uint64_t id)
{
    return &schemas[gs_hash_mix((uintptr_t)domain, id) % GS_COUNT(schemas)];
}

static const schema *find_schema(const void *domain, uint64_t id)
{
    const schema *each = *list_of(domain, id);
    while (each && (each->domain != domain || each->id != id))
        each = each->next;
    return each;
}

static bool is_text(const schema_entry *entry)
{
    return entry->type == TYPE_TEXT || entry->type == TYPE_UTF8_TEXT;
}

static bool is_pointer(const schema_entry *entry)
{
    return (entry->flags & ENTRY_IS_POINTER) ||
           (is_text(entry) && !entry->length && !(entry->flags & ENTRY_ARRAY_BITS));
}

/* The size and alignment of one of the entry's values, or 0 where that is not known. */
static size_t unit_of(const schema_entry *entry)
{
    /* By type: C's integers, those of fixed width, reals, size_t, an address, and characters. */
    static const uint8_t sizes[] = {0, 1, 1, 2, 2, 4, 4,        8,        8, 8, 8,
                                    1, 1, 2, 2, 4, 4, 8,        8,        4, 8, 16,
                                    8, 8, 4, 1, 2, 4, [32] = 1, [42] = 2, 4, 8, [68] = 4,
                                    4, 8, 4, 8, 4, 8, 1,        1,        2, 4, [80] = 8};
    if (is_pointer(entry))
        return sizeof(void *);
    return entry->type < GS_COUNT(sizes) && !(entry->flags & ENTRY_IS_OFFSET) ? sizes[entry->type]
                                                                              : 0;
}

/* 0 where it differs from one payload to the next, or is not known. */
static size_t size_of(const schema_entry *entry)
{
    uint64_t array = entry->flags & ENTRY_ARRAY_BITS;
    if (is_pointer(entry) || (!array && !entry->length))
        return unit_of(entry);
    return !array || array == ENTRY_FIXED_ARRAY ? unit_of(entry) * entry->length : 0;
}

static void take_message(schema *into, const schema_entry *entry, size_t offset)
{
    uint64_t array = entry->flags & ENTRY_ARRAY_BITS;
    if (entry->type == TYPE_REGISTERED_TEXT && !array && !is_pointer(entry))
        into->message = REGISTERED;
    else if (is_text(entry) && unit_of(entry) && array <= ENTRY_ENDS_IN_ZERO)
        into->message = is_pointer(entry) ? POINTED_TO : EMBEDDED;
    into->offset = offset;
    into->length = entry->length ? entry->length : SIZE_MAX;
}

/* An entry that states no offset follows the one before it, as in a C struct. */
static void find_message(schema *into, const schema_attributes *given)
{
    size_t count = given->has & HAS_ENTRY_COUNT ? given->entry_count : 0;
    size_t packing = given->has & HAS_ALIGNMENT ? given->alignment : 0, end = 0;
    bool knows_end = true;
    for (size_t i = 0; count ? i < count : given->entries[i].type != 0; i++) {
        const schema_entry *entry = &given->entries[i];
        size_t unit = packing && packing < unit_of(entry) ? packing : unit_of(entry);
        if (!entry->offset && !(knows_end && unit)) {
            knows_end = false;
            continue;
        }
        size_t offset = entry->offset ? entry->offset : (end + unit - 1) / unit * unit;
        if (entry->flags & ENTRY_IS_MESSAGE) {
            take_message(into, entry, offset);
            return;
        }
        knows_end = size_of(entry) != 0;
        end = offset + size_of(entry);
    }
}

/* Returns 0 for a failure. */
static uint64_t register_schema(const void *domain, const schema_attributes *given)
{
    static _Atomic uint64_t next_id = UINT64_C(1) << 32;
    if (!given)
        return 0;
    uint64_t id = (given->has & HAS_ID) && given->id ? given->id : next_id++;
    schema *added = find_schema(domain, id) ? NULL : calloc(1, sizeof *added);
    if (!added)
        return 0;
    *added = (schema){.domain = domain, .id = id};
    if ((given->has & HAS_NAME) && given->name)
        added->name = strdup(given->name);
    if ((given->has & HAS_ENTRIES) && given->entries && given->type <= LAST_STRUCT_TYPE)
        find_message(added, given);
    while (!atomic_compare_exchange_weak(list_of(domain, id), &added->next, added))
        continue;
    return id;
}

void gs_payloads_attach(void *extension, const intptr_t hooks[GS_PAYLOAD_SLOT_COUNT])
{
    const extension_info *info = extension;
    if (!info || info->module != MODULE_ID || !info->segment_count)
        return;
    intptr_t *slots = info->segments->slots;
    for (size_t i = 0; i < GS_PAYLOAD_SLOT_COUNT && i < info->segments->slot_count; i++)
        if (hooks[i])
            slots[i] = hooks[i];
    if (info->segments->slot_count && info->layout >= FIRST_KNOWN_LAYOUT &&
        info->layout <= LAST_KNOWN_LAYOUT)
        slots[GS_PAYLOAD_REGISTER_SCHEMA] = (intptr_t)register_schema;
}

static bool copy_text(const char *from, size_t limit, char *text, size_t size)
{
    size_t length = strnlen(from, limit < size ? limit : size - 1);
    memcpy(text, from, length);
    text[length] = '\0';
    return true;
}

/* Nothing checks a schema against its payloads untraced, so a wrong one must not crash the program
 * now. The kernel reads up to the first page that is not there. */
static bool copy_from_pointer(const char *pointer, size_t limit, char *text, size_t size)
{
    char read[256];
    int saved = errno;
    ssize_t length = process_vm_readv(getpid(), &(struct iovec){read, sizeof read}, 1,
                                      &(struct iovec){(void *)pointer, sizeof read}, 1, 0);
    errno = saved;
    return length > 0 &&
           copy_text(read, limit < (size_t)length ? limit : (size_t)length, text, size);
}

static bool read_message(const schema *layout, const gs_payload *payload, char *text, size_t size)
{
    if (!layout || !layout->message || !payload->data || layout->offset >= payload->size)
        return false;
    const char *entry = payload->data + layout->offset, *pointer;
    size_t room = payload->size - layout->offset;
    if (layout->message == EMBEDDED)
        return copy_text(entry, room < layout->length ? room : layout->length, text, size);
    if (room < sizeof pointer)
        return false;
    memcpy((void *)&pointer, entry, sizeof pointer);
    if (layout->message == REGISTERED)
        return pointer && copy_text(pointer, SIZE_MAX, text, size);
    return copy_from_pointer(pointer, layout->length, text, size);
}

bool gs_payloads_read_message(const void *domain, const gs_payload *payloads, size_t count,
                              char *text, size_t size)
{
    /* The last one counts. */
    while (payloads && count--)
        if (read_message(find_schema(domain, payloads[count].schema), &payloads[count], text, size))
            return true;
    return false;
}

const char *gs_payloads_name(const void *domain, const gs_payload *payloads, size_t count)
{
    for (size_t i = 0; payloads && i < count; i++) {
        const schema *found = find_schema(domain, payloads[i].schema);
        if (found && found->name)
            return found->name;
    }
    return "";
}
