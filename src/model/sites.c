#include "model/sites.h"

#include "model/sites_owner.h"
#include "util/names.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Bounds the work on a hostile trace; real stacks are far shallower. */
#define DEEPEST 512

/* One function on a stack: a frame, or one of the functions inlined in it. */
typedef struct {
    const gs_frame *frame;
    const gs_symbol *symbol;
    gs_owner owner;
} level;

typedef struct {
    gs_sites *sites;
    const gs_trace *trace;
    gs_owners owners;
    gs_owner *owner_of; /* for each symbol, then for each frame that has none */
    bool *has_symbols;  /* a module with a symbol table names all of the user's functions */
    gs_map site_ids, line_ids, route_ids;
    level stack[DEEPEST]; /* innermost first */
    size_t depth;
} builder;

static const gs_symbol no_symbol = {"", "", 0};

static const char *module_path(const gs_trace *trace, const gs_frame *frame)
{
    return frame->module == GS_NONE ? "" : trace->modules.at[frame->module].path;
}

/* Nsight Systems gives a frame with no symbol its address as a name. */
static bool is_nameless(const gs_symbol *symbol)
{
    return !*symbol->file && (!*symbol->function || strncmp(symbol->function, "0x", 2) == 0);
}

static bool is_native(const level *at)
{
    return at->frame->kind == GS_FRAME_NATIVE;
}

static void find_owners(builder *b)
{
    const gs_trace *trace = b->trace;
    GS_EACH(frame, trace->frames) {
        const char *module = module_path(trace, frame);
        if (!frame->symbol_count)
            b->owner_of[trace->symbols.count + (size_t)(frame - trace->frames.at)] =
                gs_owners_find(&b->owners, frame->kind, &no_symbol, module);
        for (uint32_t i = frame->first_symbol; i < frame->first_symbol + frame->symbol_count; i++) {
            const gs_symbol *symbol = &trace->symbols.at[i];
            b->owner_of[i] = gs_owners_find(&b->owners, frame->kind, symbol, module);
            if (frame->module != GS_NONE &&
                (symbol->line || strcmp(gs_name_function(symbol->function).text, "main") == 0))
                b->has_symbols[frame->module] = true;
        }
    }
}

static void load_stack(builder *b, uint32_t innermost)
{
    const gs_trace *trace = b->trace;
    b->depth = 0;
    for (uint32_t i = innermost; i != GS_NONE && b->depth < DEEPEST;
         i = trace->frames.at[i].parent) {
        const gs_frame *frame = &trace->frames.at[i];
        if (!frame->symbol_count)
            b->stack[b->depth++] =
                (level){frame, &no_symbol, b->owner_of[trace->symbols.count + i]};
        for (uint32_t s = frame->first_symbol;
             s < frame->first_symbol + frame->symbol_count && b->depth < DEEPEST; s++)
            b->stack[b->depth++] = (level){frame, &trace->symbols.at[s], b->owner_of[s]};
    }
}

/* A library that is linked statically has inner functions of any name, or of none. */
static bool disown_library_insides(builder *b)
{
    bool inside = false;
    for (size_t i = b->depth; i-- > 0;) {
        level *at = &b->stack[i];
        if (!is_native(at))
            continue;
        bool unnamed = is_nameless(at->symbol) &&
                       (at->frame->module == GS_NONE || b->has_symbols[at->frame->module]);
        if (at->owner.kind == GS_OWNER_USER && (unnamed || (inside && !at->symbol->line)))
            at->owner.kind = GS_OWNER_SYSTEM;
        inside |= at->owner.entry;
    }
    return inside;
}

static size_t next_owned(const builder *b, size_t from, gs_owner_kind kind, bool python)
{
    while (from < b->depth &&
           (b->stack[from].owner.kind != kind || is_native(&b->stack[from]) == python))
        from++;
    return from;
}

/* In a stripped program nothing names the static runtime. The linker puts it after the user's code,
 * with its public functions last, so the frame with the highest address is the call into it. */
static void disown_stripped_runtime(builder *b)
{
    size_t first = next_owned(b, 0, GS_OWNER_USER, false);
    for (size_t i = 0; i < first; i++) {
        if (strstr(module_path(b->trace, b->stack[i].frame), "cudart"))
            return;
    }
    size_t highest = first;
    size_t end = first;
    for (; end < b->depth && is_nameless(b->stack[end].symbol) &&
           b->stack[end].frame->module == b->stack[first].frame->module;
         end++) {
        if (b->stack[end].frame->address > b->stack[highest].frame->address)
            highest = end;
    }
    for (size_t i = first; i <= highest && highest + 1 < end; i++)
        b->stack[i].owner.kind = GS_OWNER_SYSTEM;
}

static const char *without_scope(const char *name)
{
    const char *colon = strrchr(name, ':');
    return colon ? colon + 1 : name;
}

/* Whether one of nvcc's stubs, whose names hold the kernel's, is the one for `function`. */
static bool is_stub_of(const char *stub, const char *function)
{
    char mangled[sizeof(gs_name) + 8];
    (void)snprintf(mangled, sizeof mangled, "%zu%s", strlen(function), function);
    const char *rest = strstr(stub, "__device_stub_");
    return rest && strstr(rest, mangled);
}

static bool is_kernel_wrapper(const builder *b, size_t index, const char *kernel)
{
    gs_name function = gs_name_function(b->stack[index].symbol->function);
    const char *name = without_scope(function.text);
    bool wrapper = strcmp(name, without_scope(gs_name_function(kernel).text)) == 0;
    for (size_t i = 0; i < index; i++)
        wrapper |= is_stub_of(b->stack[i].symbol->function, name);
    return wrapper && *name;
}

/* `kernel<<<...>>>()` calls a host function that has the kernel's own name and source line. Nsight
 * Systems gives that name, parameters and all, to the stub below it as well. */
static void disown_kernel_wrapper(builder *b, const gs_call *call)
{
    const char *kernel =
        call->op == GS_NONE ? "" : gs_op_shape(b->trace, &b->trace->ops.at[call->op])->name;
    size_t first = next_owned(b, 0, GS_OWNER_USER, false);
    size_t next = next_owned(b, first + 1, GS_OWNER_USER, false);
    if (next >= b->depth || !is_kernel_wrapper(b, first, kernel))
        return;
    b->stack[first].owner.kind = GS_OWNER_SYSTEM;
    const gs_symbol *outer = b->stack[next].symbol;
    if (!outer->line && strchr(kernel, '(') && strcmp(outer->function, kernel) == 0)
        b->stack[next].owner.kind = GS_OWNER_SYSTEM;
}

/* Thrust and CUB hide their version and the GPU's in inline namespaces. */
static gs_name library_name(const char *function)
{
    /* cufftExecC2C and its kin jump to this one, and leave no frame of their own. */
    if (strcmp(function, "cufftXtExec") == 0)
        return (gs_name){"cufftExec"};
    gs_name name = gs_name_function(function);
    const char *hidden[] = {"::THRUST_", "::CUB_"};
    for (size_t i = 0; i < GS_COUNT(hidden); i++) {
        char *start = strstr(name.text, hidden[i]);
        const char *rest = start ? strstr(start + 2, "::") : NULL;
        if (rest)
            memmove(start, rest, strlen(rest) + 1);
    }
    return name;
}

/* The PyTorch operator that a level is, as its profiler would name it; else empty. */
static gs_name operator_name(const level *at)
{
    static const char dispatcher[] = "at::_ops::";
    gs_name name = {""};
    const char *function = at->symbol->function;
    if (at->frame->kind == GS_FRAME_OPERATOR && strncmp(function, "aten::", 6) == 0)
        return gs_name_function(function);
    if (strncmp(function, dispatcher, sizeof dispatcher - 1) == 0) {
        function += sizeof dispatcher - 1;
        /* An overload follows the operator's name: to_dtype_layout, add_Tensor. */
        size_t length = strncmp(function, "to_", 3) == 0
                            ? 2
                            : strspn(function, "abcdefghijklmnopqrstuvwxyz0123456789_");
        if (length && function[length] >= 'A' && function[length] <= 'Z')
            length--;
        (void)snprintf(name.text, sizeof name.text, "aten::%.*s", (int)gs_min((int64_t)length, 80),
                       function);
    }
    return name;
}

/* A frame does not tell the public name of a Python function. CuPy's are close to theirs; the other
 * frameworks are entered through decorators and methods, which say less than the CUDA call does. */
static gs_name python_name(const level *at)
{
    const char *function = at->symbol->function;
    gs_name name = {""};
    if (at->owner.dialect == GS_DIALECT_CUDA)
        return gs_name_function(function);
    if (at->owner.dialect == GS_DIALECT_CUPY && *function != '_' && *function != '<')
        (void)snprintf(name.text, sizeof name.text, "cupy.%.80s", gs_name_function(function).text);
    return name;
}

/* The outermost library function below `place` that a user would know, and its dialect. */
static gs_name find_way_in(const builder *b, size_t place, gs_dialect *dialect)
{
    gs_name function = {""};
    gs_name torch_op = {""};
    for (size_t i = 0; i < place; i++) {
        const level *at = &b->stack[i];
        if (at->owner.kind != GS_OWNER_LIBRARY)
            continue;
        if (at->owner.dialect != GS_DIALECT_CUDA)
            *dialect = at->owner.dialect;
        gs_name found = operator_name(at);
        if (*found.text)
            torch_op = found;
        bool framework_inside = is_native(at) && at->owner.dialect >= GS_DIALECT_PYTORCH;
        if (!framework_inside && !is_nameless(at->symbol) && *at->symbol->function &&
            (place < b->depth || at->owner.entry))
            function = is_native(at) ? library_name(at->symbol->function) : python_name(at);
    }
    return *torch_op.text ? torch_op : function;
}

static uint64_t hash_line(uint64_t hash, const level *at)
{
    hash = gs_hash_text(hash, at->symbol->file);
    return at->symbol->line ? gs_hash_mix(hash, at->symbol->line)
                            : gs_hash_text(hash, at->symbol->function);
}

static uint64_t hash_place(const builder *b, size_t index)
{
    if (index == b->depth)
        return 0;
    const level *at = &b->stack[index];
    uint64_t hash = hash_line(1, at);
    if (!at->symbol->line)
        hash = gs_hash_mix(gs_hash_mix(hash, at->frame->module), at->frame->address);
    return hash;
}

/* Addresses count only where there is no name: compilers copy the calls of one line freely. */
static uint32_t find_route(builder *b, size_t place, bool python)
{
    uint64_t hash = 0;
    for (size_t i = place; i < b->depth; i = next_owned(b, i + 1, GS_OWNER_USER, python)) {
        const level *at = &b->stack[i];
        hash =
            is_nameless(at->symbol) ? gs_hash_mix(hash, at->frame->address) : hash_line(hash, at);
    }
    return gs_map_number(&b->route_ids, hash);
}

static const char *keep(const builder *b, const char *text)
{
    return *text ? gs_arena_copy(&b->sites->arena, text) : NULL;
}

static gs_place make_place(const builder *b, size_t index)
{
    if (index == b->depth)
        return (gs_place){0};
    const level *at = &b->stack[index];
    const char *module = module_path(b->trace, at->frame);
    const char *slash = strrchr(module, '/');
    gs_place place = {.file = keep(b, at->symbol->file),
                      .line = at->symbol->line,
                      .module = keep(b, slash ? slash + 1 : module),
                      .offset = (int64_t)at->frame->address};
    if (!is_native(at))
        place.function = keep(b, at->symbol->function);
    else if (!is_nameless(at->symbol))
        place.function = keep(b, gs_name_function(at->symbol->function).text);
    return place;
}

/* Python wins over native code; where all of the Python is installed, a package's line will do. */
static size_t find_place(const builder *b)
{
    size_t place = next_owned(b, 0, GS_OWNER_USER, true);
    if (place == b->depth)
        place = next_owned(b, 0, GS_OWNER_PACKAGE, true);
    return place < b->depth ? place : next_owned(b, 0, GS_OWNER_USER, false);
}

static bool is_in_module(const builder *b, size_t place)
{
    while (place < b->depth && !b->stack[place].owner.calls_module)
        place++;
    return place < b->depth;
}

static void add_site(builder *b, uint32_t stack)
{
    size_t place = find_place(b);
    bool found = place < b->depth;
    bool python = found && !is_native(&b->stack[place]);
    size_t caller = found ? next_owned(b, place + 1, b->stack[place].owner.kind, python) : place;
    /* A compiler may split a function in two, of which one calls the other. */
    while (caller < b->depth && !python && *b->stack[place].symbol->function &&
           strcmp(b->stack[caller].symbol->function, b->stack[place].symbol->function) == 0)
        caller = next_owned(b, caller + 1, GS_OWNER_USER, false);
    gs_dialect dialect = GS_DIALECT_CUDA;
    gs_name via = find_way_in(b, place, &dialect);

    size_t inner = next_owned(b, 0, GS_OWNER_PACKAGE, true);
    inner = inner < place ? inner : b->depth;
    uint64_t line = hash_place(b, place) + hash_place(b, inner);
    uint64_t key = gs_hash_mix(gs_hash_mix(line, hash_place(b, caller)), dialect);
    key = found || *via.text || dialect != GS_DIALECT_CUDA ? gs_hash_text(key, via.text) : 0;
    uint32_t site = gs_map_number(&b->site_ids, key);
    if (site == b->sites->list.count)
        GS_PUSH(b->sites->list,
                (gs_site){make_place(b, place), make_place(b, caller), make_place(b, inner),
                          keep(b, via.text), dialect, is_in_module(b, place),
                          gs_map_number(&b->line_ids, line)});
    b->sites->of_frame[stack] = site;
    if (found)
        b->sites->place_of_frame[stack] = (uint32_t)(b->stack[place].frame - b->trace->frames.at);
    b->sites->route_of_frame[stack] = find_route(b, place, python);
}

/* `call` is NULL for a sample of host code. */
static void resolve(builder *b, bool *done, uint32_t stack, const gs_call *call)
{
    if (stack == GS_NONE || done[stack])
        return;
    done[stack] = true;
    load_stack(b, stack);
    bool entered = disown_library_insides(b);
    const gs_api *api = call ? gs_call_api(b->trace, call) : NULL;
    if (api && !entered && strncmp(api->name, "cuda", 4) == 0)
        disown_stripped_runtime(b);
    /* The first launch of a kernel loads it, in calls with the same wrapper on their stacks. */
    if (api && (api->class == GS_API_LAUNCH || api->class == GS_API_MODULE))
        disown_kernel_wrapper(b, call);
    add_site(b, stack);
}

void gs_sites_build(gs_sites *sites, const gs_trace *trace, const gs_settings *settings)
{
    size_t frames = trace->frames.count;
    *sites = (gs_sites){.of_frame = gs_alloc(frames, sizeof(uint32_t)),
                        .route_of_frame = gs_alloc(frames, sizeof(uint32_t)),
                        .place_of_frame = gs_alloc_indexes(frames),
                        .topics_of_frame = gs_topics_find(trace)};
    builder b = {.sites = sites,
                 .trace = trace,
                 .owners.settings = settings,
                 .owner_of = gs_alloc(trace->symbols.count + frames, sizeof(gs_owner)),
                 .has_symbols = gs_alloc(trace->modules.count, sizeof(bool))};
    GS_PUSH(sites->list, (gs_site){0});
    gs_map_number(&b.site_ids, 0);
    gs_map_number(&b.line_ids, 0);
    gs_map_number(&b.route_ids, 0);
    find_owners(&b);

    bool *done = gs_alloc(frames, sizeof *done);
    GS_EACH(call, trace->calls)
        resolve(&b, done, call->stack, call);
    GS_EACH(thread, trace->threads) {
        GS_EACH(sample, thread->samples)
            resolve(&b, done, (uint32_t)sample->stack, NULL);
    }
    free(done);
    free(b.owner_of);
    free(b.has_symbols);
    gs_owners_free(&b.owners);
    gs_map_free(&b.site_ids);
    gs_map_free(&b.line_ids);
    gs_map_free(&b.route_ids);
}

void gs_sites_free(gs_sites *sites)
{
    free(sites->list.at);
    free(sites->of_frame);
    free(sites->route_of_frame);
    free(sites->place_of_frame);
    free(sites->topics_of_frame);
    gs_arena_free(&sites->arena);
    *sites = (gs_sites){0};
}
