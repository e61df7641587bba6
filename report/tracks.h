/* A trace as the page's timeline shows it: an overview of all of it, and the events of some spans.
 */
#ifndef GS_REPORT_TRACKS_H
#define GS_REPORT_TRACKS_H

#include "report/events.h"

#define GS_OVERVIEW_BUCKETS 2048

typedef struct {
    gs_span span;
    int kind;
    uint32_t source; /* the index of its call, operation or range; an idle piece's call */
} gs_event;

typedef enum {
    GS_TRACK_RANGES,
    GS_TRACK_CALLS,
    GS_TRACK_DEVICE,
    GS_TRACK_STREAM,
} gs_track_role;

typedef struct {
    gs_track_role role;
    uint32_t owner; /* a thread, a device or a stream; GS_NONE for all quiet ones together */
    size_t count;   /* of its events, while tracks are chosen */
    GS_LIST(gs_event) events; /* those in the spans and their partners, by start */
    /* For each kind that occurs, the time that it covers in each bucket. */
    int64_t *overview[GS_EVENT_KIND_COUNT];
} gs_track;

typedef struct {
    GS_LIST(gs_track) list; /* in the order shown: threads, then each device and its streams */
    size_t events;          /* kept, on all tracks */
    int64_t bucket;         /* its length; the first starts with the window */
} gs_tracks;

void gs_tracks_build(gs_tracks *tracks, const gs_model *model, const gs_spans *detail);
void gs_tracks_free(gs_tracks *tracks);

#endif
