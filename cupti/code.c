#include "cupti/code.h"

#include "util/numbers.h"

#include <string.h>

enum {
    LONGEST_CALL = 8,
    PROLOGUE_SIZE = 96,
    LONGEST_FUNCTION = 4096 /* that is searched from end to end */
};

static int32_t word_at(const uint8_t *at)
{
    int32_t word;
    memcpy(&word, at, sizeof word);
    return word;
}

#ifdef __aarch64__

static void read_call(gs_code_facts *facts, const uint8_t *next)
{
    uint32_t code = (uint32_t)word_at(next - 4);
    if ((code & 0xfc000000) == 0x94000000) /* bl */
        facts->callee = (uintptr_t)next - 4 + (uintptr_t)(intptr_t)((int32_t)(code << 6) / 16);
    facts->ends_call = facts->callee || (code & 0xfefff000) == 0xd63f0000; /* blr, blraa, blrab */
}

/* Frames of a fixed size are mostly unwound without the frame pointer here. */
static void read_frame(gs_code_facts *facts, const gs_cfi_rule *rule, uintptr_t address)
{
    (void)facts, (void)rule, (void)address;
}

#else

/* Of an instruction with a one-byte opcode and one operand. */
static int length_of(const uint8_t *code)
{
    int mode = code[1] >> 6, base = code[1] & 7;
    if (mode == 3)
        return 2;
    bool has_index = base == 4, is_absolute = mode == 0 && (has_index ? code[2] & 7 : base) == 5;
    return 2 + has_index + (mode == 2 || is_absolute ? 4 : mode);
}

static void read_call(gs_code_facts *facts, const uint8_t *next)
{
    uintptr_t target = (uintptr_t)next + (uintptr_t)(intptr_t)word_at(next - 4);
    if (next[-5] == 0xe8 && target >= facts->start && target < facts->end)
        facts->callee = target;
    facts->ends_call = facts->callee != 0;
    for (int length = 2; length < LONGEST_CALL; length++) {
        const uint8_t *code = next - length;
        facts->ends_call |= code[0] == 0xff && (code[1] >> 3 & 7) == 2 && length_of(code) == length;
    }
}

/* Whether it may move the stack pointer by an amount that only a run can tell. */
static bool resizes_frame(const uint8_t *code)
{
    if ((code[0] != 0x48 && code[0] != 0x4c) || (code[2] & 0xc7) != 0xc4)
        return false;
    bool is_from_frame_pointer = code[0] == 0x48 && code[2] == 0xec;
    return code[1] == 0x29 ||                             /* sub %any, %rsp */
           (code[1] == 0x89 && !is_from_frame_pointer) || /* mov %any, %rsp */
           ((code[1] | 2) == 0x83 && code[2] == 0xe4);    /* and $any, %rsp */
}

/* By how much it lowers the stack pointer, if that is a constant. */
static int32_t room_made_by(const uint8_t *code)
{
    if (memcmp(code, "\x48\x83\xec", 3) == 0) /* sub */
        return code[3];
    if (memcmp(code, "\x48\x83\xc4\x80", 4) == 0) /* add $-128 */
        return 128;
    return memcmp(code, "\x48\x81\xec", 3) == 0 ? word_at(code + 3) & INT32_MAX / 2 : 0;
}

/* A compiler sets the frame pointer, pushes the registers that it saves, and then makes room. */
static void read_frame(gs_code_facts *facts, const gs_cfi_rule *rule, uintptr_t address)
{
    const int32_t page = 4096; /* a larger frame may be made a page at a time */
    const uint8_t *start = (const uint8_t *)rule->function, *at = start;
    const uint8_t *end = start + gs_min(LONGEST_FUNCTION, (int64_t)(address - rule->function));
    while (at < end && memcmp(at, "\x48\x89\xe5", 3) != 0) /* mov %rsp, %rbp */
        at++;
    if (at == end)
        return;
    int32_t room = 0;
    end = at + gs_min(PROLOGUE_SIZE, end - at);
    while (at < end && !room)
        room = room_made_by(at++);
    facts->frame_size = rule->saved_count * (int32_t)sizeof(uintptr_t) + room;
    facts->is_size_fixed = room != page && rule->function_size <= LONGEST_FUNCTION;
    for (at = start; facts->is_size_fixed && at < start + rule->function_size; at++)
        facts->is_size_fixed = !resizes_frame(at);
}

#endif

gs_code_facts gs_code_facts_at(const struct dl_phdr_info *object, uintptr_t address,
                               const gs_cfi_rule *rule)
{
    gs_code_facts facts = {0};
    for (size_t i = 0; i < object->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &object->dlpi_phdr[i];
        uintptr_t start = object->dlpi_addr + segment->p_vaddr;
        if (segment->p_type == PT_LOAD && segment->p_flags & PF_R && segment->p_flags & PF_X &&
            address - start < segment->p_memsz) {
            facts.start = start;
            facts.end = start + segment->p_memsz;
        }
    }
    if (!facts.start)
        return facts;
    if (address - facts.start >= LONGEST_CALL && address + 1 < facts.end)
        read_call(&facts, (const uint8_t *)address + 1);
    if (rule->sp.source == GS_CFI_FP && rule->function >= facts.start &&
        rule->function + rule->function_size + LONGEST_CALL <= facts.end)
        read_frame(&facts, rule, address);
    return facts;
}
