/* A call stack as the functions on it, each with its owner. */
#ifndef GS_MODEL_STACK_H
#define GS_MODEL_STACK_H

#include "model/sites_owner.h"
#include "util/names.h"

#include <string.h>

/* Bounds the work on a hostile trace; real stacks are far shallower. */
#define GS_DEEPEST_STACK 512

/* Text that is not known is NULL. */
typedef struct {
    const char *file;
    int64_t line;
    const char *function; /* without parameters or template arguments */
    const char *module;   /* the file's name alone */
    int64_t offset;       /* in the module */
} gs_place;

/* The owners of all of a trace's frames, each judged by itself. */
typedef struct {
    const gs_trace *trace;
    gs_owner *owner_of; /* for each symbol, then for each frame that has none */
    bool *has_symbols;  /* a module with a symbol table names all of the user's functions */
} gs_stacks;

/* A frame, or one of the functions inlined in it. */
typedef struct {
    const gs_frame *frame;
    const gs_symbol *symbol;
    gs_owner owner;
    const char *python_class; /* of the autograd function whose backward step it runs, or NULL */
} gs_stack_level;

typedef struct {
    const gs_stacks *all;
    gs_stack_level at[GS_DEEPEST_STACK]; /* innermost first */
    size_t depth;
} gs_stack;

gs_stacks gs_stacks_find(const gs_trace *trace, const gs_settings *settings);
void gs_stacks_free(gs_stacks *stacks);

/* Reads the stack that ends in `frame`, which may be GS_NONE. `api` is the function that it called
 * and `kernel` what that launched, or NULL: the code that nvcc makes for those is not the user's.
 */
void gs_stack_read(gs_stack *stack, const gs_stacks *all, uint32_t frame, const gs_api *api,
                   const char *kernel);
/* The first level from `from` outwards with such an owner, Python's or native; or the depth. */
size_t gs_stack_next(const gs_stack *stack, size_t from, gs_owner_kind kind, bool python);
/* The level of the user's own line, or the depth. */
size_t gs_stack_users_level(const gs_stack *stack);
/* All unknown for the depth. Its text lives in `arena`. */
gs_place gs_stack_place_at(const gs_stack *stack, size_t index, gs_arena *arena);

/* The PyTorch operator that a level is, as its profiler would name it; else empty. */
gs_name gs_stack_level_operator(const gs_stack_level *level);
/* The step of PyTorch's backward pass that a level runs, such as AddmmBackward0; else empty. */
gs_name gs_stack_level_backward_step(const gs_stack_level *level);
/* The innermost such step on a stack. */
gs_name gs_stack_backward_step(const gs_stack *stack);
/* A library's function as its users know it; else empty. */
gs_name gs_stack_level_public_name(const gs_stack_level *level);

static inline bool gs_stack_level_is_native(const gs_stack_level *level)
{
    return level->frame->kind == GS_FRAME_NATIVE;
}

/* Nsight Systems gives a frame with no symbol its address as a name. */
static inline bool gs_symbol_is_nameless(const gs_symbol *symbol)
{
    return !*symbol->file && (!*symbol->function || strncmp(symbol->function, "0x", 2) == 0);
}

/* The path, or "". */
static inline const char *gs_frame_module(const gs_trace *trace, const gs_frame *frame)
{
    return frame->module == GS_NONE ? "" : trace->modules.at[frame->module].path;
}

#endif
