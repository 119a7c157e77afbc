/* fuzz_loader BLOB ROUNDS: changes the blob, which must then be refused. Then makes its checksum
 * right, and runs whatever loads. Prints how many were refused, how many ran, and their events. */
#include <sanitizer/asan_interface.h>
#include <string.h>

#include "files.h"

enum { SAMPLES = 4000, MOST_MEMORY_BYTES = 1 << 20 };

static unsigned long refused, ran, events;
static int16_t audio[SAMPLES];
static const char added[] = "added";

static uint32_t below(uint32_t end)
{
    static uint64_t state = 1;
    state = state * 6364136223846793005u + 1442695040888963407u;
    return (uint32_t)(state >> 32) % end;
}

/* Values at the edges of each field's range, and near the right one. */
static uint32_t changed(uint32_t word)
{
    const uint32_t power = UINT32_C(1) << below(32), half = below(2) * 16;
    const uint32_t near = word + ((below(9) - 4) << half), edge = power - below(2);
    switch (below(7)) {
    case 0: return word ^ power;
    case 1: return edge;
    case 2: return ~edge;
    case 3: return below(48);
    case 4: return (word & ~(0xFFFFu << half)) | (edge & 0xFFFF) << half;
    default: return near;
    }
}

static void make_checksum_right(uint32_t *words, size_t size)
{
    static uint32_t of_byte[256];
    for (uint32_t byte = 1; byte < 256 && !of_byte[255]; byte++) {
        uint32_t rest = byte;
        for (int bit = 0; bit < 8; bit++) rest = (rest >> 1) ^ (rest & 1 ? 0xEDB88320u : 0);
        of_byte[byte] = rest;
    }
    uint32_t crc = UINT32_MAX;
    for (size_t i = 8; i < size && i < words[2]; i++) {
        crc = (crc >> 8) ^ of_byte[(crc ^ ((uint8_t *)words)[i]) & 255];
    }
    words[1] = ~crc;
}

static void count_event(const kws_detection_t *found, void *blob)
{
    const kws_bytes_t *bytes = blob;
    if (found->label == added) return;
    const size_t start = (size_t)(found->label - (const char *)bytes->data);
    if (start + strlen(found->label) >= bytes->size || found->score > found->full_score) abort();
    events++;
}

static void run_if_it_loads(kws_bytes_t blob)
{
    const size_t bytes = kws_pipeline_memory_bytes(&blob, 1);
    if (!bytes || bytes > MOST_MEMORY_BYTES) {
        refused++;
        return;
    }
    kws_pipeline_t pipeline;
    void *memory = malloc(bytes);
    ASAN_POISON_MEMORY_REGION(memory, bytes); /* kws_take opens each share, and not the gaps */
    if (kws_pipeline_load(&pipeline, &blob, 1, memory, bytes) != KWS_OK) abort();
    kws_pipeline_selftest(&pipeline);
#if KWS_WITH_PHONES
    kws_pipeline_add_keyword(&pipeline, added, "/AA AE/ /AH/ /AA/");
    kws_pipeline_add_keyword(&pipeline, added, "/AH AH/");
    kws_pipeline_set_sensitivity(&pipeline, NULL, (int)below(101));
    kws_pipeline_enable(&pipeline, "AAAE AH", below(2));
#endif
    kws_pipeline_listen(&pipeline, audio, SAMPLES, count_event, &blob);
    kws_pipeline_flush(&pipeline);
    while (kws_pipeline_listen(&pipeline, NULL, 0, count_event, &blob) != KWS_IDLE) continue;
    free(memory);
    ran++;
}

int main(int argc, char **argv)
{
    static kws_bytes_t original;
    if (argc != 3) return 2;
    original = read_file(argv[1]);
    for (int i = 0; i < SAMPLES; i++) audio[i] = (int16_t)(i < SAMPLES / 2 ? below(65536) : 32768);

    const uint32_t count = (uint32_t)original.size / 4;
    for (uint32_t round = 0; round < (uint32_t)atol(argv[2]) * count; round++) {
        const size_t size = below(50) ? original.size : 4 * (3 + below(count - 3));
        uint32_t *words = memcpy(malloc(size), original.data, size);
        if (size < original.size) words[2] = (uint32_t)size;
        for (size_t at = round % (size / 4), left = below(4) ? 1 : 3; left; left--) {
            words[at] = changed(words[at]);
            at = (at + 1 + below(8)) % (size / 4);
        }
        const kws_bytes_t blob = {words, size};
        const bool intact = size == original.size && memcmp(words, original.data, size) == 0;
        if (intact != (kws_pipeline_memory_bytes(&blob, 1) > 0)) abort();
        make_checksum_right(words, size);
        run_if_it_loads(blob);
        free(words);
    }
    printf("%lu %lu %lu\n", refused, ran, events);
    return 0;
}
