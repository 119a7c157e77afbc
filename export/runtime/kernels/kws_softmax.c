/* SPDX-License-Identifier: Apache-2.0 */
/* Softmax in integers. Each rounding is where TensorFlow Lite has it, which makes it bit-exact. */
#include "kws_fixed.h"
#include "kws_kernels.h"

#define SUM_INTEGER_BITS 12

/* One copy, where kws_multiply would be inlined a dozen times. */
KWS_COLD
static int32_t times(int32_t a, int32_t b)
{
    return kws_multiply(a, b);
}

/* Q26 x <= 0 to Q31 exp(x): a Taylor series around -1/8, times a factor per whole quarter. */
static int32_t exponential(int32_t x)
{
    static const int32_t factors[] = { /* exp(-1/4), exp(-1/2), exp(-1) ... exp(-16) */
        1672461947, 1302514674, 790015084, 290630308, 39332535, 720401, 242,
    };
    const int32_t quarter = INT32_C(1) << 24, third = 715827883, exp_of_centre = 1895147668;
    if (x == 0) return INT32_MAX;

    const int32_t fraction = (x & (quarter - 1)) - quarter;
    const int32_t d = fraction * 32 + (INT32_C(1) << 28), d2 = times(d, d);
    const int32_t d3_and_d4 = times(d2, d) + kws_shift_down(times(d2, d2), 2);
    const int32_t series = d + kws_shift_down(times(d3_and_d4, third) + d2, 1);
    int32_t result = exp_of_centre + times(exp_of_centre, series);
    for (int bit = 0; bit < 7; bit++) {
        if ((fraction - x) & (quarter << bit)) result = times(result, factors[bit]);
    }
    return result;
}

/* Q31 x from 1 to 2, to Q31 1 / x, by Newton's method in Q29. */
static int32_t reciprocal(uint32_t x)
{
    const int32_t half = (int32_t)(x / 2), one = INT32_C(1) << 29;
    int32_t guess = 1515870810 + times(half, -1010580540); /* 48/17 - 32/17 half */
    for (int i = 0; i < 3; i++) guess += 4 * times(guess, one - times(half, guess));
    return guess < 2 * one ? 2 * guess : INT32_MAX;
}

/* The scale takes a difference of logits to Q26. Its shift is negative: to the left. */
static int32_t weight_of(int32_t below_best, kws_scale_t scale)
{
    if (below_best > (INT32_C(31) << 26) >> -scale.shift) return 0;
    return exponential(times(-(below_best << -scale.shift), scale.multiplier));
}

KWS_COLD
void kws_softmax(const kws_layer_t *layer, const kws_slice_t *slice)
{
    const int8_t *logits = slice->arena + layer->input.offset;
    int8_t *scores = slice->arena + layer->output.offset;
    const uint32_t count = layer->input.channels;

    int32_t best = INT8_MIN;
    for (uint32_t i = 0; i < count; i++) {
        if (logits[i] > best) best = logits[i];
    }
    uint32_t sum = 0;
    for (uint32_t i = 0; i < count; i++) {
        const int32_t weight = weight_of(best - logits[i], layer->input_scale);
        sum += (uint32_t)kws_shift_down(weight, SUM_INTEGER_BITS);
    }
    int32_t shift = SUM_INTEGER_BITS + 31 - 8;
    for (; !(sum >> 31); sum <<= 1) shift--;
    const int32_t inverse = reciprocal(sum);
    for (uint32_t i = 0; i < count; i++) {
        const int32_t weight = weight_of(best - logits[i], layer->input_scale);
        const int32_t share = times(inverse, weight);
        scores[i] = kws_saturate((shift < 32 ? kws_shift_down(share, shift) : 0) - 128);
    }
}
