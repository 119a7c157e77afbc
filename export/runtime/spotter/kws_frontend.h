/* SPDX-License-Identifier: Apache-2.0 */
/* One frame of samples to int8 log-mel features: half decibels, from -100 dB. */
#ifndef KWS_FRONTEND_H
#define KWS_FRONTEND_H

#include "kws_blob.h"

#ifdef __cplusplus
extern "C" {
#endif

#define KWS_RATE_HZ 16000
#define KWS_SILENT_FEATURE (-128)

typedef struct {
    int32_t re, im;
} kws_complex_t;

typedef struct {
    uint16_t first_bin, bins;
    int32_t offset; /* Q16 feature steps: the filter's peak, and every fixed-point scale on the way */
} kws_band_t;

/* The features section of a blob. The FFT has frame_samples / 2 complex points. */
typedef struct {
    uint32_t frame_samples, step_samples, bands;
    int32_t octave_steps[65]; /* Q16 feature steps of the power 1 + i/64 */
    /* Offsets of arrays. */
    uint32_t hann;           /* int32_t[frame_samples], Q31 */
    uint32_t bit_reversed;   /* uint16_t[points] */
    uint32_t turns;          /* kws_complex_t[points / 4][3], Q30 exp(-2 pi i k / points) ^ 2, 1, 3 */
    uint32_t twiddles;       /* kws_complex_t[points / 2 + 1], Q31 exp(-2 pi i k / frame_samples) */
    uint32_t mel_bands;      /* kws_band_t[bands] */
    uint32_t mel_roots;      /* int32_t[the bins of every band], Q31 sqrt(weight / band's peak) */
    uint32_t known_features; /* int8_t[bands], for the self-test */
} kws_frontend_spec_t;

bool kws_frontend_check(kws_bytes_t section);

/* `frame_samples` samples to `bands` features. `spectrum` is scratch for points + 1 values. */
void kws_frontend_encode(const kws_frontend_spec_t *spec, const int16_t *samples,
                         kws_complex_t *spectrum, int8_t *features);

#ifdef __cplusplus
}
#endif

#endif
