/* SPDX-License-Identifier: Apache-2.0 */
/* What the pipeline and the decider need of a detector, whatever its kind. */
#ifndef KWS_DETECTOR_H
#define KWS_DETECTOR_H

#include "kws_tunable_window.h"
#if KWS_WITH_PHONES
#include "kws_phone_detector.h"
#endif

#ifdef __cplusplus
extern "C" {
#endif

typedef struct {
    uint32_t kind; /* of its section */
    union {
        kws_tunable_window_t window;
#if KWS_WITH_PHONES
        kws_phone_detector_t phones;
#endif
    } as;
} kws_detector_t;

/* The part of the exported model's memory whose size depends on the compiler. */
#if KWS_WITH_PHONES
#define KWS_CHAINS_BYTES (KWS_CHAINS * KWS_ALIGNED(sizeof(kws_chain_t)))
#else
#define KWS_CHAINS_BYTES 0
#endif
#define KWS_DETECTORS_BYTES                                                                      \
    (KWS_DETECTORS * sizeof(kws_detector_t) + KWS_WORDS * KWS_ALIGNED(sizeof(kws_word_t)) + \
     KWS_CHAINS_BYTES)

kws_error_t kws_detector_check(uint32_t kind, kws_bytes_t section,
                               const kws_frontend_spec_t *frontend);

/* Returns how many frames before kws_detector_frame it may read. */
uint32_t kws_detector_place(kws_detector_t *detector, uint32_t kind, const void *spec,
                            const kws_frontend_spec_t *frontend, kws_memory_t *memory);

void kws_detector_load_words(kws_detector_t *detector, uint16_t index, kws_vocabulary_t *vocabulary);

/* Starts again at frame zero. */
void kws_detector_reset(kws_detector_t *detector);

kws_network_t *kws_detector_network(kws_detector_t *detector);

/* NULL if it is of another kind. */
kws_window_detector_t *kws_detector_window(kws_detector_t *detector);

/* The most steps that a frame can call for, over time, with the decider's. */
uint32_t kws_detector_pace(const kws_detector_t *detector);

/* How much silence must follow the audio for its last word to be decided. */
uint32_t kws_detector_tail_samples(const kws_detector_t *detector,
                                   const kws_frontend_spec_t *frontend);

/* The frame of its latest step, and the one that the stream must reach for more work. */
uint64_t kws_detector_frame(const kws_detector_t *detector);
uint64_t kws_detector_due_frame(const kws_detector_t *detector);

/* Follows its words' tunings, keeping what it has heard. With none admitted, it runs no network. */
void kws_detector_tune(kws_detector_t *detector);

/* A wake word ended at sample `start`: it hears what followed, as if by itself. The scan has
 * reached `frame`, and the due frame may move to any after that. */
void kws_detector_listen_from(kws_detector_t *detector, int64_t start, uint64_t frame);

/* Does one slice of work. True if it wrote a sighting. */
bool kws_detector_step(kws_detector_t *detector, const kws_features_t *features,
                       kws_sighting_t *sighting);

#ifdef __cplusplus
}
#endif

#endif
