/* load_blobs AUDIO BLOCK_SAMPLES BLOB...: loads them into one pipeline, and prints what it hears.
 * Half way through, loads that must be refused are tried on the running pipeline. */
#include <string.h>

#include "files.h"

static kws_pipeline_t pipeline;

static void print(const kws_detection_t *found, void *stream)
{
    fprintf(stream, "%d %s %llu %d %d\n", found->detector, found->label,
            (unsigned long long)found->sample, found->score, found->full_score);
}

static void listen_to(const int16_t *samples, size_t count, size_t block)
{
    for (size_t at = 0; at < count; at += block) {
        const size_t part = count - at < block ? count - at : block;
        kws_pipeline_listen(&pipeline, samples + at, part, print, stdout);
    }
}

static void try_bad_loads(kws_bytes_t *blobs, size_t count, char *memory, size_t bytes)
{
    const kws_bytes_t cut = {blobs->data, blobs->size - 1};
    const kws_bytes_t askew = {kws_at(blobs->data, 1), blobs->size - 1};
    if (kws_pipeline_load(&pipeline, &cut, 1, memory, bytes) != KWS_ERROR_DAMAGED ||
        kws_pipeline_load(&pipeline, blobs, 0, memory, bytes) != KWS_ERROR_DAMAGED ||
        kws_pipeline_load(&pipeline, &askew, 1, memory, bytes) != KWS_ERROR_ALIGNMENT ||
        kws_pipeline_load(&pipeline, blobs, count, memory + 4, bytes) != KWS_ERROR_ALIGNMENT ||
        kws_pipeline_load(&pipeline, blobs, count, memory, bytes - 1) != KWS_ERROR_MEMORY) {
        abort();
    }
}

int main(int argc, char **argv)
{
    static kws_bytes_t audio, blobs[8];
    static char *memory;
    const size_t block = (size_t)atol(argv[2]), count = (size_t)argc - 3;
    audio = read_file(argv[1]);
    for (size_t i = 0; i < count; i++) blobs[i] = read_file(argv[3 + i]);

    const size_t bytes = kws_pipeline_memory_bytes(blobs, count);
    if (bytes) memset(memory = malloc(bytes), 0xA5, bytes);
    const kws_error_t error = kws_pipeline_load(&pipeline, blobs, count, memory, bytes);
    printf("%d %zu\n", (int)error, bytes);
    if (error) return 0;
    if (kws_pipeline_selftest(&pipeline) != KWS_SELFTEST_PASSED) abort();

    const int16_t *samples = audio.data;
    const size_t total = audio.size / sizeof *samples, half = total / 2;
    listen_to(samples, half, block);
    try_bad_loads(blobs, count, memory, bytes);
    listen_to(samples + half, total - half, block);
    kws_pipeline_flush(&pipeline);
    while (kws_pipeline_listen(&pipeline, NULL, 0, print, stdout) != KWS_IDLE) continue;
    return 0;
}
