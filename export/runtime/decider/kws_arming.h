/* SPDX-License-Identifier: Apache-2.0 */
/* A wake word opens a few seconds in which the other words count. */
#ifndef KWS_ARMING_H
#define KWS_ARMING_H

#include "kws_vocabulary.h"

typedef struct {
    uint64_t until_sample;
    uint32_t wake_samples;
    bool armed;
} kws_arming_t;

/* Without wake words it is never armed, and admits every word. */
static inline bool kws_arming_admits(const kws_arming_t *arming, const kws_vocabulary_t *vocabulary,
                                     const kws_word_t *word)
{
    return arming->armed || !vocabulary->has_wake_words || word->wakes;
}

/* A wake word arms, and while armed any word starts the time afresh. */
static inline void kws_arming_hear(kws_arming_t *arming, const kws_word_t *word, uint64_t now)
{
    arming->armed |= word->wakes;
    arming->until_sample = now + arming->wake_samples;
}

static inline void kws_arming_expire(kws_arming_t *arming, uint64_t now)
{
    if (now >= arming->until_sample) arming->armed = false;
}

#endif
