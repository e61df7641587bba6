#include "report/page/html.h"

#include "report/assets.h"
#include "report/page/data.h"
#include "report/text/text.h"
#include "util/text.h"

#include <stdlib.h>
#include <string.h>

/* The scripts are modules, in the order of their dependencies. Without their import statements they
 * are one module, so their top-level names must differ. */
static void put_script(FILE *stream, const char *text)
{
    while (*text) {
        bool import = gs_text_starts_with(text, "import ");
        size_t length = strcspn(text, import ? ";" : "\n");
        length += text[length] != '\0';
        if (!import)
            fwrite(text, 1, length, stream);
        text += length;
    }
}

/* Writes the template up to a slot, and returns what follows the slot. */
static const char *put_until(FILE *stream, const char *rest, const char *slot)
{
    const char *found = strstr(rest, slot);
    fwrite(rest, 1, (size_t)(found - rest), stream);
    return found + strlen(slot);
}

static void put_escaped(FILE *stream, const char *text)
{
    for (; *text; text++) {
        if (strchr("<>&", *text))
            fprintf(stream, "&#%d;", *text);
        else
            fputc(*text, stream);
    }
}

/* The text form stands in the page until the script replaces it, for viewers that run none. */
typedef struct {
    FILE *stream;
    char *text;
    size_t size;
} text_form;

static void open_text_form(text_form *form)
{
    form->stream = open_memstream(&form->text, &form->size);
    if (!form->stream)
        gs_out_of_memory();
}

/* Takes the text form, and leaves the page open for its data. */
static gs_page_input begin_page(FILE *stream, text_form *form, const char **rest)
{
    if (fclose(form->stream) != 0)
        gs_out_of_memory();
    *rest = put_until(stream, gs_asset_next(NULL, "report/page/page.html")->text, "@STYLE@");
    for (const gs_asset *style = NULL; (style = gs_asset_next(style, "report/page/*.css"));)
        fputs(style->text, stream);
    *rest = put_until(stream, *rest, "@TEXT@");
    put_escaped(stream, form->text);
    free(form->text);
    *rest = put_until(stream, *rest, "@DATA@");
    return (gs_page_input){.json = gs_json_open(stream, GS_JSON_IN_PAGE)};
}

static void end_page(FILE *stream, gs_page_input *page, const char *rest)
{
    gs_json_close(&page->json);
    gs_arena_free(&page->arena);
    rest = put_until(stream, rest, "@SCRIPT@");
    for (const gs_asset *script = NULL; (script = gs_asset_next(script, "report/page/*.js"));)
        put_script(stream, script->text);
    fputs(rest, stream);
}

void gs_html_report(FILE *stream, const gs_analysis *analysis, const gs_model *model, bool source)
{
    text_form form;
    const char *rest;
    open_text_form(&form);
    gs_text_report(form.stream, analysis, false);
    gs_page_input page = begin_page(stream, &form, &rest);
    page.analysis = analysis;
    page.model = model;
    page.source = source;
    gs_page_report(&page);
    end_page(stream, &page, rest);
}

void gs_html_diff(FILE *stream, const gs_diff *diff)
{
    text_form form;
    const char *rest;
    open_text_form(&form);
    gs_diff_text(form.stream, diff);
    gs_page_input page = begin_page(stream, &form, &rest);
    gs_page_diff(&page, diff);
    end_page(stream, &page, rest);
}
