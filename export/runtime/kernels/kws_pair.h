/* SPDX-License-Identifier: Apache-2.0 */
/* The inner loop of a convolution: two patches of the input meet two filters at a time, so that
 * every value loaded is used twice. One kws_pair_*.c is compiled, and all give the same bits.
 * Define KWS_PLAIN_KERNELS to have the reference on any core.
 */
#ifndef KWS_PAIR_H
#define KWS_PAIR_H

#include "kws_kernels.h"

#if defined(KWS_PLAIN_KERNELS) || UINTPTR_MAX != UINT32_MAX
#define KWS_PAIR_PLAIN
#elif !defined(__GNUC__) || !defined(__thumb2__) || defined(__ARM_BIG_ENDIAN)
#define KWS_PAIR_PACKED
#elif defined(__ARM_FEATURE_MVE)
#define KWS_PAIR_HELIUM
#elif defined(__ARM_FEATURE_SIMD32)
#define KWS_PAIR_DSP
#else
#define KWS_PAIR_PACKED
#endif

typedef struct {
    const uint32_t *a, *b; /* the patches, four values to a word */
    int8_t *out_a, *out_b;
    uint32_t words;
    uint32_t *room; /* for four times as many; two words beyond it may be read */
    const kws_filter_t *filters;
    const int8_t *weights;
    uint32_t channels;
    int32_t nudge, zero_point;
} kws_pair_t;

/* Writes every channel of both outputs. */
void kws_filter_pair(const kws_pair_t *pair);

/* The sums of filters f and g over patches a and b. */
typedef struct {
    int32_t fa, fb, ga, gb;
} kws_tile_t;

/* Adds the products of two filters' weights with the patches. */
typedef kws_tile_t kws_accumulate_t(kws_tile_t biases, const int8_t *weights,
                                    const kws_pair_t *pair);

KWS_INLINE void kws_filter_by_tiles(const kws_pair_t *pair, kws_accumulate_t *accumulate)
{
    const kws_pair_t p = *pair; /* or each byte that is written might have changed it */
    const kws_filter_t *f = p.filters;
    const int8_t *weights = p.weights;
    int8_t *out_a = p.out_a, *out_b = p.out_b;
    for (int32_t left = (int32_t)p.channels; left > 0; left -= 2, f += 2, weights += 8 * p.words) {
        const kws_tile_t biases = {f[0].bias, f[0].bias, f[1].bias, f[1].bias};
        const kws_tile_t t = accumulate(biases, weights, &p);
        const kws_scale_t first = f[0].scale, second = f[1].scale;
        *out_a++ = kws_requantize(t.fa, first, p.nudge, p.zero_point);
        *out_b++ = kws_requantize(t.fb, first, p.nudge, p.zero_point);
        if (left == 1) break;
        *out_a++ = kws_requantize(t.ga, second, p.nudge, p.zero_point);
        *out_b++ = kws_requantize(t.gb, second, p.nudge, p.zero_point);
    }
}

#endif
