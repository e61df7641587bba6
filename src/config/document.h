/* A YAML file as a tree, and the errors that name a place in it. Safe inside a traced program. */
#ifndef GS_CONFIG_DOCUMENT_H
#define GS_CONFIG_DOCUMENT_H

#include "util/error.h"

#include <stdbool.h>
#include <yaml.h>

#define GS_CONFIG_NAME "gapscope.yaml"
#define GS_CONFIG_MAX_BYTES ((size_t)1 << 20)
#define GS_CONFIG_MAX_DEPTH 16
#define GS_CONFIG_MAX_NODES 20000

typedef struct {
    const char *path; /* not owned; NULL where there is no file */
    yaml_document_t tree;
} gs_document;

/* `path` unless it is NULL, else the file that GAPSCOPE_CONFIG names, else gapscope.yaml. */
const char *gs_document_path(const char *path);
/* Reads that file. One that nobody named may be absent, which gives an empty document. Release it
 * with gs_document_free. */
int gs_document_load(gs_document *document, const char *path, gs_error *error);
int gs_document_parse(gs_document *document, const char *path, const void *bytes, size_t size,
                      gs_error *error);
void gs_document_free(gs_document *document);

/* The text of a scalar, or NULL. */
const char *gs_node_text(const yaml_node_t *node);
/* True for no node, and for one that was left blank. */
bool gs_node_is_empty(const yaml_node_t *node);
/* True for a mapping that is not empty. Accepts NULL. */
bool gs_node_has_keys(const yaml_node_t *node);
/* Like gs_fail, with "FILE:LINE: " in front. The arguments may point into `error`. */
int gs_document_fail(const gs_document *document, const yaml_node_t *node, gs_error *error,
                     const char *format, ...) GS_PRINTF(4, 5);

#endif
