#include <stdio.h>
#include <stdlib.h>

#include "kws_pipeline.h"

/* In memory of exactly its size, so that the sanitizer sees any read beyond it. */
static kws_bytes_t read_file(const char *path)
{
    FILE *file = fopen(path, "rb");
    if (!file || fseek(file, 0, SEEK_END)) abort();
    const size_t size = (size_t)ftell(file);
    void *data = malloc(size);
    rewind(file);
    if (fread(data, 1, size, file) != size || fclose(file)) abort();
    const kws_bytes_t bytes = {data, size};
    return bytes;
}
