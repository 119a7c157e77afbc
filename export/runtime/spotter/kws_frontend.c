/* SPDX-License-Identifier: Apache-2.0 */
/* In 32-bit fixed point, so that it needs no FPU and gives the same features on every core. Each
 * pass of the FFT scales its values down: nothing can overflow, and the rounding noise stays far below
 * that of 16-bit audio.
 */
#if defined(__OPTIMIZE_SIZE__) && !defined(__clang__)
#pragma GCC optimize("O2") /* Arduino builds with -Os, and this runs all the time */
#endif

#include "kws_frontend.h"

/* These two wrap, so that even a blob with wrong tables causes no undefined behaviour. */
KWS_INLINE int32_t plus(int32_t a, int32_t b)
{
    return (int32_t)((uint32_t)a + (uint32_t)b);
}

KWS_INLINE int32_t minus(int32_t a, int32_t b)
{
    return (int32_t)((uint32_t)a - (uint32_t)b);
}

/* These three give half the product with a Q31 factor, and a quarter with a Q30 one. */
KWS_INLINE int32_t high_word(int64_t wide)
{
    return (int32_t)(wide >> 32);
}

KWS_INLINE int32_t half_product(int32_t a, int32_t b)
{
    return high_word((int64_t)a * b);
}

KWS_INLINE kws_complex_t rotated(kws_complex_t z, kws_complex_t twiddle)
{
    return (kws_complex_t){
        high_word((int64_t)z.re * twiddle.re + (int64_t)z.im * -twiddle.im),
        high_word((int64_t)z.re * twiddle.im + (int64_t)z.im * twiddle.re),
    };
}

/* By how many bits a frame can be made louder, which lowers the rounding noise as far. The phone
 * network needs that: its state carries a feature that rounds the other way on for seconds. */
KWS_INLINE int spare_bits(const int16_t *samples, uint32_t count)
{
    if (!KWS_WITH_PHONES) return 0;
    int32_t magnitudes = 1;
    for (uint32_t i = 0; i < count; i++) magnitudes |= samples[i] ^ (samples[i] >> 15);
    int bits = 0;
    while (magnitudes << bits < 0x4000) bits++;
    return bits;
}

/* Pairs of real samples become complex points, in the order the FFT wants. Full scale is 2^30. */
static void apply_window(const kws_frontend_spec_t *spec, const int16_t *samples, int32_t gain,
                         kws_complex_t *z)
{
    const int32_t *hann = kws_at(spec, spec->hann);
    const uint16_t *place = kws_at(spec, spec->bit_reversed);
    for (const int16_t *end = samples + spec->frame_samples; samples != end; samples += 2) {
        kws_complex_t *point = &z[*place++];
        point->re = half_product(samples[0] * gain, *hann++);
        point->im = half_product(samples[1] * gain, *hann++);
    }
}

KWS_INLINE kws_complex_t shifted(kws_complex_t z, int bits)
{
    return (kws_complex_t){z.re >> bits, z.im >> bits};
}

KWS_INLINE kws_complex_t sum_of(kws_complex_t a, kws_complex_t b)
{
    return (kws_complex_t){plus(a.re, b.re), plus(a.im, b.im)};
}

KWS_INLINE kws_complex_t difference_of(kws_complex_t a, kws_complex_t b)
{
    return (kws_complex_t){minus(a.re, b.re), minus(a.im, b.im)};
}

/* Every `stride`th point from `z` is rotated and quartered. */
KWS_INLINE void rotate(kws_complex_t *z, uint32_t left, uint32_t stride, kws_complex_t turn)
{
    for (;; z += stride) {
        *z = rotated(*z, turn);
        if (--left == 0) break;
    }
}

/* Four points that lie `span` apart. The last three are first divided by 2^`bits`. */
KWS_INLINE void butterfly(kws_complex_t *z, uint32_t span, int bits)
{
    kws_complex_t *second = z + span, *third = second + span, *last = third + span;
    const kws_complex_t c = shifted(*third, bits), d = shifted(*last, bits);
    kws_complex_t odd = sum_of(c, d), turned = {minus(c.im, d.im), minus(d.re, c.re)};
    KWS_SETTLE(turned.re);
    KWS_SETTLE(turned.im);
    const kws_complex_t a = shifted(*z, 2), b = shifted(*second, bits);
    const kws_complex_t even = sum_of(a, b), rest = difference_of(a, b);
    *z = sum_of(even, odd);
    *third = difference_of(even, odd);
    *second = sum_of(rest, turned);
    *last = difference_of(rest, turned);
}

/* Radix 4, in place, after a pass of radix 2 if need be. The result is divided by `points`. */
static void transform(kws_complex_t *z, uint32_t points, const kws_complex_t *turns)
{
    uint32_t span = points & 0x55555555u ? 1 : 2;
    for (uint32_t i = 0; span == 2 && i < points; i += 2) {
        const kws_complex_t a = shifted(z[i], 1), b = shifted(z[i + 1], 1);
        z[i] = sum_of(a, b), z[i + 1] = difference_of(a, b);
    }
    for (uint32_t groups = points / (4 * span); groups; span *= 4, groups /= 4) {
        for (uint32_t i = 1; i < span; i++) {
            const kws_complex_t *turn = turns + 3 * i * groups;
            rotate(z + i + span, groups, 4 * span, turn[0]);
            rotate(z + i + 2 * span, groups, 4 * span, turn[1]);
            rotate(z + i + 3 * span, groups, 4 * span, turn[2]);
        }
        for (kws_complex_t *group = z; group != z + points; group += 4 * span) {
            butterfly(group, span, 2);
            for (kws_complex_t *point = group + 1; point != group + span; point++) {
                butterfly(point, span, 0);
            }
        }
    }
}

/* From the spectrum of the complex points to that of the real samples. */
static void unpair(kws_complex_t *z, uint32_t points, const kws_complex_t *twiddle)
{
    z[points] = z[0];
    for (kws_complex_t *low = z, *high = z + points; low <= high; low++, high--, twiddle++) {
        const kws_complex_t a = *low, b = *high;
        const kws_complex_t even = {plus(a.re, b.re) >> 1, minus(a.im, b.im) >> 1};
        const kws_complex_t twice_odd = {plus(a.im, b.im), minus(b.re, a.re)};
        const kws_complex_t odd = rotated(twice_odd, *twiddle);
        low->re = plus(even.re, odd.re);
        low->im = plus(even.im, odd.im);
        high->re = minus(even.re, odd.re);
        high->im = minus(odd.im, even.im);
    }
}

KWS_INLINE int leading_zeros(uint64_t x)
{
#if defined(__GNUC__) && defined(__ARM_FEATURE_CLZ)
    return __builtin_clzll(x);
#else
    int zeros = 0;
    for (; !(x >> 56); x <<= 8) zeros += 8;
    for (; !(x >> 63); x <<= 1) zeros++;
    return zeros;
#endif
}

static int8_t feature_of(uint64_t power, int32_t offset, const int32_t *octave_steps)
{
    if (power == 0) return KWS_SILENT_FEATURE;
    const int zeros = leading_zeros(power), octave = 63 - zeros;
    const uint32_t mantissa = (uint32_t)(power << zeros >> 32);
    const int32_t *below = &octave_steps[(mantissa >> 25) & 63];
    const int32_t along = (int32_t)((mantissa >> 9) & 0xFFFF);
    int32_t between = ((below[1] - below[0]) * along) >> 16;
    if (KWS_WITH_PHONES) { /* the logarithm bulges above its chord */
        between += (between * (0x10000 - along) / (int32_t)(mantissa >> 24) + 0xC000) >> 16;
    }
    const int32_t level = offset + octave * octave_steps[64] + below[0] + between;
    const int32_t feature = (level + 0x8000) >> 16;
    return (int8_t)(feature < INT8_MIN ? INT8_MIN : feature > INT8_MAX ? INT8_MAX : feature);
}

void kws_frontend_encode(const kws_frontend_spec_t *spec, const int16_t *samples,
                         kws_complex_t *spectrum, int8_t *features)
{
    const int louder = spare_bits(samples, spec->frame_samples);
    apply_window(spec, samples, INT32_C(65536) << louder, spectrum);
    transform(spectrum, spec->frame_samples / 2, kws_at(spec, spec->turns));
    unpair(spectrum, spec->frame_samples / 2, kws_at(spec, spec->twiddles));

    /* Weighting amplitudes by the root, not powers by the weight, keeps the sum in 64 bits. */
    const int32_t *root = kws_at(spec, spec->mel_roots);
    const kws_band_t *band = kws_at(spec, spec->mel_bands);
    for (const kws_band_t *end = band + spec->bands; band != end; band++) {
        const kws_complex_t *bin = &spectrum[band->first_bin];
        uint64_t power = 0;
        for (int left = band->bins; left > 0; left--, bin++, root++) {
            const int32_t re = half_product(bin->re, *root), im = half_product(bin->im, *root);
            power += (uint64_t)((int64_t)re * re);
            power += (uint64_t)((int64_t)im * im);
        }
        const int32_t offset = band->offset - 2 * louder * spec->octave_steps[64];
        *features++ = feature_of(power, offset, spec->octave_steps);
    }
}

static bool factors_are_valid(kws_bytes_t section, uint32_t offset, uint32_t count)
{
    if (!kws_holds(section, offset, count, sizeof(kws_complex_t))) return false;
    const kws_complex_t *factors = kws_at(section.data, offset);
    for (uint32_t i = 0; i < count; i++) {
        if (factors[i].im == INT32_MIN) return false;
    }
    return true;
}

static bool transform_is_valid(kws_bytes_t section)
{
    const kws_frontend_spec_t *spec = section.data;
    const uint32_t points = spec->frame_samples / 2;
    if (!kws_holds(section, spec->hann, spec->frame_samples, sizeof(int32_t)) ||
        !kws_holds(section, spec->bit_reversed, points, sizeof(uint16_t)) ||
        !factors_are_valid(section, spec->turns, points / 4 * 3) ||
        !factors_are_valid(section, spec->twiddles, points / 2 + 1)) {
        return false;
    }
    const uint16_t *places = kws_at(spec, spec->bit_reversed);
    for (uint32_t i = 0; i < points; i++) {
        if (places[i] >= points) return false;
    }
    return true;
}

static bool mel_is_valid(kws_bytes_t section)
{
    const kws_frontend_spec_t *spec = section.data;
    if (!kws_holds(section, spec->mel_bands, spec->bands, sizeof(kws_band_t))) return false;
    const kws_band_t *bands = kws_at(spec, spec->mel_bands);
    uint32_t roots = 0;
    for (uint32_t i = 0; i < spec->bands; i++) {
        if ((uint32_t)bands[i].first_bin + bands[i].bins > spec->frame_samples / 2 + 1 ||
            !kws_between(-(1 << 30), (uint32_t)bands[i].offset, 1 << 30)) {
            return false;
        }
        roots += bands[i].bins;
    }
    for (int i = 0; i < 64; i++) {
        const uint32_t rise = (uint32_t)spec->octave_steps[i + 1] - (uint32_t)spec->octave_steps[i];
        if (rise > INT16_MAX) return false;
    }
    return spec->octave_steps[0] == 0 && kws_holds(section, spec->mel_roots, roots, sizeof(int32_t));
}

KWS_COLD
bool kws_frontend_check(kws_bytes_t section)
{
    const kws_frontend_spec_t *spec = section.data;
    return section.size >= sizeof *spec && kws_between(4, spec->frame_samples, 4096) &&
           (spec->frame_samples & (spec->frame_samples - 1)) == 0 &&
           kws_between(1, spec->step_samples, (int32_t)spec->frame_samples) &&
           kws_between(1, spec->bands, 256) &&
           kws_holds(section, spec->known_features, spec->bands, 1) &&
           transform_is_valid(section) && mel_is_valid(section);
}
