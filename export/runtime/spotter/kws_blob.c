/* SPDX-License-Identifier: Apache-2.0 */
#include "kws_blob.h"

#include <string.h>

static uint32_t checksum_of(const uint8_t *bytes, size_t count)
{
    uint32_t of_nibble[16], crc = UINT32_MAX;
    for (uint32_t nibble = 0; nibble < 16; nibble++) {
        uint32_t rest = nibble;
        for (int bit = 0; bit < 4; bit++) rest = (rest >> 1) ^ (rest & 1 ? 0xEDB88320u : 0);
        of_nibble[nibble] = rest;
    }
    for (size_t i = 0; i < count; i++) {
        crc ^= bytes[i];
        crc = (crc >> 4) ^ of_nibble[crc & 15];
        crc = (crc >> 4) ^ of_nibble[crc & 15];
    }
    return ~crc;
}

bool kws_holds(kws_bytes_t part, uint32_t offset, uint32_t count, uint32_t item_bytes)
{
    return offset % 4 == 0 && offset + (uint64_t)count * item_bytes <= part.size;
}

KWS_COLD
kws_error_t kws_blob_check(kws_bytes_t blob)
{
    if ((uintptr_t)blob.data % 4) return KWS_ERROR_ALIGNMENT;
    const kws_blob_header_t *header = blob.data;
    if (!header || blob.size < sizeof *header || memcmp(header->magic, "KWSB", 4) != 0 ||
        header->size < sizeof *header || header->size > blob.size) {
        return KWS_ERROR_DAMAGED;
    }
    blob.size = header->size;
    const uint32_t skipped = offsetof(kws_blob_header_t, size);
    if (checksum_of(kws_at(header, skipped), blob.size - skipped) != header->checksum) {
        return KWS_ERROR_DAMAGED;
    }
    if (header->format != KWS_BLOB_FORMAT) return KWS_ERROR_UNSUPPORTED;

    const kws_section_t *sections = kws_sections(blob);
    if (!kws_holds(blob, sizeof *header, header->sections, sizeof *sections)) {
        return KWS_ERROR_DAMAGED;
    }
    for (uint32_t i = 0; i < header->sections; i++) {
        if (!kws_holds(blob, sections[i].offset, sections[i].size, 1)) return KWS_ERROR_DAMAGED;
    }
    return KWS_OK;
}
