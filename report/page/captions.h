/* What the timeline says of each event. Texts and places are written once, and events hold their
 * numbers. */
#ifndef GS_REPORT_PAGE_CAPTIONS_H
#define GS_REPORT_PAGE_CAPTIONS_H

#include "report/page/data.h"
#include "report/tracks.h"

/* The members of an event after its times and kind. Each is 0 for none. */
typedef struct {
    int64_t label, about; /* texts; a launch's `about` names its work */
    int64_t amount;       /* the time that a call waited, or the bytes that an operation moved */
    int64_t link;         /* shared by a call and its operations */
    int64_t origin;       /* the code that made the call, or captured the graph's node */
} gs_caption;

typedef struct {
    gs_page_input *page;
    gs_map text_numbers, shape_numbers, link_numbers, origin_numbers, frame_numbers;
    gs_map known_stacks; /* from a stack and its site to their origin */
    GS_LIST(const char *) texts;
    size_t text_size;
    gs_values origins, frames; /* as types.d.ts describes them */
} gs_captions;

gs_captions gs_captions_open(gs_page_input *page);
/* `source` is that of a gs_event. */
gs_caption gs_captions_add(gs_captions *captions, gs_track_role role, uint32_t source);
/* Writes the lists that the numbers refer to. */
void gs_captions_close(gs_captions *captions);

#endif
