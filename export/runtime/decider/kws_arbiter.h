/* SPDX-License-Identifier: Apache-2.0 */
/* One event for an utterance that several detectors hear. A word is held back only while another
 * detector may yet offer one that beats it. */
#ifndef KWS_ARBITER_H
#define KWS_ARBITER_H

#include "kws_vocabulary.h"

#ifdef __cplusplus
extern "C" {
#endif

#define KWS_CLAIMS 8

typedef struct {
    uint32_t wait_samples;          /* after a word's end, by when the others have decided on it */
    uint32_t wait_samples_per_word; /* by which another detector's phrase goes on from it */
} kws_arbiter_spec_t;

typedef struct {
    kws_sighting_t sighting;
    int64_t due; /* the sample from which it may be released */
} kws_claim_t;

/* Oldest first. When it is full, a new claim pushes the oldest out. */
typedef struct {
    kws_claim_t all[KWS_CLAIMS];
    uint32_t count;
} kws_claims_t;

typedef struct {
    const kws_arbiter_spec_t *spec;
    const kws_vocabulary_t *vocabulary;
    kws_claims_t held, reported, unwanted;
} kws_arbiter_t;

void kws_arbiter_reset(kws_arbiter_t *arbiter);

static inline bool kws_arbiter_holding(const kws_arbiter_t *arbiter)
{
    return arbiter->held.count > 0;
}

/* A wake word waits for no other. */
void kws_arbiter_offer(kws_arbiter_t *arbiter, const kws_sighting_t *sighting);

/* A phrase that is switched off must not be reported as a part of it. */
void kws_arbiter_veto(kws_arbiter_t *arbiter, const kws_sighting_t *sighting);

/* Gives the next word that is decided at sample `now`. One that is due frees those before it. */
bool kws_arbiter_release(kws_arbiter_t *arbiter, int64_t now, kws_sighting_t *sighting);

#ifdef __cplusplus
}
#endif

#endif
