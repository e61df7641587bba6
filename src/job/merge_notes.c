/* What the reader must know: each kind of note once, with the processes that it is about. */
#include "findings/finding.h"
#include "job/merge.h"
#include "util/text.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Below this share of the busy time, collectives are not worth a note. */
#define NOTABLE_COLLECTIVES 0.05

typedef struct {
    const gs_note *note;
    const gs_member *member;
    size_t members;
    bool differs; /* in its figures, from one member to the next */
} note_kind;

/* Notes that differ only in their figures are of one kind. */
static uint64_t kind_key(const char *text)
{
    uint64_t key = 0;
    for (; *text; text++)
        if (!isdigit((unsigned char)*text) && *text != '.' && *text != ',')
            key = gs_hash_mix(key, (uint64_t)*text);
    return key;
}

/* What a report said of its own scope no longer holds once it is merged with others. */
static bool tells_scope(const char *text)
{
    return gs_text_starts_with(text, "The verdict, loops and gains are") ||
           gs_text_starts_with(text, "The requests are those of") ||
           gs_text_starts_with(text, "These are two runs") ||
           gs_text_starts_with(text, "These traces are of") ||
           gs_text_starts_with(text, "NCCL kernels run for");
}

/* Behind a straggler, no figure comes from another rank's replay. */
static bool is_wanted(const gs_merge *merge, const gs_member *member, const gs_note *note)
{
    const gs_phrase *phrase = &note->text;
    if (merge->straggler && member != merge->quoted && phrase->key &&
        strcmp(phrase->key, "note.replay-error") == 0)
        return false;
    return phrase->text && (merge->members.count == 1 || !tells_scope(phrase->text));
}

static void add_text(gs_merge *merge, const char *text)
{
    GS_PUSH(merge->result.notes, (gs_note){.text.text = text});
}

static void add_kind(gs_merge *merge, const note_kind *kind)
{
    gs_arena *arena = &merge->own.arena;
    const char *text = kind->note->text.text;
    if ((kind->members == merge->members.count && !kind->differs) ||
        kind->member->analysis.processes.count > 1) {
        GS_PUSH(merge->result.notes, *kind->note);
        return;
    }
    const char *who = gs_process_label(arena, kind->member->analysis.processes.at);
    add_text(merge, kind->members == 1
                        ? gs_arena_print(arena, "In %s: %s", who, text)
                        : gs_arena_print(arena, "In %s, and likewise in %zu more: %s", who,
                                         kind->members - 1, text));
}

static void add_members_notes(gs_merge *merge)
{
    GS_LIST(note_kind) kinds = {0};
    gs_map numbers = {0};
    GS_EACH(member, merge->members) {
        gs_map taken = {0};
        GS_EACH(note, (*member)->analysis.notes) {
            if (!is_wanted(merge, *member, note))
                continue;
            uint32_t number =
                gs_map_number(&numbers, gs_merge_fresh_key(&taken, kind_key(note->text.text)));
            if (number >= kinds.count)
                GS_PUSH(kinds, (note_kind){note, *member, 0, false});
            kinds.at[number].members++;
            kinds.at[number].differs |=
                strcmp(kinds.at[number].note->text.text, note->text.text) != 0;
        }
        gs_map_free(&taken);
    }
    GS_EACH(kind, kinds)
        add_kind(merge, kind);
    gs_map_free(&numbers);
    free(kinds.at);
}

/* Those that are unusable, or else those that lack what was selected. A process that never used
 * CUDA is no loss. */
static void note_skipped(gs_merge *merge, const gs_member *members, size_t count, bool unusable)
{
    gs_facts facts = {0};
    int64_t skipped = 0;
    for (const gs_member *member = members; member < members + count; member++)
        if (member->state == GS_MEMBER_FAILED && !member->inactive &&
            gs_member_is_unusable(member) == unusable && skipped++ == 0)
            gs_facts_add(&facts, &merge->own.arena, "reason", "%s", member->error.message);
    if (skipped > 1)
        gs_facts_count(&facts, &merge->own.arena, "more", skipped - 1);
    if (skipped)
        add_text(merge, gs_merge_word(merge, unusable ? "job.skipped" : "job.left-out", facts));
}

static void count_pool(gs_facts *facts, gs_merge *merge)
{
    int64_t pooled = merge->result.loops.at->processes;
    int64_t others = (int64_t)merge->result.processes.count - pooled;
    gs_facts_count(facts, &merge->own.arena, "pooled", pooled);
    if (others > 0)
        gs_facts_count(facts, &merge->own.arena, "others", others);
}

static void note_scope(gs_merge *merge)
{
    gs_arena *arena = &merge->own.arena;
    const gs_process_summary *process = merge->quoted->analysis.processes.at;
    double collectives = fmin(gs_share(process->collective_time, process->busy), 1);
    gs_facts facts = {0};
    if (merge->members.count > 1) {
        gs_facts_add(&facts, arena, "processes", "%zu", merge->result.processes.count);
        gs_facts_add(&facts, arena, "who", "%s",
                     merge->quoted->analysis.processes.count > 1
                         ? merge->quoted->source->path
                         : gs_process_label(arena, process));
        if (merge->pool.count)
            count_pool(&facts, merge);
        add_text(merge,
                 gs_merge_word(merge, merge->pool.count ? "job.pooled" : "job.quoted", facts));
    } else if (merge->participants.count == 1 && collectives >= NOTABLE_COLLECTIVES) {
        gs_facts_percent(&facts, arena, "share", collectives);
        add_text(merge, gs_merge_word(merge, "job.collectives", facts));
    }
}

static bool runs_again(const gs_analysis *first, const gs_analysis *second)
{
    const gs_process_summary *a = first->processes.at, *b = second->processes.at;
    if (first->processes.count != 1 || second->processes.count != 1 || !first->wall_clock ||
        !second->wall_clock || a->rank != b->rank || !a->program || !b->program)
        return false;
    return strcmp(a->program, b->program) == 0 &&
           (double)first->origin + (double)first->window.end <
               (double)second->origin + (double)second->window.start;
}

static bool are_two_runs(const gs_members *members)
{
    if (members->count != 2)
        return false;
    const gs_analysis *a = &members->at[0]->analysis, *b = &members->at[1]->analysis;
    return runs_again(a, b) || runs_again(b, a);
}

static void note_runs(gs_merge *merge)
{
    if (are_two_runs(&merge->members)) {
        add_text(merge, "These are two runs of one program, one after the other, reported as one "
                        "job. To compare them, use: gapscope diff BEFORE AFTER.");
    } else if (merge->cohorts > 1) {
        gs_facts facts = {0};
        gs_facts_count(&facts, &merge->own.arena, "cohorts", (int64_t)merge->cohorts);
        add_text(merge, gs_merge_word(merge, "job.cohorts", facts));
    }
}

void gs_merge_notes(gs_merge *merge, const gs_member *members, size_t count)
{
    merge->result.notes = (__typeof__(merge->result.notes)){0};
    note_skipped(merge, members, count, true);
    note_skipped(merge, members, count, false);
    note_runs(merge);
    note_scope(merge);
    add_members_notes(merge);
}
