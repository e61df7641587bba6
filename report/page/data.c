#include "report/page/data.h"

#include "report/events.h"
#include "report/json/json.h"
#include "report/wording.h"

#include <ctype.h>
#include <string.h>

#define MAX_TEXT_SIZE 1500
#define ESCAPE_SIZE 6
#define MAX_MESSAGES 50
#define MAX_ROWS 2048

const char *gs_page_cut(gs_page_input *page, const char *text, size_t room, size_t *used)
{
    size_t length = 0;
    for (*used = 0; text[length] && (*used < room || (text[length] & 0xC0) == 0x80); length++)
        *used += text[length] == '<' || iscntrl((unsigned char)text[length]) ? ESCAPE_SIZE : 1;
    return gs_arena_print(&page->arena, "%.*s%s", (int)length, text, text[length] ? "..." : "");
}

void gs_page_text(gs_page_input *page, const char *key, const char *text)
{
    size_t used;
    gs_json_text(&page->json, key, text ? gs_page_cut(page, text, MAX_TEXT_SIZE, &used) : NULL);
}

void gs_page_numbers(gs_page_input *page, const int64_t *numbers, size_t count)
{
    for (size_t i = 0; i < count; i++)
        gs_json_integer(&page->json, NULL, numbers[i]);
}

void gs_page_kinds(gs_page_input *page)
{
    gs_json_begin_list(&page->json, "kinds");
    for (int kind = 0; kind < GS_EVENT_KIND_COUNT; kind++)
        gs_json_text(&page->json, NULL, gs_event_kind_name(kind));
    gs_json_end_list(&page->json);
}

void gs_page_span(gs_page_input *page, const char *key, gs_span span)
{
    gs_json_begin_list(&page->json, key);
    gs_json_integer(&page->json, NULL, span.start);
    gs_json_integer(&page->json, NULL, span.end);
    gs_json_end_list(&page->json);
}

static void put_parts(gs_page_input *page, const char *key, const gs_verdict *verdict)
{
    gs_json_begin_list(&page->json, key);
    GS_EACH(part, verdict->parts) {
        gs_json_begin(&page->json, NULL);
        gs_page_text(page, "label", part->label);
        gs_page_text(page, "cause", part->cause);
        gs_json_integer(&page->json, "time", part->ns);
        gs_json_end(&page->json);
    }
    gs_json_end_list(&page->json);
}

/* The program's name and its GPU's. */
static const char *subject(gs_page_input *page, const gs_analysis *analysis)
{
    const char *program = analysis->processes.count > 0 ? analysis->processes.at->program : NULL;
    const char *device = analysis->devices.count > 0 ? analysis->devices.at->name : NULL;
    if (program && strrchr(program, '/'))
        program = strrchr(program, '/') + 1;
    return gs_wording_join(&page->arena, program && program[0] ? program : NULL, " on ",
                           device && device[0] ? device : NULL);
}

static void put_verdict(gs_page_input *page, const char *key, const gs_analysis *analysis)
{
    gs_json_begin(&page->json, key);
    gs_json_text(&page->json, "kind", gs_verdict_name(analysis->verdict.kind));
    gs_page_text(page, "text", gs_wording_verdict(&page->arena, analysis));
    gs_page_text(page, "coverage", gs_wording_coverage(&page->arena, analysis));
    gs_json_text(&page->json, "scope", gs_wording_scope(analysis));
    gs_json_text(&page->json, "ncu", analysis->verdict.ncu);
    put_parts(page, "parts", &analysis->verdict);
    gs_json_end(&page->json);
}

static void put_messages(gs_page_input *page)
{
    const gs_analysis *analysis = page->analysis;
    gs_json_begin_list(&page->json, "notes");
    for (size_t i = 0; i < analysis->notes.count && i < MAX_MESSAGES; i++)
        gs_page_text(page, NULL, analysis->notes.at[i].text.text);
    gs_json_end_list(&page->json);
    gs_json_begin_list(&page->json, "failedCalls");
    for (size_t i = 0; i < analysis->failed_calls.count && i < MAX_MESSAGES; i++)
        gs_page_text(page, NULL,
                     gs_wording_failed_call(&page->arena, &analysis->failed_calls.at[i]));
    gs_json_end_list(&page->json);
}

/* As in the verdict, start-up is left out. */
static void put_use(gs_page_input *page, int64_t busy, const int64_t *idle_by_cause)
{
    gs_json_integer(&page->json, "idle", gs_wording_idle(idle_by_cause));
    gs_json_begin(&page->json, "use");
    gs_json_integer(&page->json, "busy", busy);
    for (gs_idle_cause cause = 0; cause < GS_IDLE_CAUSE_COUNT; cause++)
        if (idle_by_cause[cause] > 0 && cause != GS_IDLE_STARTUP)
            gs_json_integer(&page->json, gs_idle_cause_name(cause), idle_by_cause[cause]);
    gs_json_end(&page->json);
}

static void put_devices(gs_page_input *page)
{
    gs_json_begin_list(&page->json, "devices");
    for (size_t i = 0; i < page->analysis->devices.count && i < MAX_ROWS; i++) {
        const gs_device_summary *device = &page->analysis->devices.at[i];
        gs_json_begin(&page->json, NULL);
        gs_page_text(page, "name", device->name);
        gs_page_text(page, "uuid", device->uuid);
        put_use(page, device->account.busy, device->account.by_cause);
        gs_json_end(&page->json);
    }
    gs_json_end_list(&page->json);
}

static void put_processes(gs_page_input *page)
{
    gs_json_integer(&page->json, "processCount", (int64_t)page->analysis->processes.count);
    gs_json_begin_list(&page->json, "processes");
    for (size_t i = 0; i < page->analysis->processes.count && i < MAX_ROWS; i++) {
        const gs_process_summary *process = &page->analysis->processes.at[i];
        gs_json_begin(&page->json, NULL);
        gs_json_integer(&page->json, "rank", process->rank);
        gs_json_integer(&page->json, "pid", process->pid);
        gs_page_text(page, "host", process->host);
        gs_json_text(&page->json, "verdict", gs_verdict_name(process->verdict));
        gs_json_integer(&page->json, "iteration", process->iteration);
        gs_json_integer(&page->json, "waiting", process->waiting);
        gs_json_bool(&page->json, "straggler", (int64_t)i == page->analysis->straggler);
        put_use(page, process->busy, process->idle_by_cause);
        gs_json_end(&page->json);
    }
    gs_json_end_list(&page->json);
}

void gs_page_report(gs_page_input *page)
{
    gs_json_begin_document(&page->json, "report");
    gs_page_text(page, "subject", subject(page, page->analysis));
    put_verdict(page, "verdict", page->analysis);
    put_messages(page);
    gs_page_findings(page);
    gs_page_phases(page);
    gs_page_loops(page);
    gs_page_kernels(page);
    put_devices(page);
    put_processes(page);
    gs_page_top(page);
    gs_page_timeline(page);
    gs_json_end(&page->json);
}

static void put_changes(gs_page_input *page, const gs_diff *diff)
{
    gs_json_begin_list(&page->json, "changes");
    GS_EACH(change, diff->changes) {
        const gs_finding *finding = gs_change_finding(change);
        gs_json_begin(&page->json, NULL);
        gs_json_text(&page->json, "fate", gs_fate_name(change->fate));
        gs_page_text(page, "rule", finding->rule);
        gs_page_text(page, "title", gs_wording_title(finding));
        gs_page_text(page, "site", gs_wording_site(&page->arena, finding));
        gs_page_text(page, "worth", gs_change_worth(&page->arena, diff, change));
        gs_page_text(page, "fix", change->after ? change->after->fix.text : NULL);
        gs_json_end(&page->json);
    }
    gs_json_end_list(&page->json);
}

static void put_pace(gs_page_input *page, const char *key, const gs_pace *pace)
{
    gs_json_begin(&page->json, key);
    gs_json_integer(&page->json, "time", pace->untraced);
    gs_json_integer(&page->json, "noise", pace->noise);
    gs_json_end(&page->json);
}

void gs_page_diff(gs_page_input *page, const gs_diff *diff)
{
    gs_json *json = &page->json;
    gs_diff_words words = gs_diff_word(&page->arena, diff);
    gs_json_begin_document(json, "diff");
    gs_page_text(page, "subject", subject(page, diff->after));
    gs_json_text(json, "outcome", gs_outcome_name(diff->outcome));
    gs_page_text(page, "headline", words.headline);
    gs_page_text(page, "basis", words.basis);
    gs_page_text(page, "predicted", words.predicted);
    gs_page_text(page, "measured", words.measured);
    gs_page_text(page, "agreement", words.agreement);
    put_pace(page, "paceBefore", &diff->pace_before);
    put_pace(page, "paceAfter", &diff->pace_after);
    put_verdict(page, "before", diff->before);
    put_verdict(page, "after", diff->after);
    gs_json_begin_list(json, "figures");
    GS_EACH(figure, words.figures) {
        gs_json_begin_list(json, NULL);
        gs_json_text(json, NULL, figure->name);
        gs_json_text(json, NULL, figure->before);
        gs_json_text(json, NULL, figure->after);
        gs_json_end_list(json);
    }
    gs_json_end_list(json);
    put_changes(page, diff);
    gs_json_end(json);
}
