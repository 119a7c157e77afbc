/* SPDX-License-Identifier: Apache-2.0 */
/* A model as data: model.bin, or the same bytes in kws_model.c. It is read where it lies.
 *
 * A header is followed by a table of sections: the features, the decider if there is one, and then
 * one per detector. Numbers are little-endian, everything is aligned to 4 bytes, and offsets count
 * from the start of the part that holds them. Each stage defines its own section, as a
 * kws_..._spec_t, and checks it.
 */
#ifndef KWS_BLOB_H
#define KWS_BLOB_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "kws_config.h"

#ifdef __cplusplus
extern "C" {
#endif

#define KWS_BLOB_FORMAT 2

/* Code that seldom runs is compiled for size. The parts of inner loops are inlined even
 * with -Os, which Arduino uses. A value that is settled is in a register at that point, which keeps
 * the compiler from regrouping a loop until it runs out of them. */
#ifdef __GNUC__
#define KWS_COLD __attribute__((cold, noinline))
#define KWS_INLINE static inline __attribute__((always_inline))
#define KWS_SETTLE(value) __asm__ volatile("" : "+r"(value))
#else
#define KWS_COLD
#define KWS_INLINE static inline
#define KWS_SETTLE(value) (void)(value)
#endif

/* A whole blob, or a part of one. */
typedef struct {
    const void *data;
    size_t size;
} kws_bytes_t;

typedef enum {
    KWS_OK,
    KWS_ERROR_DAMAGED,     /* not a blob, cut short, or with a wrong checksum or impossible values */
    KWS_ERROR_UNSUPPORTED, /* a format, detector or network that this runtime lacks */
    KWS_ERROR_FEATURES,    /* the models have different front ends, so cannot share features */
    KWS_ERROR_ALIGNMENT,   /* a blob is not aligned to 4 bytes, or the memory to 8 */
    KWS_ERROR_MEMORY,      /* less than kws_pipeline_memory_bytes, or no room for another keyword */
    KWS_ERROR_KEYWORD      /* a keyword has no label, or its pronunciation is not phones */
} kws_error_t;

typedef struct {
    char magic[4];     /* "KWSB" */
    uint32_t checksum; /* CRC-32, as in zlib, of all that follows it */
    uint32_t size;
    uint32_t format;
    uint32_t sections;
} kws_blob_header_t;

enum {
    KWS_SECTION_FEATURES = 1,
    KWS_SECTION_WINDOW_DETECTOR = 2,
    KWS_SECTION_DECIDER = 3,
    KWS_SECTION_TUNABLE_WINDOW = 4,
    KWS_SECTION_PHONE_DETECTOR = 5
};

typedef struct {
    uint32_t kind, offset, size;
} kws_section_t;

/* Checks the header, the checksum, and that each section lies in the blob. Bytes after the blob,
 * such as the rest of a flash partition, are ignored. */
kws_error_t kws_blob_check(kws_bytes_t blob);

/* Whether an aligned array of `count` items lies within `part`. */
bool kws_holds(kws_bytes_t part, uint32_t offset, uint32_t count, uint32_t item_bytes);

/* A string that starts before this offset ends within `part`. */
static inline size_t kws_text_end(kws_bytes_t part)
{
    size_t end = part.size;
    while (end && ((const char *)part.data)[end - 1]) end--;
    return end;
}

static inline bool kws_between(int32_t least, uint32_t value, int32_t most)
{
    return value - (uint32_t)least <= (uint32_t)most - (uint32_t)least;
}

static inline const void *kws_at(const void *part, uint32_t offset)
{
    return (const char *)part + offset;
}

static inline uint32_t kws_section_count(kws_bytes_t blob)
{
    return ((const kws_blob_header_t *)blob.data)->sections;
}

static inline const kws_section_t *kws_sections(kws_bytes_t blob)
{
    return (const kws_section_t *)kws_at(blob.data, sizeof(kws_blob_header_t));
}

static inline kws_bytes_t kws_section_bytes(const void *part, const kws_section_t *section)
{
    const kws_bytes_t bytes = {kws_at(part, section->offset), section->size};
    return bytes;
}

#ifdef __cplusplus
}
#endif

#endif
