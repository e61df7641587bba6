/* What Python's frames, code objects and strings mean. Nothing here follows a pointer, so it serves
 * live objects and copies of them alike. */
#ifndef GS_CUPTI_PYTHON_CODE_H
#define GS_CUPTI_PYTHON_CODE_H

#include "cupti/python.h"
#include "cupti/python_layout.h"
#include "util/map.h"

#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* Of a longer name, only so many characters count. */
#define GS_PYTHON_LONGEST_TEXT 1024

typedef struct {
    const unsigned char *data;
    size_t length, width;
} gs_python_text;

static inline const char *gs_python_pointer(const void *object, int offset)
{
    const char *value;
    memcpy(&value, (const char *)object + offset, sizeof value);
    return value;
}

static inline uint64_t gs_python_word(const void *object, int offset)
{
    return (uintptr_t)gs_python_pointer(object, offset);
}

static inline int gs_python_int(const void *object, int offset)
{
    int value;
    memcpy(&value, (const char *)object + offset, sizeof value);
    return value;
}

/* NULL for a frame that the interpreter made for its own purposes. */
static inline const char *gs_python_code_of(const char *frame)
{
    const int first_interpreter_owner = 3, owner = gs_python.at.frame.owner;
    const uintptr_t tags = 3;
    if (owner != GS_PYTHON_ABSENT && frame[owner] >= first_interpreter_owner)
        return NULL;
    return (const char *)(gs_python_word(frame, gs_python.at.frame.code) & ~tags);
}

/* An address, or before 3.11 an offset in bytes. */
static inline uint64_t gs_python_instruction_of(const char *frame)
{
    const gs_python_layout *at = &gs_python.at;
    if (at->frame.unit)
        return (uint64_t)((int64_t)gs_python_int(frame, at->frame.instruction) * at->frame.unit);
    return gs_python_word(frame, at->frame.instruction);
}

/* Which copy of the bytecode a frame runs. Copy 0 is the one inside the code object. */
static inline int gs_python_copy_of(const char *frame)
{
    int copy = gs_python.at.frame.copy;
    return copy == GS_PYTHON_ABSENT ? 0 : gs_python_int(frame, copy);
}

/* Where a code object's array of copies holds the address of one. */
static inline const char *gs_python_copy_slot(const char *copies, int copy)
{
    return copies + sizeof(size_t) + (size_t)copy * sizeof(void *);
}

/* A number that no other code object of the interpreter has had. It is 0 before 3.12, and when the
 * numbers have run out: only the names and the line table tell such objects apart. */
static inline uint32_t gs_python_serial_of(const char *code)
{
    int serial = gs_python.at.code.serial;
    return serial == GS_PYTHON_ABSENT ? 0 : (uint32_t)gs_python_int(code, serial);
}

/* In bytes from `bytecode`, or -1 for a frame that has not started. */
int gs_python_offset(const char *code, const char *bytecode, uint64_t instruction);

/* The characters of the string at `address`, given its head. None for a string that does not hold
 * them itself, as an instance of a subclass. */
static inline gs_python_text gs_python_text_of(const char *head, const char *address)
{
    const gs_python_layout *at = &gs_python.at;
    unsigned state = (unsigned)gs_python_int(head, at->text.state) >> at->text.kind_bit;
    size_t width = state & 7, length = gs_python_word(head, at->object.size);
    bool compact = state >> 3 & 1, ascii = state >> 4 & 1;
    const char *data = address + (ascii ? at->text.ascii_data : at->text.other_data);
    if (!compact || width > sizeof(uint32_t))
        return (gs_python_text){(const unsigned char *)address, 0, 0};
    length = length < GS_PYTHON_LONGEST_TEXT ? length : GS_PYTHON_LONGEST_TEXT;
    return (gs_python_text){(const unsigned char *)data, length, width};
}

/* Likewise for a bytes object. */
static inline gs_python_text gs_python_bytes_of(const char *head, const char *address)
{
    const gs_python_layout *at = &gs_python.at;
    return (gs_python_text){(const unsigned char *)address + at->object.bytes_data,
                            gs_python_word(head, at->object.size), 1};
}

static inline uint64_t gs_python_hash(uint64_t hash, gs_python_text text)
{
    size_t size = text.length * text.width, done = 0;
    uint64_t word = 0;
    for (; done + sizeof word <= size; done += sizeof word) {
        memcpy(&word, text.data + done, sizeof word);
        hash = gs_hash_fold(hash, word);
    }
    if (size >= sizeof word)
        memcpy(&word, text.data + size - sizeof word, sizeof word);
    else
        while (done < size)
            word = word << 8 | text.data[done++];
    return gs_hash_fold(hash + size, word);
}

/* The names that a code object has. */
typedef struct {
    gs_python_text file, function, qualified;
} gs_python_texts;

void gs_python_encode(const gs_python_texts *texts, gs_python_names *names);

/* Negative for an instruction that belongs to no line. */
int gs_python_line(const char *code, gs_python_text table, int offset);
uint64_t gs_python_key(const gs_python_texts *texts, int line);

#endif
