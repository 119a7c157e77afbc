/* SPDX-License-Identifier: Apache-2.0 */
/* Whether a window holds only faint, steady noise, so that the network need not score it. */
#ifndef KWS_QUIET_H
#define KWS_QUIET_H

#include "kws_blob.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct {
    int16_t loudest_feature;
    int16_t rise_steps; /* hiss rises less, and a word as loud as the hiss rises more */
} kws_quiet_spec_t;

/* `peak` is the window's highest feature. */
bool kws_is_quiet(const kws_quiet_spec_t *spec, const int8_t *window, uint32_t frames,
                  uint32_t bands, int8_t peak);

#ifdef __cplusplus
}
#endif

#endif
