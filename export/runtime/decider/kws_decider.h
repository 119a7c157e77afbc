/* SPDX-License-Identifier: Apache-2.0 */
/* The last stage: what the detectors sight to what is reported, and how they listen meanwhile.
 *
 * The detectors that are due at one frame are stepped, and then the decider is. A word that is
 * switched off is still listened for, or it would be heard as a similar one.
 */
#ifndef KWS_DECIDER_H
#define KWS_DECIDER_H

#include "kws_arbiter.h"
#include "kws_arming.h"
#include "kws_detector.h"

#ifdef __cplusplus
extern "C" {
#endif

/* The decider's section of a blob. Of several blobs, the first one's counts. */
typedef struct {
    kws_arbiter_spec_t arbiter;
    uint32_t wake_samples;
    uint32_t sensitivity; /* of the words that have none of their own */
} kws_decider_spec_t;

typedef struct {
    kws_detector_t *detectors;
    uint32_t detector_count, step_samples;
    kws_vocabulary_t vocabulary;
    kws_arbiter_t arbiter;
    kws_arming_t arming;
    uint64_t frame; /* at which detectors were last stepped */
    bool undecided; /* it has yet to finish with that frame */
} kws_decider_t;

bool kws_decider_check(kws_bytes_t section);

/* Given the first three fields. */
void kws_decider_init(kws_decider_t *decider, const kws_decider_spec_t *spec);

/* The words and their settings stay. */
void kws_decider_reset(kws_decider_t *decider);

/* Does one slice of a detector's work, and takes what it sights. */
void kws_decider_step_detector(kws_decider_t *decider, kws_detector_t *detector,
                               const kws_features_t *features);

/* Does one slice of its own, which may yield one event. False if `next`, the detector that is due
 * soonest, comes first. With no `next`, the audio has ended. */
bool kws_decider_step(kws_decider_t *decider, const kws_detector_t *next, uint64_t heard_samples,
                      kws_events_t *events);

#ifdef __cplusplus
}
#endif

#endif
