/* No copy of a stack is made in an instant, and frames that have ended stay in memory as they were.
 * So one walk may join the inner frames of one call to the outer frames of the next. The stack that
 * it found is therefore checked several times, and loses the frames that fail: each time, the
 * thread's top frame must lead to them, and then they must still read the same. A false joint needs
 * the thread to be in the one call for the first step and in the other for the second, every time.
 */
#include "cupti/python_peek.h"

#include "cupti/python_code.h"
#include "cupti/python_copy.h"
#include "cupti/readable.h"

#define DEPTH 256
#define CHECKS 10
#define WALKS 3
#define LONGEST_PAUSE 1024
/* The most frames that a peek follows, which bounds its time whatever memory holds. */
#define STEPS 2048
/* Copying this many more bytes costs less than copying one more part. */
#define NEAR 1024

typedef struct {
    const char *address, *previous;
    gs_python_position position;
} frame_copy;

typedef struct {
    const char *state;
    pthread_t thread;
    size_t frame_size, steps;

    /* Innermost first. Those before `first` have failed. */
    frame_copy frames[DEPTH];
    gs_python_proof proofs[DEPTH];
    uint64_t stamps[DEPTH];
    size_t first, count;

    /* The latest copy of memory, and in a walk the addresses that it is of. */
    char memory[DEPTH * (NEAR + GS_PYTHON_HEAD)];
    uintptr_t from, to;
} reading;

static size_t end_of(int one, int other)
{
    return (size_t)(one > other ? one : other) + sizeof(void *);
}

/* A state that was freed may have gone to another thread. */
static const char *top_frame(const reading *stack)
{
    const gs_python_layout *at = &gs_python.at;
    char state[GS_PYTHON_HEAD];
    if (!gs_python_copy(state, stack->state, end_of(at->thread.top, at->thread.id)) ||
        !pthread_equal((pthread_t)gs_python_word(state, at->thread.id), stack->thread))
        return NULL;
    const char *top = gs_python_pointer(state, at->thread.top);
    if (top && at->thread.via_cframe != GS_PYTHON_ABSENT &&
        !gs_python_copy(&top, top + at->thread.via_cframe, sizeof top))
        return NULL;
    return top;
}

static frame_copy parse(const char *address, const char *bytes)
{
    return (frame_copy){
        address,
        gs_python_pointer(bytes, gs_python.at.frame.previous),
        {gs_python_code_of(bytes), gs_python_instruction_of(bytes), gs_python_copy_of(bytes)}};
}

static bool step(reading *stack, const char *address, frame_copy *frame)
{
    char bytes[GS_PYTHON_HEAD];
    uintptr_t start = (uintptr_t)address;
    if (++stack->steps > STEPS)
        return false;
    if (start >= stack->from && start < stack->to && stack->to - start >= stack->frame_size) {
        *frame = parse(address, stack->memory + (start - stack->from));
        return true;
    }
    if (!gs_python_copy(bytes, address, stack->frame_size))
        return false;
    *frame = parse(address, bytes);
    /* From 3.11 a frame's callers mostly lie just below it. */
    uintptr_t page = start - start % GS_LEAST_PAGE, caller = (uintptr_t)frame->previous;
    if (frame->position.code && caller >= page && caller < start) {
        bool is_read = gs_python_copy(stack->memory, (const void *)page, start - page);
        stack->from = page;
        stack->to = is_read ? start : page;
    }
    return true;
}

static bool walk(reading *stack, size_t capacity)
{
    stack->first = stack->count = stack->from = stack->to = 0;
    frame_copy frame = {.previous = top_frame(stack)};
    while (frame.previous && stack->count < capacity) {
        if (!step(stack, frame.previous, &frame))
            return false;
        if (frame.position.code)
            stack->frames[stack->count++] = frame;
    }
    return true;
}

/* A generator or a coroutine forgets its caller whenever it yields, and then looks like a whole
 * stack. It may do so too often for the checks to notice. */
static bool is_suspended(const frame_copy *frame, const char *head)
{
    const int generator = 0x20, coroutine = 0x80, async_generator = 0x200;
    return !frame->previous &&
           gs_python_int(head, gs_python.at.code.flags) & (generator | coroutine | async_generator);
}

/* Outermost first, because a copy ends at the first part that is gone. Returns how many it got. */
static size_t copy_code_objects(reading *stack)
{
    struct iovec parts[DEPTH];
    size_t size = gs_python_code_size(), count = stack->count - stack->first;
    for (size_t i = 0; i < count; i++)
        parts[i] = (struct iovec){(void *)stack->frames[stack->count - 1 - i].position.code, size};
    return count ? gs_python_copy_parts(stack->memory, parts, count) / size : 0;
}

/* Fills in the results of the frames, at their indexes. */
static void resolve(reading *stack, gs_python_frame *frames, gs_python_names *names)
{
    size_t size = gs_python_code_size(), count = stack->count, read = copy_code_objects(stack);
    stack->first = count;
    if (read && is_suspended(&stack->frames[count - 1], stack->memory))
        return;
    for (size_t i = 0; i < read; i++) {
        size_t at = count - 1 - i;
        const gs_python_place *place = gs_python_place_of(
            &stack->frames[at].position, stack->memory + i * size, &stack->proofs[at]);
        if (!place)
            return;
        stack->stamps[at] =
            gs_python_stamp_of(&stack->frames[at].position, stack->memory + i * size);
        frames[at] = (gs_python_frame){place->key, NULL, place->line};
        memcpy(names[at].file, place->names.file, strlen(place->names.file) + 1);
        memcpy(names[at].function, place->names.function, strlen(place->names.function) + 1);
        memcpy(names[at].scope, place->names.scope, strlen(place->names.scope) + 1);
        stack->first = at;
    }
}

/* Drops the frames that the thread has returned from. False if its top led to none of them. */
static bool reach_from_top(reading *stack)
{
    stack->from = stack->to = 0;
    frame_copy frame = {.previous = top_frame(stack)};
    for (size_t depth = 0; frame.previous && depth < DEPTH; depth++) {
        for (size_t i = stack->first; i < stack->count; i++)
            if (stack->frames[i].address == frame.previous) {
                stack->first = i;
                return true;
            }
        if (!step(stack, frame.previous, &frame))
            break;
    }
    return false;
}

/* Before 3.11 a frame is an object. Its code keeps it for the next call, unchanged but for the
 * count of references that it begins with. */
static bool has_ended(const char *bytes)
{
    return gs_python.minor < 11 && !gs_python_word(bytes, 0);
}

/* A walk passes over the interpreter's own frames. One that was ending just then looks the same. */
static bool only_hidden_between(reading *stack, const char *from, const char *caller)
{
    stack->from = stack->to = 0;
    for (frame_copy frame = {.previous = from}; frame.previous != caller;)
        if (!step(stack, frame.previous, &frame) || frame.position.code)
            return false;
    return true;
}

/* Drops the frames that have changed, and those that were called from a frame that has moved on. */
static void compare(reading *stack)
{
    struct iovec parts[DEPTH];
    size_t offsets[DEPTH], count = 0, size = 0;
    uintptr_t start = 0, end = 0;
    for (size_t i = stack->count; i-- > stack->first;) {
        uintptr_t address = (uintptr_t)stack->frames[i].address;
        if (!count || address < end || address - end > NEAR) {
            start = end = address;
            count++;
        }
        offsets[i] = size + (address - end);
        size = offsets[i] + stack->frame_size;
        end = address + stack->frame_size;
        parts[count - 1] = (struct iovec){(void *)start, end - start};
    }
    size = gs_python_copy_parts(stack->memory, parts, count);

    size_t kept = stack->count;
    while (kept > stack->first && offsets[kept - 1] + stack->frame_size <= size) {
        const frame_copy *was = &stack->frames[kept - 1];
        const char *bytes = stack->memory + offsets[kept - 1];
        frame_copy is = parse(was->address, bytes);
        if (has_ended(bytes) || is.previous != was->previous ||
            is.position.code != was->position.code)
            break;
        if (kept < stack->count && !only_hidden_between(stack, was->previous, was[1].address))
            break;
        kept--;
        if (is.position.instruction != was->position.instruction)
            break;
    }
    stack->first = kept;
}

/* Drops the frames whose code is not the object that was resolved, or was not whole then. */
static void confirm(reading *stack)
{
    size_t size = gs_python_code_size(), read = copy_code_objects(stack);
    stack->first = stack->count;
    for (size_t i = 0; i < read; i++) {
        size_t at = stack->count - 1 - i;
        const gs_python_position *position = &stack->frames[at].position;
        if (gs_python_stamp_of(position, stack->memory + i * size) != stack->stamps[at] ||
            (stack->proofs[at] && !gs_python_place_confirm(position, stack->proofs[at])))
            return;
        stack->first = at;
    }
}

/* A short loop can fall into step with the checks, and then pass them all as it did the first. */
static void break_step(void)
{
    static uint64_t chance;
    chance = gs_hash_mix(chance, 1);
    for (volatile unsigned turns = chance % LONGEST_PAUSE; turns; turns--)
        continue;
}

static bool check(reading *stack)
{
    for (int passed = 0, missed = 0; passed < CHECKS && stack->first < stack->count;) {
        if (reach_from_top(stack)) {
            break_step();
            compare(stack);
            passed++;
        } else if (++missed > CHECKS) {
            return false;
        }
    }
    confirm(stack);
    return stack->first < stack->count;
}

/* Moves the results of the frames that remain, and are at a line, to the front. */
static size_t gather(const reading *stack, gs_python_frame *frames, gs_python_names *names)
{
    size_t count = 0;
    for (size_t i = stack->first; i < stack->count; i++) {
        if (frames[i].line < 0)
            continue;
        if (count != i) {
            frames[count] = frames[i];
            names[count] = names[i];
        }
        count++;
    }
    return count;
}

size_t gs_python_peek(const void *state, pthread_t thread, gs_python_frame *frames,
                      gs_python_names *names, size_t capacity)
{
    static reading stack;
    const gs_python_layout *at = &gs_python.at;
    if (!state || !gs_python.minor)
        return 0;
    stack.state = state;
    stack.thread = thread;
    stack.steps = 0;
    stack.frame_size = end_of(at->frame.instruction, at->frame.owner);
    for (int walks = 0; walks < WALKS && gs_python.is_running(); walks++) {
        gs_python_copy_begin();
        if (!walk(&stack, capacity < DEPTH ? capacity : DEPTH))
            continue;
        if (!stack.count)
            break;
        resolve(&stack, frames, names);
        if (check(&stack))
            return gs_python.is_running() ? gather(&stack, frames, names) : 0;
    }
    return 0;
}
