#include "cupti/python.h"

#include "util/map.h"

#include <dlfcn.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#define ABSENT (-1)
#define OLDEST_MINOR 9
/* Offsets that all these versions share. */
#define OBJECT_TYPE 8
#define OBJECT_SIZE 16
#define TEXT_STATE 32
#define BYTES_DATA 32
#define FIRST_INTERPRETER_OWNER 3
#define REFERENCE_TAGS ((uintptr_t)3)
#define MAX_FRAMES_VISITED 4096

#define LINE_BITS 24
#define LINE_MASK ((UINT64_C(1) << LINE_BITS) - 1)
#define LINE_SLOTS 16384
#define TABLE_HEAD 64

/* Byte offsets in the structs of a 64-bit release build. */
typedef struct {
    int top, via_cframe;                       /* in a thread state */
    int previous, code, instruction, owner;    /* in a frame */
    int instruction_unit;                      /* 0 where `instruction` is a pointer */
    int bytecode, file, name, first_line, map; /* in a code object; `map` is its line table */
    int ascii_data, other_data;                /* in a string */
} layout;

static const layout layouts[] = {
    {24, ABSENT, 24, 32, 104, ABSENT, 1, ABSENT, 104, 112, 40, 120, 48, 72}, /* 3.9 */
    {24, ABSENT, 24, 32, 96, ABSENT, 2, ABSENT, 104, 112, 40, 120, 48, 72},  /* 3.10 */
    {56, 8, 48, 32, 56, 69, 0, 184, 112, 120, 72, 136, 48, 72},              /* 3.11 */
    {56, 0, 8, 0, 56, 70, 0, 192, 112, 120, 68, 136, 40, 56},                /* 3.12 */
    {72, ABSENT, 8, 0, 56, 70, 0, 200, 112, 120, 68, 136, 40, 56},           /* 3.13 */
    {72, ABSENT, 8, 0, 56, 74, 0, 208, 112, 120, 68, 136, 40, 56},           /* 3.14 */
};

static struct {
    const layout *at;
    const void *code_type;
    int (*is_running)(void);
    const char *(*thread_state)(void);
    int (*line_of)(const void *code, int offset);
} python;

/* Finding a line means decoding a table, so lines are remembered. A slot holds the upper bits of a
 * key and the line in one word, which lets threads share the slots without a lock. */
static _Atomic uint64_t lines[LINE_SLOTS];

typedef struct {
    const unsigned char *data;
    size_t length, width;
} text;

static const char *pointer_at(const void *object, int offset)
{
    const char *value;
    memcpy(&value, (const char *)object + offset, sizeof value);
    return value;
}

static int int_at(const void *object, int offset)
{
    int value;
    memcpy(&value, (const char *)object + offset, sizeof value);
    return value;
}

static size_t size_of(const void *object)
{
    size_t value;
    memcpy(&value, (const char *)object + OBJECT_SIZE, sizeof value);
    return value;
}

/* Alphas and betas, such as 3.14.0a2, may lay their structs out differently. */
static const layout *layout_for(const char *version)
{
    char *rest = NULL;
    if (strncmp(version, "3.", 2) != 0)
        return NULL;
    size_t index = strtoul(version + 2, &rest, 10) - OLDEST_MINOR;
    rest += strspn(rest, ".0123456789");
    bool known = index < sizeof layouts / sizeof *layouts && *rest != 'a' && *rest != 'b';
    return known && sizeof(void *) == 8 ? &layouts[index] : NULL;
}

/* Only debug, reference-tracing and free-threaded builds export these. */
static bool is_special_build(void)
{
    return dlsym(RTLD_DEFAULT, "_Py_NegativeRefcount") ||
           dlsym(RTLD_DEFAULT, "PyModule_Create2TraceRefs") ||
           dlsym(RTLD_DEFAULT, "_Py_DecRefShared");
}

bool gs_python_start(void)
{
    const char *(*version)(void) = (const char *(*)(void))dlsym(RTLD_DEFAULT, "Py_GetVersion");
    python.code_type = dlsym(RTLD_DEFAULT, "PyCode_Type");
    python.is_running = (int (*)(void))dlsym(RTLD_DEFAULT, "Py_IsInitialized");
    python.thread_state =
        (const char *(*)(void))dlsym(RTLD_DEFAULT, "PyGILState_GetThisThreadState");
    python.line_of = (int (*)(const void *, int))dlsym(RTLD_DEFAULT, "PyCode_Addr2Line");
    if (version && python.code_type && python.is_running && python.thread_state && python.line_of &&
        !is_special_build())
        python.at = layout_for(version());
    dlerror(); /* a failed look-up is none of the program's business */
    return python.at != NULL;
}

/* Empty for a string that does not hold its characters itself, as an instance of a subclass. */
static text text_at(const void *code, int offset)
{
    const char *string = pointer_at(code, offset);
    unsigned state = (unsigned)int_at(string, TEXT_STATE);
    bool compact = state >> 5 & 1, ascii = state >> 6 & 1;
    int data = ascii ? python.at->ascii_data : python.at->other_data;
    return (text){(const unsigned char *)string + data, compact ? size_of(string) : 0,
                  state >> 2 & 7};
}

/* Every name of every frame passes through here on each call, so it spends one multiplication on a
 * word where gs_hash_bytes spends three. The caller mixes the result. */
static uint64_t hash_text(uint64_t hash, text string)
{
    size_t size = string.length * string.width, done = 0;
    uint64_t word = 0;
    for (; done + sizeof word <= size; done += sizeof word) {
        memcpy(&word, string.data + done, sizeof word);
        hash = ((hash << 29 | hash >> 35) ^ word) * UINT64_C(0x9e3779b97f4a7c15);
    }
    for (word = size; done < size; done++)
        word = word << 8 | string.data[done];
    return (hash << 31 | hash >> 33) * UINT64_C(0xd6e8feb86659fd93) + word;
}

/* In bytes, or negative for a frame that has not started. */
static int instruction_offset(const char *frame, const char *code)
{
    const layout *at = python.at;
    if (at->instruction_unit)
        return int_at(frame, at->instruction) * at->instruction_unit;
    uintptr_t offset = (uintptr_t)pointer_at(frame, at->instruction) - (uintptr_t)code;
    offset -= (uintptr_t)at->bytecode;
    return offset < 2 * size_of(code) ? (int)offset : -1;
}

/* Tells apart functions of one name and file, as in a module that was edited and loaded again. */
static uint64_t hash_line_table(uint64_t hash, const char *code)
{
    const char *table = pointer_at(code, python.at->map);
    size_t size = size_of(table);
    text head = {(const unsigned char *)table + BYTES_DATA, size < TABLE_HEAD ? size : TABLE_HEAD,
                 1};
    return gs_hash_mix(hash_text(hash + size, head), (uintptr_t)table);
}

/* Addresses of code objects are reused, so what is remembered is keyed on their content. */
static int find_line(const char *code, uint64_t names, int offset)
{
    uint64_t start = (uint64_t)int_at(code, python.at->first_line) << 32 | (uint32_t)offset;
    uint64_t key = gs_hash_mix(hash_line_table(names, code), start);
    _Atomic uint64_t *slot = &lines[key % LINE_SLOTS];
    uint64_t known = atomic_load_explicit(slot, memory_order_relaxed);
    if (known && (known & ~LINE_MASK) == (key & ~LINE_MASK))
        return (int)(known & LINE_MASK);
    int line = python.line_of(code, offset);
    if (line >= 0 && (uint64_t)line <= LINE_MASK)
        atomic_store_explicit(slot, (key & ~LINE_MASK) | (uint64_t)line, memory_order_relaxed);
    return line;
}

/* False for a frame that the interpreter made for its own purposes. */
static bool read_frame(const char *frame, gs_python_frame *result)
{
    const layout *at = python.at;
    if (at->owner != ABSENT && frame[at->owner] >= FIRST_INTERPRETER_OWNER)
        return false;
    const char *code = pointer_at(frame, at->code);
    if ((uintptr_t)code <= REFERENCE_TAGS)
        return false;
    code -= (uintptr_t)code & REFERENCE_TAGS;
    if (pointer_at(code, OBJECT_TYPE) != python.code_type)
        return false;
    uint64_t names = hash_text(hash_text(0, text_at(code, at->file)), text_at(code, at->name));
    int line = find_line(code, names, instruction_offset(frame, code));
    *result = (gs_python_frame){gs_hash_mix(names, (uint64_t)line), code, line};
    return line >= 0;
}

size_t gs_python_capture(gs_python_frame *frames, size_t capacity)
{
    const layout *at = python.at;
    const char *state = at && python.is_running() ? python.thread_state() : NULL;
    const char *frame = state ? pointer_at(state, at->top) : NULL;
    if (frame && at->via_cframe != ABSENT)
        frame = pointer_at(frame, at->via_cframe);

    size_t count = 0;
    for (int visited = 0; frame && count < capacity && visited < MAX_FRAMES_VISITED; visited++) {
        /* An interpreter that shuts down says so first, and then frees daemon threads' frames. */
        if (!python.is_running())
            return 0;
        count += read_frame(frame, &frames[count]);
        frame = pointer_at(frame, at->previous);
    }
    return count;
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

static void copy_text(text string, char *out, size_t capacity)
{
    size_t used = 0;
    for (size_t i = 0; i < string.length && used + 4 < capacity; i++) {
        uint32_t character = 0;
        memcpy(&character, string.data + i * string.width, string.width);
        used += encode(character, out + used);
    }
    out[used] = '\0';
}

void gs_python_describe(const gs_python_frame *frame, gs_python_names *names)
{
    *names->file = *names->function = '\0';
    if (!python.is_running())
        return;
    copy_text(text_at(frame->code, python.at->file), names->file, sizeof names->file);
    copy_text(text_at(frame->code, python.at->name), names->function, sizeof names->function);
}
