/* A configuration's text, to which lines are added with its comments and layout kept. */
#ifndef GS_CONFIG_DRAFT_H
#define GS_CONFIG_DRAFT_H

#include "config/document.h"

typedef struct {
    char *bytes;
    size_t size;
    gs_document document; /* of the bytes as they are now */
} gs_draft;

/* A file that does not exist is empty. Release it with gs_draft_free, even after a failure. */
int gs_draft_open(gs_draft *draft, const char *path, gs_error *error);
bool gs_draft_has(gs_draft *draft, const char *section, const char *key);
/* Puts whole lines, indented to fit, at the start of a section; one that is absent is added at the
 * end. Fails where the file's layout or encoding does not allow that. */
int gs_draft_add(gs_draft *draft, const char *section, const char *lines, gs_error *error);
void gs_draft_free(gs_draft *draft);

#endif
