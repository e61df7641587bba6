#include "model/stack.h"

#include "model/operators.h"
#include "trace/autograd.h"
#include "util/text.h"

#include <stdio.h>
#include <stdlib.h>

static const gs_symbol no_symbol = {"", "", 0};

gs_stacks gs_stacks_find(const gs_trace *trace, const gs_settings *settings)
{
    gs_stacks all = {trace, gs_alloc(trace->symbols.count + trace->frames.count, sizeof(gs_owner)),
                     gs_alloc(trace->modules.count, sizeof(bool))};
    gs_owners owners = {.settings = settings};
    GS_EACH(frame, trace->frames) {
        const char *module = gs_frame_module(trace, frame);
        if (!frame->symbol_count)
            all.owner_of[trace->symbols.count + (size_t)(frame - trace->frames.at)] =
                gs_owners_find(&owners, frame->kind, &no_symbol, module);
        for (uint32_t i = frame->first_symbol; i < frame->first_symbol + frame->symbol_count; i++) {
            const gs_symbol *symbol = &trace->symbols.at[i];
            all.owner_of[i] = gs_owners_find(&owners, frame->kind, symbol, module);
            if (frame->module != GS_NONE &&
                (symbol->line || strcmp(gs_name_function(symbol->function).text, "main") == 0))
                all.has_symbols[frame->module] = true;
        }
    }
    gs_owners_free(&owners);
    return all;
}

void gs_stacks_free(gs_stacks *stacks)
{
    free(stacks->owner_of);
    free(stacks->has_symbols);
}

static void load_stack(gs_stack *stack, uint32_t innermost)
{
    const gs_trace *trace = stack->all->trace;
    stack->depth = 0;
    for (uint32_t i = innermost; i != GS_NONE && stack->depth < GS_DEEPEST_STACK;
         i = trace->frames.at[i].parent) {
        const gs_frame *frame = &trace->frames.at[i];
        if (!frame->symbol_count)
            stack->at[stack->depth++] =
                (gs_stack_level){frame, &no_symbol, stack->all->owner_of[trace->symbols.count + i]};
        for (uint32_t s = frame->first_symbol;
             s < frame->first_symbol + frame->symbol_count && stack->depth < GS_DEEPEST_STACK; s++)
            stack->at[stack->depth++] =
                (gs_stack_level){frame, &trace->symbols.at[s], stack->all->owner_of[s]};
    }
}

/* A library that is linked statically has inner functions of any name, or of none. */
static bool disown_library_insides(gs_stack *stack)
{
    bool inside = false;
    for (size_t i = stack->depth; i-- > 0;) {
        gs_stack_level *at = &stack->at[i];
        if (!gs_stack_level_is_native(at))
            continue;
        bool unnamed = gs_symbol_is_nameless(at->symbol) &&
                       (at->frame->module == GS_NONE || stack->all->has_symbols[at->frame->module]);
        if (at->owner.kind == GS_OWNER_USER && (unnamed || (inside && !at->symbol->line)))
            at->owner.kind = GS_OWNER_SYSTEM;
        inside |= at->owner.entry;
    }
    return inside;
}

size_t gs_stack_next(const gs_stack *stack, size_t from, gs_owner_kind kind, bool python)
{
    while (from < stack->depth && (stack->at[from].owner.kind != kind ||
                                   gs_stack_level_is_native(&stack->at[from]) == python))
        from++;
    return from;
}

/* In a stripped program nothing names the static runtime. The linker puts it after the user's code,
 * with its public functions last, so the frame with the highest address is the call into it. */
static void disown_stripped_runtime(gs_stack *stack)
{
    size_t first = gs_stack_next(stack, 0, GS_OWNER_USER, false);
    for (size_t i = 0; i < first; i++) {
        if (strstr(gs_frame_module(stack->all->trace, stack->at[i].frame), "cudart"))
            return;
    }
    size_t highest = first;
    size_t end = first;
    for (; end < stack->depth && gs_symbol_is_nameless(stack->at[end].symbol) &&
           stack->at[end].frame->module == stack->at[first].frame->module;
         end++) {
        if (stack->at[end].frame->address > stack->at[highest].frame->address)
            highest = end;
    }
    for (size_t i = first; i <= highest && highest + 1 < end; i++)
        stack->at[i].owner.kind = GS_OWNER_SYSTEM;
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

static bool is_kernel_wrapper(const gs_stack *stack, size_t index, const char *kernel)
{
    gs_name function = gs_name_function(stack->at[index].symbol->function);
    const char *name = without_scope(function.text);
    bool wrapper = strcmp(name, without_scope(gs_name_function(kernel).text)) == 0;
    for (size_t i = 0; i < index; i++)
        wrapper |= is_stub_of(stack->at[i].symbol->function, name);
    return wrapper && *name;
}

/* `kernel<<<...>>>()` calls a host function that has the kernel's own name and source line. Nsight
 * Systems gives that name, parameters and all, to the stub below it as well. */
static void disown_kernel_wrapper(gs_stack *stack, const char *kernel)
{
    size_t first = gs_stack_next(stack, 0, GS_OWNER_USER, false);
    size_t next = gs_stack_next(stack, first + 1, GS_OWNER_USER, false);
    if (next >= stack->depth || !is_kernel_wrapper(stack, first, kernel))
        return;
    stack->at[first].owner.kind = GS_OWNER_SYSTEM;
    const gs_symbol *outer = stack->at[next].symbol;
    if (!outer->line && strchr(kernel, '(') && strcmp(outer->function, kernel) == 0)
        stack->at[next].owner.kind = GS_OWNER_SYSTEM;
}

static bool runs_python_step(const gs_stack_level *level)
{
    return gs_text_starts_with(level->symbol->function,
                               "torch::autograd::" GS_PYTHON_STEP "::apply(");
}

/* The engine enters a function that is written in Python through `apply`, and decorators may lie
 * between that and its `backward`. Both kinds of frame come innermost first, so they pair up. */
static void name_python_steps(gs_stack *stack)
{
    const char *class = NULL;
    size_t node = 0;
    for (size_t i = 0; i < stack->depth; i++) {
        const gs_symbol *symbol = stack->at[i].symbol;
        if (stack->at[i].frame->kind != GS_FRAME_PYTHON)
            continue;
        if (gs_text_matches("backward vjp forward", symbol->function))
            class = *symbol->function == 'f' ? NULL : symbol->scope;
        if (!class || !gs_text_matches("apply apply_boxed", symbol->function) ||
            !gs_text_ends_with(symbol->file, "torch/autograd/function.py"))
            continue;
        while (node < i && !runs_python_step(&stack->at[node]))
            node++;
        if (node < i)
            stack->at[node++].python_class = class;
        class = NULL;
    }
}

void gs_stack_read(gs_stack *stack, const gs_stacks *all, uint32_t frame, const gs_api *api,
                   const char *kernel)
{
    stack->all = all;
    load_stack(stack, frame);
    name_python_steps(stack);
    bool entered = disown_library_insides(stack);
    if (api && !entered && strncmp(api->name, "cuda", 4) == 0)
        disown_stripped_runtime(stack);
    /* The first launch of a kernel loads it, in calls with the same wrapper on their stacks. */
    if (kernel || (api && (api->class == GS_API_LAUNCH || api->class == GS_API_MODULE)))
        disown_kernel_wrapper(stack, kernel ? kernel : "");
}

/* Python wins over native code; where all of the Python is installed, a package's line will do. */
size_t gs_stack_users_level(const gs_stack *stack)
{
    size_t place = gs_stack_next(stack, 0, GS_OWNER_USER, true);
    if (place == stack->depth)
        place = gs_stack_next(stack, 0, GS_OWNER_PACKAGE, true);
    return place < stack->depth ? place : gs_stack_next(stack, 0, GS_OWNER_USER, false);
}

static const char *keep(gs_arena *arena, const char *text)
{
    return *text ? gs_arena_copy(arena, text) : NULL;
}

gs_place gs_stack_place_at(const gs_stack *stack, size_t index, gs_arena *arena)
{
    if (index == stack->depth)
        return (gs_place){0};
    const gs_stack_level *at = &stack->at[index];
    const char *module = gs_frame_module(stack->all->trace, at->frame);
    const char *slash = strrchr(module, '/');
    gs_place place = {.file = keep(arena, at->symbol->file),
                      .line = at->symbol->line,
                      .module = keep(arena, slash ? slash + 1 : module),
                      .offset = (int64_t)at->frame->address};
    if (!gs_stack_level_is_native(at))
        place.function = keep(arena, at->symbol->function);
    else if (!gs_symbol_is_nameless(at->symbol))
        place.function = keep(arena, gs_name_function(at->symbol->function).text);
    return place;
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

gs_name gs_stack_level_operator(const gs_stack_level *level)
{
    const char *function = level->symbol->function;
    if (level->frame->kind == GS_FRAME_OPERATOR && gs_text_starts_with(function, "aten::"))
        return gs_name_function(function);
    return gs_operator_dispatched(function);
}

gs_name gs_stack_level_backward_step(const gs_stack_level *level)
{
    gs_name name = gs_autograd_step(level->frame->kind, level->symbol->function);
    if (level->python_class) {
        const char *dot = strrchr(level->python_class, '.');
        (void)snprintf(name.text, sizeof name.text, "%.80sBackward",
                       dot ? dot + 1 : level->python_class);
        gs_utf8_repair(name.text);
    }
    return name;
}

gs_name gs_stack_backward_step(const gs_stack *stack)
{
    gs_name name = {""};
    for (size_t i = 0; i < stack->depth && !*name.text; i++)
        name = gs_stack_level_backward_step(&stack->at[i]);
    return name;
}

/* A frame does not tell the public name of a Python function. CuPy's are close to theirs; the other
 * frameworks are entered through decorators and methods, which say less than the CUDA call does. */
static gs_name python_name(const gs_stack_level *at)
{
    const char *function = at->symbol->function;
    gs_name name = {""};
    if (at->owner.dialect == GS_DIALECT_CUDA)
        return gs_name_function(function);
    if (at->owner.dialect == GS_DIALECT_CUPY && *function != '_' && *function != '<')
        (void)snprintf(name.text, sizeof name.text, "cupy.%.80s", gs_name_function(function).text);
    return name;
}

gs_name gs_stack_level_public_name(const gs_stack_level *level)
{
    bool native = gs_stack_level_is_native(level);
    if ((native && level->owner.dialect >= GS_DIALECT_PYTORCH) ||
        gs_symbol_is_nameless(level->symbol) || !*level->symbol->function)
        return (gs_name){""};
    return native ? library_name(level->symbol->function) : python_name(level);
}
