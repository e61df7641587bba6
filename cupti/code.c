#include "cupti/code.h"

#include <string.h>

enum {
    LONGEST_CALL = 8,
    PROLOGUE_SIZE = 96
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

static int32_t read_prologue(const uint8_t *at, const uint8_t *end, const gs_cfi_rule *rule)
{
    (void)rule;
    for (; end - at >= 4; at += 4)
        if (((uint32_t)word_at(at) & 0xffc003ff) == 0x910003fd) /* add x29, sp, #size */
            return word_at(at) >> 10 & 0xfff;
    return -1;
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

/* A compiler sets the frame pointer, pushes the registers that it saves, and then makes room. */
static int32_t read_prologue(const uint8_t *at, const uint8_t *end, const gs_cfi_rule *rule)
{
    const int32_t probed_page = 4096; /* a larger frame may be made a page at a time */
    while (end - at >= 3 && memcmp(at, "\x48\x89\xe5", 3) != 0) /* mov %rsp, %rbp */
        at++;
    if (end - at < 3)
        return -1;
    int32_t size = rule->saved_count * (int32_t)sizeof(uintptr_t);
    for (; end - at >= 4; at++) {
        int32_t room = memcmp(at, "\x48\x83\xec", 3) == 0                    ? at[3] /* sub */
                       : memcmp(at, "\x48\x83\xc4\x80", 4) == 0              ? 128   /* add -128 */
                       : end - at >= 7 && memcmp(at, "\x48\x81\xec", 3) == 0 ? word_at(at + 3)
                                                                             : 0;
        if (room < 0 || room > INT32_MAX / 2)
            return -1;
        size += room;
        if (room && room != probed_page)
            break;
    }
    return size;
}

#endif

gs_code_facts gs_code_facts_at(const struct dl_phdr_info *object, uintptr_t address,
                               const gs_cfi_rule *rule)
{
    gs_code_facts facts = {.frame_size = -1};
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
    if (rule->sp.source == GS_CFI_FP && rule->function >= facts.start && rule->function < address) {
        uintptr_t end = rule->function + PROLOGUE_SIZE;
        facts.frame_size = read_prologue((const uint8_t *)rule->function,
                                         (const uint8_t *)(end < address ? end : address), rule);
    }
    return facts;
}
