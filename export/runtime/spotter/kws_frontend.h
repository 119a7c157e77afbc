/* One frame of samples to log-mel codes: half decibels, with -100 dB at KWS_SILENT_CODE. */
#ifndef KWS_FRONTEND_H
#define KWS_FRONTEND_H

#include <stdint.h>

#include "kws_model.h"

#ifdef __cplusplus
extern "C" {
#endif

#define KWS_SILENT_CODE (-128)
#define KWS_FFT_POINTS (KWS_FRAME_SAMPLES / 2)

typedef struct {
    int32_t re, im;
} kws_complex_t;

typedef struct {
    uint16_t first_bin, bins;
    int32_t offset; /* Q16 codes: the filter's peak, and every fixed-point scale on the way */
} kws_band_t;

/* Working memory only: nothing is kept between frames. */
typedef struct {
    kws_complex_t spectrum[KWS_FFT_POINTS + 1];
} kws_frontend_t;

extern const int32_t kws_hann[KWS_FRAME_SAMPLES];        /* Q31 */
extern const uint16_t kws_bit_reversed[KWS_FFT_POINTS];
extern const kws_complex_t kws_twiddles[KWS_FFT_POINTS]; /* Q31 exp(-2 pi i k / frame) */
extern const kws_band_t kws_bands[KWS_BANDS];
extern const int32_t kws_mel_roots[];                    /* Q31 sqrt(weight / band's peak) */
extern const int32_t kws_octave_codes[65];               /* Q16 codes of the power 1 + i/64 */

/* KWS_FRAME_SAMPLES samples to KWS_BANDS codes. */
void kws_frontend_encode(kws_frontend_t *frontend, const int16_t *samples, int8_t *codes);

#ifdef __cplusplus
}
#endif

#endif
