#include "check/gates.h"

#include <string.h>

static const struct {
    const char *word, *element;
} outcomes[] = {
    [GS_GATE_PASSED] = {"ok", NULL},
    [GS_GATE_BROKEN] = {"BROKEN", "failure"},
    [GS_GATE_UNMEASURED] = {"UNKNOWN", "error"},
};

void gs_gates_write_text(const gs_gates *gates, FILE *stream)
{
    for (size_t i = 0; i < gates->list.count; i++) {
        const gs_gate *gate = &gates->list.at[i];
        fprintf(stream, "%-8s %-25s %s\n", outcomes[gate->outcome].word, gate->name, gate->text);
    }
    size_t unmeasured = gs_gates_count(gates, GS_GATE_UNMEASURED);
    fprintf(stream, "\nBudgets: %zu met, %zu broken", gs_gates_count(gates, GS_GATE_PASSED),
            gs_gates_count(gates, GS_GATE_BROKEN));
    if (unmeasured > 0)
        fprintf(stream, ", %zu could not be measured", unmeasured);
    fputs(".\n", stream);
}

/* Printable text has no control characters, but XML forbids U+FFFE and U+FFFF too. */
static void write_escaped(FILE *stream, const char *text)
{
    for (; *text; text++) {
        if (strncmp(text, "\xef\xbf\xbe", 3) == 0 || strncmp(text, "\xef\xbf\xbf", 3) == 0) {
            fputc('?', stream);
            text += 2;
        } else if (strchr("<>&\"", *text)) {
            fprintf(stream, "&#%d;", *text);
        } else {
            fputc(*text, stream);
        }
    }
}

static void write_case(FILE *stream, const gs_gate *gate)
{
    const char *element = outcomes[gate->outcome].element;
    fputs("    <testcase classname=\"gapscope.budgets\" name=\"", stream);
    write_escaped(stream, gate->name);
    fputs("\">", stream);
    if (element) {
        fprintf(stream, "<%s message=\"", element);
        write_escaped(stream, gate->text);
        fputs("\"/>", stream);
    }
    fputs("<system-out>", stream);
    write_escaped(stream, gate->text);
    fputs("</system-out></testcase>\n", stream);
}

void gs_gates_write_junit(const gs_gates *gates, FILE *stream)
{
    fprintf(stream,
            "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n"
            "  <testsuite name=\"gapscope check\" tests=\"%zu\" failures=\"%zu\" errors=\"%zu\">\n",
            gates->list.count, gs_gates_count(gates, GS_GATE_BROKEN),
            gs_gates_count(gates, GS_GATE_UNMEASURED));
    for (size_t i = 0; i < gates->list.count; i++)
        write_case(stream, &gates->list.at[i]);
    fputs("  </testsuite>\n</testsuites>\n", stream);
}
