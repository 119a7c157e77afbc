/* SPDX-License-Identifier: Apache-2.0 */
/* The first stage: a stream of samples to a stream of feature frames, which all detectors share. */
#ifndef KWS_FEATURES_H
#define KWS_FEATURES_H

#include "kws_frontend.h"
#include "kws_memory.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct {
    const kws_frontend_spec_t *spec;
    kws_complex_t *spectrum;
    int16_t *samples; /* of the next frame */
    int8_t *ring;     /* [ring_frames][bands] */
    uint64_t frames;  /* made so far */
    uint32_t ring_frames, next_row;
    uint32_t filled; /* of `samples` */
} kws_features_t;

/* How far a detector may fall behind the stream: a second. */
static inline uint32_t kws_backlog_frames(const kws_frontend_spec_t *spec)
{
    return (KWS_RATE_HZ + spec->step_samples - 1) / spec->step_samples;
}

/* `history_frames` are kept beside the backlog. */
void kws_features_place(kws_features_t *features, const kws_frontend_spec_t *spec,
                        uint32_t history_frames, kws_memory_t *memory);

/* Before the stream there is silence. */
void kws_features_reset(kws_features_t *features);

/* Takes samples up to the end of one frame, and returns how many it took. */
size_t kws_features_feed(kws_features_t *features, const int16_t *samples, size_t count);

/* Makes a frame after the end of the audio. */
void kws_features_pad(kws_features_t *features);

/* Copies the `count` frames before frame `end`, which must still be in the ring. */
void kws_features_read(const kws_features_t *features, uint64_t end, uint32_t count, int8_t *out);

/* The highest feature of those frames, from `first_band` up. */
int8_t kws_features_peak(const kws_features_t *features, uint64_t end, uint32_t count,
                         uint32_t first_band);

#ifdef __cplusplus
}
#endif

#endif
