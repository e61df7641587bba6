/* A capture runs in every CUDA call with cold caches, so its cost is the cache lines that it waits
 * for. It takes the frames in batches: walking one asks for all that the frames will need, and by
 * the time that they are looked up, it has arrived. */
#include "cupti/python.h"

#include "cupti/python_code.h"
#include "cupti/readable.h"

#include <stdatomic.h>

#define MAX_FRAMES_VISITED 4096
#define BATCH 64
#define CACHE_LINE 64
#define TABLE_HEAD 64
#define REPEAT_BITS 5
#define NO_HASH UINT64_MAX

#define SET_BITS 10
#define WAYS 4
#define LINE_BITS 24
#define NO_LINE ((UINT64_C(1) << LINE_BITS) - 1)

/* The key and line of an instruction. Above the line, `check` holds the key xor the instruction's
 * stamp. So halves written by two threads match no stamp, and threads share these with no lock. */
typedef struct {
    _Atomic uint64_t key, check;
} memo;

static _Alignas(CACHE_LINE) memo memos[1 << SET_BITS][WAYS];

typedef struct {
    const char *frame, *code;
    uint64_t place; /* a hash of the addresses of the code and the instruction */
} sighting;

static memo *memos_for(const sighting *seen)
{
    return memos[seen->place >> (64 - SET_BITS)];
}

static inline gs_python_text text_at(const char *code, int field)
{
    const char *string = gs_python_pointer(code, field);
    return gs_python_text_of(string, string);
}

static gs_python_texts texts_of(const char *code)
{
    const gs_python_layout *at = &gs_python.at;
    return (gs_python_texts){text_at(code, at->code.file), text_at(code, at->code.name),
                             text_at(code, at->code.qualified_name)};
}

static inline gs_python_text table_of(const char *code)
{
    const char *table = gs_python_pointer(code, gs_python.at.code.table);
    return gs_python_bytes_of(table, table);
}

/* Python's own hash of a string where it has one, which saves reading the characters. */
static inline uint64_t hash_at(const char *code, int field)
{
    uint64_t hash = gs_python_word(gs_python_pointer(code, field), gs_python.at.text.hash);
    return hash == NO_HASH ? gs_python_hash(0, text_at(code, field)) : hash;
}

/* Addresses of code objects are reused. A stamp tells apart those that have had one address. */
static uint64_t stamp_of(const sighting *seen)
{
    const gs_python_layout *at = &gs_python.at;
    const char *code = seen->code;
    uint32_t serial = gs_python_serial_of(code);
    /* Each interpreter of a process counts from the start, so the file's address goes in too. */
    if (serial)
        return gs_hash_fold(gs_hash_fold(seen->place, serial), gs_python_word(code, at->code.file));
    gs_python_text table = table_of(code);
    /* Of the qualified name only the address goes in, since the rest would cost a cache line. */
    uint64_t stamp = gs_hash_fold(
        seen->place, (uintptr_t)table.data ^ gs_python_word(code, at->code.qualified_name) << 16);
    stamp = gs_hash_fold(stamp,
                         table.length << 32 | (uint32_t)gs_python_int(code, at->code.first_line));
    table.length = table.length < TABLE_HEAD ? table.length : TABLE_HEAD;
    stamp = gs_hash_fold(stamp, gs_python_hash(0, table));
    stamp = gs_hash_fold(stamp, hash_at(code, at->code.name));
    return gs_hash_fold(stamp, hash_at(code, at->code.file));
}

static const char *bytecode_of(const sighting *seen)
{
    int copy = gs_python_copy_of(seen->frame);
    if (!copy)
        return seen->code + gs_python.at.code.bytecode;
    /* Another thread may replace the array with a larger one, and free this one. */
    const char *const *field = (const char *const *)(seen->code + gs_python.at.code.copies);
    const char *copies, *bytecode;
    do {
        copies = __atomic_load_n(field, __ATOMIC_ACQUIRE);
        bytecode = __atomic_load_n((const char *const *)gs_python_copy_slot(copies, copy),
                                   __ATOMIC_ACQUIRE);
    } while (copies != __atomic_load_n(field, __ATOMIC_ACQUIRE));
    return bytecode;
}

static void remember(memo *set, uint64_t stamp, const gs_python_frame *frame)
{
    static _Atomic unsigned turn;
    uint64_t line = frame->line < 0 ? NO_LINE : (uint64_t)frame->line;
    if (frame->line >= (int)NO_LINE)
        return;
    size_t way = 0;
    while (way < WAYS && atomic_load_explicit(&set[way].key, memory_order_relaxed))
        way++;
    if (way == WAYS)
        way = atomic_fetch_add_explicit(&turn, 1, memory_order_relaxed) % WAYS;
    atomic_store_explicit(&set[way].key, frame->key, memory_order_relaxed);
    atomic_store_explicit(&set[way].check, ((stamp ^ frame->key) & ~NO_LINE) | line,
                          memory_order_relaxed);
}

__attribute__((noinline)) static bool work_out(const sighting *seen, uint64_t stamp,
                                               gs_python_frame *result)
{
    const char *code = seen->code;
    int offset = gs_python_offset(code, bytecode_of(seen), gs_python_instruction_of(seen->frame));
    int line = gs_python_line(code, table_of(code), offset);
    gs_python_texts texts = texts_of(code);
    *result = (gs_python_frame){gs_python_key(&texts, line), code, line};
    remember(memos_for(seen), stamp, result);
    return line >= 0;
}

/* From 3.13 a frame may run something other than code. */
static bool is_code(const char *object)
{
    const gs_python_layout *at = &gs_python.at;
    return at->code.serial == GS_PYTHON_ABSENT ||
           gs_python_pointer(object, at->object.type) == gs_python.code_type;
}

/* The type costs one more cache line. A stamp can do without it if it follows no pointer and stays
 * on the object's page: it will match no memo of another object. */
static bool can_stamp(const char *object)
{
    bool is_within_page = (uintptr_t)object % GS_LEAST_PAGE <= GS_LEAST_PAGE - GS_PYTHON_HEAD;
    return (is_within_page && gs_python_serial_of(object)) || is_code(object);
}

/* False for a frame that is at no line. */
static bool look_up(const sighting *seen, gs_python_frame *result)
{
    if (!can_stamp(seen->code))
        return false;
    uint64_t stamp = stamp_of(seen);
    memo *set = memos_for(seen);
    for (size_t way = 0; way < WAYS; way++) {
        uint64_t key = atomic_load_explicit(&set[way].key, memory_order_relaxed);
        uint64_t check = atomic_load_explicit(&set[way].check, memory_order_relaxed);
        if (!((key ^ check ^ stamp) >> LINE_BITS)) {
            *result = (gs_python_frame){key, seen->code, (int)(check & NO_LINE)};
            return (check & NO_LINE) != NO_LINE;
        }
    }
    return gs_python.is_running() && is_code(seen->code) && work_out(seen, stamp, result);
}

static bool sight(const char *frame, sighting *seen)
{
    const gs_python_layout *at = &gs_python.at;
    const char *code = gs_python_code_of(frame);
    if (!code)
        return false;
    uint64_t place = gs_hash_fold(0, (uintptr_t)code);
    *seen = (sighting){frame, code, gs_hash_fold(place, gs_python_instruction_of(frame))};
    __builtin_prefetch(memos_for(seen));
    __builtin_prefetch(code + at->code.file);
    if (at->code.serial != GS_PYTHON_ABSENT) {
        __builtin_prefetch(code + at->code.serial);
    } else {
        __builtin_prefetch(code + at->code.first_line);
        __builtin_prefetch(code + at->code.table);
    }
    return true;
}

/* For a code object with no serial number. */
static void ask_for_names(const char *code)
{
    const gs_python_layout *at = &gs_python.at;
    const char *file = gs_python_pointer(code, at->code.file) + at->text.hash;
    const char *table = gs_python_pointer(code, at->code.table) + at->object.size;
    __builtin_prefetch(gs_python_pointer(code, at->code.name) + at->text.hash);
    __builtin_prefetch(file);
    __builtin_prefetch(file + CACHE_LINE);
    __builtin_prefetch(table);
    __builtin_prefetch(table + CACHE_LINE);
}

/* Stamps are dear without serial numbers. But a framework's wrappers recur in a stack, and while
 * that stands still, one address is one code object. Returns the number of results. */
static size_t look_up_by_content(const sighting *batch, size_t size, gs_python_frame *results)
{
    for (size_t i = 0; i < size; i++)
        ask_for_names(batch[i].code);
    uint64_t places[1 << REPEAT_BITS] = {0};
    const gs_python_frame *earlier[1 << REPEAT_BITS];
    size_t count = 0;
    for (size_t i = 0; i < size; i++) {
        size_t slot = batch[i].place >> (64 - REPEAT_BITS);
        if (places[slot] && places[slot] == batch[i].place) {
            results[count++] = *earlier[slot];
        } else if (look_up(&batch[i], &results[count])) {
            places[slot] = batch[i].place;
            earlier[slot] = &results[count++];
        }
    }
    return count;
}

const void *gs_python_thread(void)
{
    return gs_python.minor && gs_python.is_running() ? gs_python.thread_state() : NULL;
}

/* An interpreter that shuts down says so first, and then frees daemon threads' frames. So the
 * question comes before each batch and each slow step. */
size_t gs_python_capture(gs_python_frame *frames, size_t capacity)
{
    const gs_python_layout *at = &gs_python.at;
    const char *state = gs_python_thread();
    const char *frame = state ? gs_python_pointer(state, at->thread.top) : NULL;
    if (frame && at->thread.via_cframe != GS_PYTHON_ABSENT)
        frame = gs_python_pointer(frame, at->thread.via_cframe);

    size_t count = 0, visited = 0;
    while (frame && count < capacity && gs_python.is_running()) {
        sighting batch[BATCH];
        size_t size = 0, room = capacity - count < BATCH ? capacity - count : BATCH;
        while (frame && size < room) {
            size += sight(frame, &batch[size]);
            frame = ++visited < MAX_FRAMES_VISITED ? gs_python_pointer(frame, at->frame.previous)
                                                   : NULL;
        }
        if (at->code.serial == GS_PYTHON_ABSENT)
            count += look_up_by_content(batch, size, &frames[count]);
        else
            for (size_t i = 0; i < size; i++)
                count += look_up(&batch[i], &frames[count]);
    }
    return count;
}

void gs_python_describe(const gs_python_frame *frame, gs_python_names *names)
{
    *names->file = *names->function = *names->scope = '\0';
    if (!gs_python.is_running())
        return;
    gs_python_texts texts = texts_of(frame->code);
    gs_python_encode(&texts, names);
}
