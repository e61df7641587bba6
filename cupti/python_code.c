#include "cupti/python_code.h"

#include "util/map.h"

#define NO_LINE (-1)
#define INSTRUCTION_SIZE 2

int gs_python_offset(const char *code, const char *bytecode, uint64_t instruction)
{
    if (gs_python.at.frame.unit)
        return (int)instruction < 0 ? -1 : (int)instruction;
    uint64_t offset = instruction - (uintptr_t)bytecode;
    return offset / INSTRUCTION_SIZE < gs_python_word(code, gs_python.at.object.size) ? (int)offset
                                                                                      : -1;
}

uint64_t gs_python_key(const gs_python_texts *texts, int line)
{
    uint64_t key = gs_python_hash(gs_python_hash(0, texts->file), texts->function);
    return gs_hash_mix(gs_python_hash(key, texts->qualified), (uint64_t)line);
}

/* 3.9: pairs of a step in the bytecode and the step in lines that takes effect after it. */
static int line_from_steps(gs_python_text table, unsigned line, size_t offset)
{
    for (size_t i = 0, start = 0; i + 1 < table.length; i += 2) {
        start += table.data[i];
        if (start > offset)
            break;
        line += (unsigned)(int8_t)table.data[i + 1];
    }
    return (int)line;
}

/* 3.10: pairs of the length of a stretch of bytecode and the step to its line. */
static int line_from_stretches(gs_python_text table, unsigned line, size_t offset)
{
    for (size_t i = 0, end = 0; i + 1 < table.length; i += 2) {
        int8_t step = (int8_t)table.data[i + 1];
        line += step == INT8_MIN ? 0 : (unsigned)step;
        end += table.data[i];
        if (end > offset)
            return step == INT8_MIN ? NO_LINE : (int)line;
    }
    return NO_LINE;
}

/* Six bits a byte, the lowest first. The lowest bit of all is the sign. */
static unsigned signed_number(gs_python_text table, size_t at)
{
    unsigned value = 0;
    for (unsigned shift = 0; at < table.length && shift < 32; at++, shift += 6) {
        value |= (table.data[at] & 63U) << shift;
        if (!(table.data[at] & 64))
            break;
    }
    return value & 1 ? -(value >> 1) : value >> 1;
}

/* From 3.11: only an entry's first byte has the top bit, with its form and its length in
 * instructions below. */
static int line_from_locations(gs_python_text table, unsigned line, size_t offset)
{
    enum {
        FIRST_WITH_STEP = 10,
        FIRST_WITH_NUMBER = 13,
        NOWHERE = 15
    };
    for (size_t i = 0, end = 0; i < table.length; i++) {
        unsigned first = table.data[i], form = first >> 3 & 15;
        if (!(first & 128))
            continue;
        if (form >= FIRST_WITH_STEP && form != NOWHERE)
            line += form < FIRST_WITH_NUMBER ? form - FIRST_WITH_STEP : signed_number(table, i + 1);
        end += ((first & 7) + 1) * INSTRUCTION_SIZE;
        if (end > offset)
            return form == NOWHERE ? NO_LINE : (int)line;
    }
    return NO_LINE;
}

/* PyCode_Addr2Line would need the live object, and in a free-threaded build may lock it. */
int gs_python_line(const char *code, gs_python_text table, int offset)
{
    int first = gs_python_int(code, gs_python.at.code.first_line);
    if (offset < 0)
        return first;
    if (gs_python.minor == 9)
        return line_from_steps(table, (unsigned)first, (size_t)offset);
    if (gs_python.minor == 10)
        return line_from_stretches(table, (unsigned)first, (size_t)offset);
    return line_from_locations(table, (unsigned)first, (size_t)offset);
}

/* Python keeps a byte of a file name that is not UTF-8 as a lone surrogate, which is undone here.
 */
static size_t encode(uint32_t character, char *out)
{
    if (character < 0x80 || (character >= 0xdc80 && character <= 0xdcff)) {
        *out = (char)(character & 0xff);
        return 1;
    }
    size_t size = 2 + (character >= 0x800) + (character >= 0x10000);
    for (size_t i = size - 1; i > 0; i--, character >>= 6)
        out[i] = (char)(0x80 | (character & 0x3f));
    *out = (char)((0xff00 >> size | character) & 0xff);
    return size;
}

static void encode_text(gs_python_text text, char *out, size_t capacity)
{
    size_t used = 0;
    for (size_t i = 0; i < text.length && used + 4 < capacity; i++) {
        uint32_t character = 0;
        memcpy(&character, text.data + i * text.width, text.width);
        used += encode(character, out + used);
    }
    out[used] = '\0';
}

/* A qualified name that was cut short, or whose code was renamed, gives no scope. */
void gs_python_encode(const gs_python_texts *texts, gs_python_names *names)
{
    encode_text(texts->file, names->file, sizeof names->file);
    encode_text(texts->function, names->function, sizeof names->function);
    encode_text(texts->qualified, names->scope, sizeof names->scope);
    char *dot = strrchr(names->scope, '.');
    *(dot && strcmp(dot + 1, names->function) == 0 ? dot : names->scope) = '\0';
}
