#include "cupti/python_layout.h"

#include "cupti/python.h"
#include "util/numbers.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define ABSENT GS_PYTHON_ABSENT

enum {
    OLDEST = 9,
    FIRST_WITH_TABLE = 13,
    NEWEST = 15
};

gs_python_interpreter gs_python;

/* Of 64-bit release builds from 3.9 to 3.12, which do not describe themselves. */
static const gs_python_layout layouts[FIRST_WITH_TABLE - OLDEST] = {
    {.thread = {24, ABSENT, 176},
     .frame = {24, 32, 104, ABSENT, 1, ABSENT},
     .code = {36, 40, ABSENT, 104, 112, 120, ABSENT, ABSENT, 112},
     .text = {24, 32, 48, 72, 2},
     .object = {8, 16, 32}},
    {.thread = {24, ABSENT, 176},
     .frame = {24, 32, 96, ABSENT, 2, ABSENT},
     .code = {36, 40, ABSENT, 104, 112, 120, ABSENT, ABSENT, 112},
     .text = {24, 32, 48, 72, 2},
     .object = {8, 16, 32}},
    {.thread = {56, 8, 152},
     .frame = {48, 32, 56, 69, 0, ABSENT},
     .code = {48, 72, ABSENT, 112, 120, 136, ABSENT, 184, 128},
     .text = {24, 32, 48, 72, 2},
     .object = {8, 16, 32}},
    {.thread = {56, 0, 136},
     .frame = {8, 0, 56, 70, 0, ABSENT},
     .code = {48, 68, 92, 112, 120, 136, ABSENT, 192, 128},
     .text = {24, 32, 40, 56, 2},
     .object = {8, 16, 32}},
};

/* Later versions begin _PyRuntime with a table of offsets, _Py_DebugOffsets, whose own shape
 * changes with each minor version. These are the indexes of its words; 0 is a word that is lacking.
 * The part for each struct begins with that struct's size. */
typedef struct {
    int thread, thread_id, frame, frame_copy, code, code_copies, object, bytes, text;
} table_shape;

static const table_shape shapes[NEWEST - FIRST_WITH_TABLE + 1] = {
    {19, 24, 28, 0, 34, 0, 44, 64, 67},
    {22, 27, 31, 38, 39, 49, 50, 74, 77},
    {22, 30, 39, 46, 47, 57, 58, 86, 89},
};

enum {
    WORD_VERSION = 1,
    WORD_FREE_THREADED = 2,
    /* From the start of a part. */
    THREAD_TOP = 4,
    FRAME_PREVIOUS = 1,
    FRAME_CODE = 2,
    FRAME_INSTRUCTION = 3,
    FRAME_OWNER = 5,
    CODE_FILE = 1,
    CODE_NAME = 2,
    CODE_QUALIFIED_NAME = 3,
    CODE_TABLE = 4,
    CODE_FIRST_LINE = 5,
    CODE_LOCAL_NAMES = 7,
    CODE_BYTECODE = 9,
    OBJECT_TYPE = 1,
    BYTES_SIZE = 1,
    BYTES_DATA = 2,
    TEXT_STATE = 1,
    TEXT_LENGTH = 2,
    TEXT_ASCII_DATA = 3
};

typedef struct {
    const uint64_t *words;
    bool is_sound;
} table;

static int offset_in(table *from, int part, int word)
{
    uint64_t offset = from->words[part + word];
    from->is_sound &= offset < from->words[part] && offset + sizeof(void *) <= GS_PYTHON_HEAD;
    return (int)(offset % GS_PYTHON_HEAD);
}

static bool read_table(const uint64_t *words, int minor, gs_python_layout *at)
{
    if (!words || memcmp(words, "xdebugpy", sizeof *words) != 0 ||
        words[WORD_VERSION] >> 16 != (3U << 8 | (unsigned)minor) || words[WORD_FREE_THREADED] > 1)
        return false;
    const table_shape *in = &shapes[minor - FIRST_WITH_TABLE];
    table from = {words, true};
    bool has_copies = words[WORD_FREE_THREADED] && in->frame_copy;

    at->thread.top = offset_in(&from, in->thread, THREAD_TOP);
    at->thread.via_cframe = ABSENT;
    at->thread.id = offset_in(&from, in->thread, in->thread_id - in->thread);
    at->frame.previous = offset_in(&from, in->frame, FRAME_PREVIOUS);
    at->frame.code = offset_in(&from, in->frame, FRAME_CODE);
    at->frame.instruction = offset_in(&from, in->frame, FRAME_INSTRUCTION);
    at->frame.owner = offset_in(&from, in->frame, FRAME_OWNER);
    at->frame.unit = 0;
    at->frame.copy = has_copies ? offset_in(&from, in->frame, in->frame_copy - in->frame) : ABSENT;
    at->code.first_line = offset_in(&from, in->code, CODE_FIRST_LINE);
    at->code.file = offset_in(&from, in->code, CODE_FILE);
    at->code.name = offset_in(&from, in->code, CODE_NAME);
    at->code.qualified_name = offset_in(&from, in->code, CODE_QUALIFIED_NAME);
    at->code.table = offset_in(&from, in->code, CODE_TABLE);
    at->code.copies = has_copies ? offset_in(&from, in->code, in->code_copies - in->code) : ABSENT;
    at->code.bytecode = offset_in(&from, in->code, CODE_BYTECODE);
    at->object.type = offset_in(&from, in->object, OBJECT_TYPE);
    at->object.size = offset_in(&from, in->bytes, BYTES_SIZE);
    at->object.bytes_data = offset_in(&from, in->bytes, BYTES_DATA);
    at->text.state = offset_in(&from, in->text, TEXT_STATE);
    at->text.ascii_data = offset_in(&from, in->text, TEXT_ASCII_DATA);

    /* The table leaves these out. Each lies near a field that it has, and the distances checked
     * below hold only if that is still so and the table has the shape that we take it to have. */
    at->code.serial = offset_in(&from, in->code, CODE_LOCAL_NAMES) - 4;
    at->code.flags = at->object.size + 32;
    at->text.hash = at->text.state - 8;
    at->text.other_data = at->text.ascii_data + 16;
    at->text.kind_bit = has_copies ? 8 : 2;
    return from.is_sound && at->code.first_line == at->code.flags + 20 &&
           at->code.serial == at->code.first_line + 24 && at->code.name == at->code.file + 8 &&
           at->code.qualified_name == at->code.name + 8 &&
           at->code.table > at->code.qualified_name && at->object.size == at->object.type + 8 &&
           at->object.size == offset_in(&from, in->text, TEXT_LENGTH) &&
           at->text.hash == at->object.size + 8 && at->text.ascii_data == at->text.state + 8;
}

static void *find(const char *name)
{
    return dlsym(RTLD_DEFAULT, name);
}

/* Why the interpreter cannot be read, or NULL once `python` is filled in. */
static const char *examine(const char *version, gs_python_interpreter *python)
{
    char *rest = NULL;
    long minor = strncmp(version, "3.", 2) == 0 ? strtol(version + 2, &rest, 10) : 0;
    if (minor < OLDEST)
        return "is too old";
    if (minor > NEWEST)
        return "is newer than this gapscope";
    rest += strspn(rest, ".0123456789");
    if (*rest == 'a' || *rest == 'b')
        return "is an alpha or a beta";
    if (find("_Py_NegativeRefcount") || find("PyModule_Create2TraceRefs"))
        return "is a debug build";

    python->minor = (int)minor;
    python->is_running = (int (*)(void))find("Py_IsInitialized");
    python->thread_state = (const char *(*)(void))find("PyGILState_GetThisThreadState");
    python->code_type = find("PyCode_Type");
    python->text_type = find("PyUnicode_Type");
    python->bytes_type = find("PyBytes_Type");
    bool is_known = sizeof(void *) == 8 && python->is_running && python->thread_state &&
                    python->code_type && python->text_type && python->bytes_type;
    if (minor >= FIRST_WITH_TABLE) {
        is_known &= read_table(find("_PyRuntime"), python->minor, &python->at);
    } else {
        python->at = layouts[minor - OLDEST];
        is_known &= !find("_Py_DecRefShared"); /* a fork without the GIL */
    }
    return is_known ? NULL : "is not laid out as CPython's releases are";
}

static const char *explain(const char *name, const char *version, const char *reason)
{
    static char sentence[256];
    int length = (int)gs_min(16, (int64_t)strspn(version, ".0123456789abrc+"));
    snprintf(sentence, sizeof sentence,
             "Python lines are not recorded, because %s%.*s %s: use a release build of CPython "
             "3.%d to 3.%d",
             name, length, version, reason, OLDEST, NEWEST);
    return sentence;
}

bool gs_python_start(const char **problem)
{
    const char *(*get_version)(void) = (const char *(*)(void))find("Py_GetVersion");
    gs_python_interpreter python = {0};
    *problem = NULL;
    if (get_version) {
        const char *version = get_version(), *reason = examine(version, &python);
        if (reason)
            *problem = explain("Python ", version, reason);
        else
            gs_python = python;
    } else if (find("PyPy_GetVersion")) {
        *problem = explain("PyPy", "", "has frames of another kind");
    }
    dlerror(); /* a failed look-up is none of the program's business */
    return get_version && !*problem;
}
