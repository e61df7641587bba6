/* Any bytes, as gapscope.yaml, give settings or an error that names the file. */
#include "config/config.h"

#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char path[] = "ci/gapscope.yaml";
    gs_document document;
    gs_config config = {0};
    gs_error error = {0};
    bool refused = gs_document_parse(&document, path, data, size, &error) < 0 ||
                   gs_config_read(&config, &document, &error) < 0;
    if (refused && (error.status != GS_BAD_CALL || strncmp(error.message, path, strlen(path)) != 0))
        abort();
    gs_config_free(&config);
    gs_document_free(&document);
    return 0;
}
