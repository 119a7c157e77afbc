/* SPDX-License-Identifier: Apache-2.0 */
/* Whether a sound may belong to background speech, such as a conversation or the television. */
#ifndef KWS_BACKGROUND_H
#define KWS_BACKGROUND_H

#include <stdbool.h>

#include "kws_features.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct {
    uint16_t speech_score;   /* of "unknown", out of 256 */
    uint16_t least_ticks;    /* of speech, before it counts as background */
    uint16_t margin_steps;   /* a word this many feature steps louder stands out from it */
    uint16_t ticks_per_step; /* at which its level fades */
} kws_background_spec_t;

/* Starts as all zeros. */
typedef struct {
    uint64_t since_tick;     /* 0 while the windows hold no speech */
    uint64_t forgotten_tick; /* when the speech's level, with the margin, has faded to silence */
    int8_t older_peak;       /* of the first half of the window */
    int8_t peak;
} kws_background_t;

/* Notes the level of the window of so many frames before frame `end`. */
void kws_background_measure(kws_background_t *background, const kws_features_t *features,
                            uint64_t end, uint32_t frames);

/* Takes that window's score for "unknown", out of 256. True if background speech covers it. */
bool kws_background_update(kws_background_t *background, const kws_background_spec_t *spec,
                           uint64_t tick, int unknown_score);

#ifdef __cplusplus
}
#endif

#endif
