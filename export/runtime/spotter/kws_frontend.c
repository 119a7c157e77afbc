/* In 32-bit fixed point, so that it needs no FPU and gives the same codes on every core. Each
 * pass of the FFT halves its values: nothing can overflow, and the rounding noise stays far below
 * that of 16-bit audio.
 */
#include "kws_frontend.h"

/* With a Q31 factor, these three give half the product. */
static inline int32_t high_word(int64_t wide)
{
    return (int32_t)(wide >> 32);
}

static inline int32_t half_product(int32_t a, int32_t b)
{
    return high_word((int64_t)a * b);
}

static inline kws_complex_t half_rotated(kws_complex_t z, kws_complex_t twiddle)
{
    const kws_complex_t rotated = {
        high_word((int64_t)z.re * twiddle.re + (int64_t)z.im * -twiddle.im),
        high_word((int64_t)z.re * twiddle.im + (int64_t)z.im * twiddle.re),
    };
    return rotated;
}

/* Pairs of real samples become complex points, in the order the FFT wants. Full scale is 2^30. */
static void apply_window(const int16_t *samples, kws_complex_t *z)
{
    for (int n = 0; n < KWS_FFT_POINTS; n++) {
        kws_complex_t *point = &z[kws_bit_reversed[n]];
        point->re = half_product(samples[2 * n] * 65536, kws_hann[2 * n]);
        point->im = half_product(samples[2 * n + 1] * 65536, kws_hann[2 * n + 1]);
    }
}

/* Radix 2, in place. The result is divided by KWS_FFT_POINTS. */
static void transform(kws_complex_t *z)
{
    for (int span = 1, stride = KWS_FFT_POINTS; span < KWS_FFT_POINTS; span *= 2, stride /= 2) {
        for (int first = 0; first < span; first++) {
            const kws_complex_t twiddle = kws_twiddles[first * stride];
            for (int i = first; i < KWS_FFT_POINTS; i += 2 * span) {
                const kws_complex_t a = z[i], b = half_rotated(z[i + span], twiddle);
                z[i].re = (a.re >> 1) + b.re;
                z[i].im = (a.im >> 1) + b.im;
                z[i + span].re = (a.re >> 1) - b.re;
                z[i + span].im = (a.im >> 1) - b.im;
            }
        }
    }
}

/* From the spectrum of the complex points to that of the real samples. */
static void unpair(kws_complex_t *z)
{
    z[KWS_FFT_POINTS] = z[0];
    for (int k = 0; k <= KWS_FFT_POINTS / 2; k++) {
        const kws_complex_t a = z[k], b = z[KWS_FFT_POINTS - k];
        const kws_complex_t even = {(a.re + b.re) >> 1, (a.im - b.im) >> 1};
        const kws_complex_t twice_odd = {a.im + b.im, b.re - a.re};
        const kws_complex_t odd = half_rotated(twice_odd, kws_twiddles[k]);
        z[k].re = even.re + odd.re;
        z[k].im = even.im + odd.im;
        z[KWS_FFT_POINTS - k].re = even.re - odd.re;
        z[KWS_FFT_POINTS - k].im = odd.im - even.im;
    }
}

static int8_t code_of(uint64_t power, int32_t offset)
{
    if (power == 0) return KWS_SILENT_CODE;
    int octave = 63;
    for (; !(power >> 56); power <<= 8) octave -= 8;
    for (; !(power >> 63); power <<= 1) octave--;

    const uint32_t mantissa = (uint32_t)(power >> 32);
    const int32_t *below = &kws_octave_codes[(mantissa >> 25) & 63];
    const int32_t between = ((below[1] - below[0]) * (int32_t)((mantissa >> 9) & 0xFFFF)) >> 16;
    const int32_t level = offset + octave * kws_octave_codes[64] + below[0] + between;
    const int32_t code = (level + 0x8000) >> 16;
    return (int8_t)(code < INT8_MIN ? INT8_MIN : code > INT8_MAX ? INT8_MAX : code);
}

void kws_frontend_encode(kws_frontend_t *frontend, const int16_t *samples, int8_t *codes)
{
    apply_window(samples, frontend->spectrum);
    transform(frontend->spectrum);
    unpair(frontend->spectrum);

    /* Weighting amplitudes by the root, not powers by the weight, keeps the sum in 64 bits. */
    const int32_t *root = kws_mel_roots;
    for (int b = 0; b < KWS_BANDS; b++) {
        const kws_complex_t *bin = &frontend->spectrum[kws_bands[b].first_bin];
        int64_t power = 0;
        for (int left = kws_bands[b].bins; left > 0; left--, bin++, root++) {
            const int32_t re = half_product(bin->re, *root), im = half_product(bin->im, *root);
            power += (int64_t)re * re;
            power += (int64_t)im * im;
        }
        codes[b] = code_of((uint64_t)power, kws_bands[b].offset);
    }
}
