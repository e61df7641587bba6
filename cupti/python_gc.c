#include "cupti/python_gc.h"

#include "cupti/python_code.h"

#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/types.h>

#define METH_FASTCALL 0x80

typedef struct object object;

/* PyMethodDef and struct _inittab, which are public and alike in all versions. */
typedef struct {
    const char *name;
    object *(*call)(object *self, object *const *arguments, ssize_t count);
    int flags;
    const char *doc;
} method;

typedef struct {
    const char *name;
    object *(*init)(void);
} built_in_module;

static struct {
    int (*Py_AddPendingCall)(int (*)(void *), void *);
    void (*Py_IncRef)(object *);
    void (*Py_DecRef)(object *);
    object *(*PyCFunction_NewEx)(method *, object *, object *);
    object *(*PyDict_GetItem)(object *, object *);
    void (*PyErr_Fetch)(object **, object **, object **);
    void (*PyErr_Restore)(object *, object *, object *);
    void (*PyErr_Clear)(void);
    int (*PyList_Append)(object *, object *);
    long long (*PyLong_AsLongLong)(object *);
    int (*PyModule_ExecDef)(object *, object *);
    object *(*PyModule_New)(const char *);
    object *(*PyObject_GetAttrString)(object *, const char *);
    const char *(*PyUnicode_AsUTF8)(object *);
    object *(*PyUnicode_FromString)(const char *);
    built_in_module **PyImport_Inittab;
    void *PyModuleDef_Type;
    object *none;
} api;

static gs_python_collection_callback *_Atomic listener;
static object *generation_key, *collected_key;

/* Negative for a number that is lacking. */
static long long number_in(object *details, object *key)
{
    object *value = api.PyDict_GetItem(details, key);
    return value ? api.PyLong_AsLongLong(value) : -1;
}

/* The program can see this function in gc.callbacks, and so call it with anything. */
static void report(const char *phase, object *details)
{
    static atomic_bool has_started;
    gs_python_collection_callback *callback = listener;
    long long generation = phase ? number_in(details, generation_key) : -1;
    long long collected = generation >= 0 && generation < GS_PYTHON_GENERATIONS
                              ? number_in(details, collected_key)
                              : -1;
    if (collected < 0) {
        api.PyErr_Clear();
        return;
    }
    bool starts = strcmp(phase, "start") == 0;
    /* We may have joined in the middle of a collection. */
    if ((atomic_exchange(&has_started, starts) || starts) && callback)
        callback(starts, (int)generation, collected);
}

static object *on_collection(object *self, object *const *arguments, ssize_t count)
{
    (void)self;
    int saved = errno;
    if (count == 2)
        report(api.PyUnicode_AsUTF8(arguments[0]), arguments[1]);
    api.Py_IncRef(api.none);
    errno = saved;
    return api.none;
}

/* A gc module of our own, which shares the interpreter's list of callbacks. An import would run the
 * program's import and audit hooks, add to sys.modules, and could swallow a KeyboardInterrupt. */
static object *make_gc_module(void)
{
    const built_in_module *entry = *api.PyImport_Inittab;
    while (entry->name && strcmp(entry->name, "gc") != 0)
        entry++;
    object *made = entry->name && entry->init ? entry->init() : NULL;
    /* 3.9 makes the module at once, and later versions return its definition. */
    if (!made || gs_python_pointer(made, gs_python.at.object.type) != api.PyModuleDef_Type)
        return made;
    object *module = api.PyModule_New("gc");
    if (!module || api.PyModule_ExecDef(module, made) == 0)
        return module;
    api.Py_DecRef(module);
    return NULL;
}

static void join_callbacks(void)
{
    static method definition = {"gapscope", on_collection, METH_FASTCALL, NULL};
    generation_key = api.PyUnicode_FromString("generation");
    collected_key = generation_key ? api.PyUnicode_FromString("collected") : NULL;
    object *module = collected_key ? make_gc_module() : NULL;
    object *callbacks = module ? api.PyObject_GetAttrString(module, "callbacks") : NULL;
    object *function = callbacks ? api.PyCFunction_NewEx(&definition, NULL, NULL) : NULL;
    if (function)
        api.PyList_Append(callbacks, function);
    api.Py_DecRef(function);
    api.Py_DecRef(callbacks);
    api.Py_DecRef(module);
}

/* On the main thread, with the GIL. */
static int install(void *unused)
{
    (void)unused;
    int saved = errno;
    object *type, *value, *traceback;
    api.PyErr_Fetch(&type, &value, &traceback);
    if (gs_python.is_running())
        join_callbacks();
    api.PyErr_Restore(type, value, traceback);
    errno = saved;
    return 0;
}

static void stop_listening(void)
{
    listener = NULL;
}

static bool find(void *field, const char *name)
{
    void *address = dlsym(RTLD_DEFAULT, name);
    memcpy(field, &address, sizeof address);
    return address != NULL;
}

#define FIND(name) find(&api.name, #name)

static bool find_api(void)
{
    bool found = FIND(Py_AddPendingCall) && FIND(Py_IncRef) && FIND(Py_DecRef) &&
                 FIND(PyCFunction_NewEx) && FIND(PyDict_GetItem) && FIND(PyErr_Fetch) &&
                 FIND(PyErr_Restore) && FIND(PyErr_Clear) && FIND(PyList_Append) &&
                 FIND(PyLong_AsLongLong) && FIND(PyModule_ExecDef) && FIND(PyModule_New) &&
                 FIND(PyObject_GetAttrString) && FIND(PyUnicode_AsUTF8) &&
                 FIND(PyUnicode_FromString) && FIND(PyImport_Inittab) && FIND(PyModuleDef_Type) &&
                 find(&api.none, "_Py_NoneStruct");
    dlerror(); /* a failed look-up is none of the program's business */
    return found;
}

bool gs_python_watch_collections(gs_python_collection_callback *callback)
{
    if (!gs_python.minor || !gs_python.is_running() || !find_api() ||
        pthread_atfork(NULL, NULL, stop_listening) != 0)
        return false;
    listener = callback;
    return api.Py_AddPendingCall(install, NULL) == 0;
}
