#include "report/text/screen.h"

#include "util/text.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

/* From here on come the scripts whose characters take two columns. */
#define FIRST_WIDE_CODE 0x2E80
#define COLUMN_GAP 2

gs_screen gs_screen_open(FILE *stream)
{
    return (gs_screen){.stream = stream, .colour = gs_stream_wants_colour(stream)};
}

void gs_screen_close(gs_screen *screen)
{
    gs_arena_free(&screen->arena);
}

typedef struct {
    size_t bytes, columns;
} extent;

/* The longest start of `size` bytes of text that fits in `room` columns. */
static extent measure(const char *text, size_t size, size_t room)
{
    extent fit = {0};
    while (fit.bytes < size) {
        uint32_t code = 0;
        size_t length = gs_utf8_decode(text + fit.bytes, size - fit.bytes, &code);
        size_t columns = code >= FIRST_WIDE_CODE ? 2 : 1;
        if (fit.columns + columns > room)
            break;
        fit.bytes += length ? length : 1;
        fit.columns += columns;
    }
    return fit;
}

size_t gs_screen_width(const char *text)
{
    return measure(text, strlen(text), SIZE_MAX).columns;
}

static void put(gs_screen *screen, gs_ink ink, const char *text, extent size)
{
    static const char *const codes[] = {[GS_INK_STRONG] = "1",
                                        [GS_INK_FAINT] = "2",
                                        [GS_INK_GAIN] = "1;36",
                                        [GS_INK_WARNING] = "33"};
    bool coloured = screen->colour && ink != GS_INK_PLAIN;
    if (coloured)
        fprintf(screen->stream, "\033[%sm", codes[ink]);
    fwrite(text, 1, size.bytes, screen->stream);
    if (coloured)
        fputs("\033[0m", screen->stream);
    screen->column += size.columns;
}

void gs_screen_newline(gs_screen *screen)
{
    fputc('\n', screen->stream);
    screen->column = 0;
}

void gs_screen_move(gs_screen *screen, size_t column)
{
    if (screen->column > column)
        gs_screen_newline(screen);
    fprintf(screen->stream, "%*s", (int)(column - screen->column), "");
    screen->column = column;
}

/* At the first of some spaces, but not between a number and its unit of time. */
static bool can_break(const char *at)
{
    if (*at != ' ' || at[-1] == ' ')
        return false;
    const char *unit = at + 1 + (at[1] && strchr("num", at[1]));
    return !isdigit((unsigned char)at[-1]) || *unit != 's' || isalpha((unsigned char)unit[1]);
}

/* As many whole words as fit. A word too long for any line is cut; else the result may be empty. */
static extent next_line(const char *text, size_t size, size_t room, bool at_line_start)
{
    extent fit = measure(text, size, room);
    if (fit.bytes == size)
        return fit;
    size_t end = fit.bytes;
    while (end > 0 && !can_break(text + end))
        end--;
    return end == 0 && at_line_start ? fit : measure(text, end, room);
}

void gs_screen_flow(gs_screen *screen, gs_ink ink, size_t indent, const char *text)
{
    const char *rest = gs_text_printable(&screen->arena, text);
    const char *end = rest + strlen(rest);
    while (rest < end) {
        extent line = next_line(rest, (size_t)(end - rest), GS_SCREEN_WIDTH - screen->column,
                                screen->column <= indent);
        put(screen, ink, rest, line);
        rest += line.bytes;
        rest += strspn(rest, " ");
        if (rest < end) {
            gs_screen_newline(screen);
            gs_screen_move(screen, indent);
        }
    }
}

void gs_screen_paragraph(gs_screen *screen, gs_ink ink, size_t indent, const char *text)
{
    if (!text || !text[0])
        return;
    gs_screen_move(screen, indent);
    gs_screen_flow(screen, ink, indent, text);
    gs_screen_newline(screen);
}

void gs_screen_heading(gs_screen *screen, const char *text)
{
    gs_screen_newline(screen);
    gs_screen_paragraph(screen, GS_INK_STRONG, 0, text);
}

void gs_screen_field(gs_screen *screen, const char *label, size_t column, const char *text)
{
    if (!text || !text[0])
        return;
    gs_screen_move(screen, GS_SCREEN_INDENT);
    gs_screen_flow(screen, GS_INK_FAINT, GS_SCREEN_INDENT, label);
    gs_screen_paragraph(screen, GS_INK_PLAIN, column, text);
}

/* Where a backslash and a new line can go: the last space outside quotes that fits, else the last
 * such byte, else the first one beyond. */
static size_t command_break(const char *command, size_t room)
{
    size_t space = 0, anywhere = 0, at = 0;
    bool quoted = false, escapes = false;
    for (; command[at] && (at <= room || !anywhere); at++) {
        if (!quoted && (command[at] & 0xC0) != 0x80 && (at == 0 || command[at - 1] != '$'))
            anywhere = at;
        if (!quoted && command[at] == ' ')
            space = at;
        if (command[at] == '\\' && command[at + 1] && (!quoted || escapes)) {
            at++;
        } else if (command[at] == '\'') {
            escapes = at > 0 && command[at - 1] == '$';
            quoted = !quoted;
        }
    }
    if (!command[at])
        return at;
    return space ? space : anywhere;
}

void gs_screen_command(gs_screen *screen, const char *command)
{
    size_t indent = GS_SCREEN_INDENT;
    while (*command) {
        size_t length = command_break(command, GS_SCREEN_WIDTH - indent - strlen(" \\"));
        gs_screen_move(screen, indent);
        gs_text_put(screen->stream, gs_arena_print(&screen->arena, "%.*s", (int)length, command));
        command += length;
        bool between_words = *command == ' ';
        if (*command)
            fputs(between_words ? " \\" : "\\", screen->stream);
        gs_screen_newline(screen);
        command += between_words;
        indent = between_words ? 2 * GS_SCREEN_INDENT : 0;
    }
}

void gs_screen_cells(gs_screen *screen, gs_text_table *table, const char *const *texts)
{
    for (; *texts; texts++)
        GS_PUSH(table->cells, gs_text_printable(&screen->arena, *texts));
}

static bool is_blank(const gs_text_table *table, size_t column, size_t columns)
{
    for (size_t i = columns + column; i < table->cells.count; i += columns)
        if (table->cells.at[i][0] && strcmp(table->cells.at[i], "-") != 0)
            return false;
    return true;
}

/* A blank column has no width. */
static size_t *column_widths(const gs_text_table *table, size_t columns)
{
    size_t *widths = gs_alloc(columns, sizeof *widths);
    size_t total = GS_SCREEN_INDENT + COLUMN_GAP * (columns - 1);
    for (size_t i = 0; i < table->cells.count; i++) {
        const char *cell = table->cells.at[i];
        size_t width = measure(cell, strlen(cell), GS_SCREEN_WIDTH).columns;
        for (; widths[i % columns] < width; total++)
            widths[i % columns]++;
    }
    for (size_t i = 0; i < columns; i++) {
        if (is_blank(table, i, columns)) {
            total -= widths[i];
            widths[i] = 0;
        }
    }
    for (; total > GS_SCREEN_WIDTH; total--) {
        size_t widest = 0;
        for (size_t i = 1; i < columns; i++)
            widest = widths[i] > widths[widest] ? i : widest;
        widths[widest]--;
    }
    return widths;
}

static void put_cell(gs_screen *screen, gs_ink ink, const char *cell, size_t start, size_t width,
                     char alignment)
{
    static const extent dots = {3, 3};
    size_t size = strlen(cell);
    extent fit = measure(cell, size, width);
    bool cut = fit.bytes < size;
    if (size == 0 || width == 0)
        return;
    gs_screen_move(screen, alignment == 'r' && !cut ? start + width - fit.columns : start);
    put(screen, ink, cell, cut ? measure(cell, size, width - dots.columns) : fit);
    if (cut)
        put(screen, ink, "...", dots);
}

void gs_screen_table(gs_screen *screen, gs_text_table *table)
{
    size_t columns = strlen(table->alignment);
    size_t *widths = column_widths(table, columns);
    for (size_t row = 0; row + columns <= table->cells.count; row += columns) {
        size_t start = GS_SCREEN_INDENT;
        for (size_t i = 0; i < columns; i++) {
            put_cell(screen, row == 0 ? GS_INK_FAINT : GS_INK_PLAIN, table->cells.at[row + i],
                     start, widths[i], table->alignment[i]);
            start += widths[i] > 0 ? widths[i] + COLUMN_GAP : 0;
        }
        gs_screen_newline(screen);
    }
    free(widths);
    free(table->cells.at);
}
