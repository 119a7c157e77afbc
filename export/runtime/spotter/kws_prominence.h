/* SPDX-License-Identifier: Apache-2.0 */
/* How far a word stands out from the sounds just before and after it. */
#ifndef KWS_PROMINENCE_H
#define KWS_PROMINENCE_H

#include "kws_features.h"

#ifdef __cplusplus
extern "C" {
#endif

/* In feature steps: so far above one side a word is clear of it, and no word counts as less. */
#define KWS_FULL_STEPS 24
#define KWS_LEAST_STEPS 8
#define KWS_FULL_PROMINENCE (KWS_FULL_STEPS * KWS_FULL_STEPS)

typedef struct {
    uint16_t side_frames; /* 0 if the model needs no prominence */
    uint16_t first_band;  /* those below hold bass and hum */
} kws_prominence_spec_t;

/* How many frames before the window it reads. */
static inline uint32_t kws_prominence_lead(const kws_prominence_spec_t *spec)
{
    return 2u * spec->side_frames;
}

/* Of the window of so many frames before frame `end`, out of KWS_FULL_PROMINENCE. */
int kws_prominence(const kws_prominence_spec_t *spec, const kws_features_t *features, uint64_t end,
                   uint32_t frames);

#ifdef __cplusplus
}
#endif

#endif
