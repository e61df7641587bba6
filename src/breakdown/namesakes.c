/* Two lines of one name and file are in one function if one place called them both. Functions are
 * the sets that this joins. */
#include "breakdown/namesakes.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    uint32_t leader; /* itself, or a member of its set with a line that is no later */
    uint32_t line;
} member;

typedef struct {
    GS_LIST(member) members;
    gs_map by_line, by_caller;
} line_sets;

static uint32_t leader_of(line_sets *sets, uint32_t index)
{
    member *members = sets->members.at;
    while (members[index].leader != index)
        index = members[index].leader = members[members[index].leader].leader;
    return index;
}

static uint32_t add_frame(line_sets *sets, const gs_frame *frame, const gs_symbol *symbol)
{
    uint64_t function = gs_hash_text(gs_hash_text(0, symbol->file), symbol->function);
    uint32_t index = gs_map_number(&sets->by_line, gs_hash_mix(function, symbol->line));
    if (index == sets->members.count)
        GS_PUSH(sets->members, (member){index, symbol->line});
    uint64_t call = gs_hash_mix(function, frame->parent);
    uint32_t sibling = gs_map_get(&sets->by_caller, call);
    gs_map_set(&sets->by_caller, call, index);
    if (sibling != GS_NONE) {
        member *own = &sets->members.at[leader_of(sets, index)];
        member *other = &sets->members.at[leader_of(sets, sibling)];
        own->leader = other->leader = own->line < other->line ? own->leader : other->leader;
    }
    return index;
}

uint32_t *gs_namesakes_find(const gs_trace *trace)
{
    const char *producer = gs_trace_meta(trace, "producer");
    bool first_lines = producer && strcmp(producer, "kineto") == 0;
    bool has_classes = false;
    GS_EACH(symbol, trace->symbols)
        has_classes |= symbol->scope != NULL;

    uint32_t *lines = gs_alloc(trace->frames.count, sizeof *lines);
    uint32_t *members = gs_alloc_indexes(trace->frames.count);
    line_sets sets = {0};
    for (size_t i = 0; i < trace->frames.count; i++) {
        const gs_frame *frame = &trace->frames.at[i];
        if (frame->kind != GS_FRAME_PYTHON || !frame->symbol_count)
            continue;
        if (first_lines)
            lines[i] = trace->symbols.at[frame->first_symbol].line;
        else if (!has_classes)
            members[i] = add_frame(&sets, frame, &trace->symbols.at[frame->first_symbol]);
    }
    for (size_t i = 0; sets.members.count && i < trace->frames.count; i++)
        if (members[i] != GS_NONE)
            lines[i] = sets.members.at[leader_of(&sets, members[i])].line;
    free(members);
    free(sets.members.at);
    gs_map_free(&sets.by_line);
    gs_map_free(&sets.by_caller);
    return lines;
}
