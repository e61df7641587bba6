/* Text for a terminal: wrapped to 100 columns, with users' text made harmless. */
#ifndef GS_REPORT_TEXT_SCREEN_H
#define GS_REPORT_TEXT_SCREEN_H

#include "util/arena.h"
#include "util/memory.h"

#include <stdbool.h>
#include <stdio.h>

#define GS_SCREEN_WIDTH 100
/* Of what stands under a heading. */
#define GS_SCREEN_INDENT 3

typedef enum {
    GS_INK_PLAIN,
    GS_INK_STRONG,
    GS_INK_FAINT,
    GS_INK_GAIN,
    GS_INK_WARNING,
} gs_ink;

typedef struct {
    FILE *stream;
    bool colour;
    size_t column;
    gs_arena arena; /* for text that is needed until the screen is closed */
} gs_screen;

gs_screen gs_screen_open(FILE *stream);
void gs_screen_close(gs_screen *screen);

/* Words from the current column on; further lines start at `indent`. */
void gs_screen_flow(gs_screen *screen, gs_ink ink, size_t indent, const char *text);
/* Moves right to `column`, on the next line if it is already past. */
void gs_screen_move(gs_screen *screen, size_t column);
void gs_screen_newline(gs_screen *screen);

/* Each of these writes whole lines, and nothing for NULL or empty text. */
void gs_screen_paragraph(gs_screen *screen, gs_ink ink, size_t indent, const char *text);
/* After an empty line. */
void gs_screen_heading(gs_screen *screen, const char *text);
/* An indented label, and its text from `column` on. */
void gs_screen_field(gs_screen *screen, const char *label, size_t column, const char *text);
/* A printable shell command, broken so that it can still be pasted. */
void gs_screen_command(gs_screen *screen, const char *command);

/* The columns that printable text takes. */
size_t gs_screen_width(const char *text);

/* Headings, then rows of as many cells. */
typedef struct {
    const char *alignment; /* `l` or `r` for each column */
    GS_LIST(const char *) cells;
} gs_text_table;

void gs_screen_cells(gs_screen *screen, gs_text_table *table, const char *const *texts);
/* A row, or part of one. */
#define GS_SCREEN_CELLS(screen, table, ...)                                                        \
    gs_screen_cells(screen, table, (const char *const[]){__VA_ARGS__, NULL})
/* Prints and frees the table. Blank columns are left out, and the widest cut until it fits. */
void gs_screen_table(gs_screen *screen, gs_text_table *table);

#endif
