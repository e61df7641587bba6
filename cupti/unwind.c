#include "cupti/unwind.h"

#include "cupti/cfi.h"
#include "cupti/loader.h"
#include "cupti/readable.h"
#include "util/numbers.h"

#include <stdlib.h>

enum {
    BUCKET_BITS = 14
};

/* Constant once it is in a bucket, and never freed. It holds while its module lies where it did. */
typedef struct known_address {
    uintptr_t address, bias;
    const gs_module *module;
    const struct known_address *next;
    gs_cfi_rule rule;
} known_address;

/* A value, and the word of the stack that it came from, or 0. */
typedef struct {
    uintptr_t value, origin;
} traced_word;

typedef struct {
    const gs_walk_start *from;
    gs_marks *marks;
    uintptr_t readable_page;
    traced_word words[GS_CFI_SOURCES];
    gs_walk result;
} walker;

static const known_address *_Atomic buckets[1 << BUCKET_BITS];

static const known_address *_Atomic *bucket_of(uintptr_t address)
{
    return &buckets[address * 0x9e3779b97f4a7c15U >> (64 - BUCKET_BITS)];
}

static const known_address *look_up(uintptr_t address)
{
    const known_address *each = *bucket_of(address);
    while (each && (each->address != address || each->bias != each->module->bias))
        each = each->next;
    return each;
}

typedef struct {
    uintptr_t address;
    known_address *spare;
    const known_address *found;
} lesson;

static void learn(const gs_module *module, const struct dl_phdr_info *object, void *data)
{
    lesson *asked = data;
    asked->found = look_up(asked->address);
    if (asked->found)
        return;
    *asked->spare =
        (known_address){asked->address, object->dlpi_addr, module, *bucket_of(asked->address),
                        gs_cfi_rule_at(object, asked->address)};
    *bucket_of(asked->address) = asked->spare;
    asked->found = asked->spare;
    asked->spare = NULL;
}

/* NULL outside every module. */
static const known_address *know(walker *walk, uintptr_t address)
{
    const known_address *found = look_up(address);
    if (found)
        return found;
    walk->result.was_slow = true;
    lesson asked = {address, malloc(sizeof *asked.spare), NULL};
    if (asked.spare)
        gs_loader_visit(address, walk->from->copy ? walk->from->unloads : GS_LOADER_RUNNING, learn,
                        &asked);
    free(asked.spare);
    return asked.found;
}

/* 0 where it cannot be read. A thread may be on a stack of unknown bounds: a fibre's, say. */
GS_READS_OTHERS_MEMORY static uintptr_t load(walker *walk, uintptr_t address)
{
    const gs_walk_start *from = walk->from;
    if (address % sizeof address)
        return 0;
    if (address >= from->start && address < from->end)
        return *(const uintptr_t *)(from->copy ? (uintptr_t)from->copy + (address - from->start)
                                               : address);
    if (from->copy || from->start < from->end)
        return 0;
    if (address / GS_LEAST_PAGE != walk->readable_page && !gs_is_readable((const void *)address))
        return 0;
    walk->readable_page = address / GS_LEAST_PAGE;
    return *(const uintptr_t *)address;
}

/* Marks the word that the term came from, since the walk depends on it. */
static uintptr_t use(walker *walk, gs_cfi_term term)
{
    traced_word *source = &walk->words[term.source];
    if (source->origin && walk->marks)
        gs_marks_add(walk->marks, source->origin);
    source->origin = 0;
    return source->value ? source->value + (uintptr_t)(intptr_t)term.offset : 0;
}

/* Moves to the caller's frame, and returns its `pc` or 0. */
static uintptr_t step(walker *walk, const gs_cfi_rule *rule)
{
    traced_word *words = walk->words;
    for (size_t i = 0; i < rule->load_count; i++) {
        uintptr_t address = use(walk, rule->loads[i]);
        words[GS_CFI_LOADED + i] = (traced_word){address ? load(walk, address) : 0, address};
    }
    uintptr_t pc = use(walk, rule->pc), sp = use(walk, rule->sp);
    if (!rule->is_signal_frame && sp < words[GS_CFI_SP].value)
        return 0;
    /* Most code keeps something else in the frame pointer, so it is marked only when used. */
    words[GS_CFI_FP] =
        rule->fp.offset ? (traced_word){use(walk, rule->fp), 0} : words[rule->fp.source];
    words[GS_CFI_SP] = (traced_word){sp, 0};
    words[GS_CFI_LINK] = (traced_word){0};
    return pc;
}

gs_walk gs_unwind(const gs_walk_start *from, uint64_t *places, uint32_t capacity, gs_marks *marks)
{
    walker walk = {.from = from, .marks = marks};
    walk.words[GS_CFI_SP].value = from->registers.sp;
    walk.words[GS_CFI_FP] = (traced_word){from->registers.fp, from->copy ? 0 : from->start};
    walk.words[GS_CFI_LINK].value = from->registers.link;
    gs_loader_watch();
    bool is_return = !from->copy;
    for (uintptr_t pc = from->registers.pc; pc && walk.result.count < capacity;) {
        /* A place is looked up as a return address is: one byte before. */
        uintptr_t address = pc - is_return;
        const known_address *known = know(&walk, address);
        places[walk.result.count++] = GS_PLACE_ADDRESS(address + 1 - (known ? known->bias : 0)) |
                                      (uint64_t)(known ? known->module->number : 0) << 48;
        if (!known)
            break;
        walk.result.is_whole = known->rule.pc.source == GS_CFI_NOTHING;
        pc = step(&walk, &known->rule);
        is_return = !known->rule.is_signal_frame;
    }
    return walk.result;
}
