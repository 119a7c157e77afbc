/* SPDX-License-Identifier: Apache-2.0 */
/* The networks that are linked in, one for each detector. kws_model.c defines them. */
#ifndef KWS_FLATBUFFERS_H
#define KWS_FLATBUFFERS_H

#include <stdint.h>

#include "kws_model.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct {
    const unsigned char *data;
    uint32_t checksum;        /* by which a blob names it */
    uint32_t inputs, outputs; /* the sizes of the first of each */
    uint32_t arena_bytes;
    uint32_t kept_bytes; /* of all outputs, if it has state */
} kws_flatbuffer_t;

extern const kws_flatbuffer_t kws_flatbuffers[KWS_DETECTORS];

#ifdef __cplusplus
}
#endif

#endif
