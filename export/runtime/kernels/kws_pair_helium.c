/* SPDX-License-Identifier: Apache-2.0 */
/* For Helium, as in the Cortex-M55 and M85. A tile's four sums are the lanes of one vector. */
#include "kws_pair.h"

#ifdef KWS_PAIR_HELIUM

#include <arm_mve.h>

#define PRODUCTS(instruction)                 \
    instruction " %[fa], q0, q2\n"            \
    instruction " %[ga], q1, q2\n"            \
    instruction " %[fb], q0, q3\n"            \
    instruction " %[gb], q1, q3\n"

/* The first one to four words are loaded under a mask, so nothing is read beyond either array. Then
 * VLD2 parts the two filters, and 64 MACs take nine instructions. */
KWS_INLINE int32x4_t accumulate(const int8_t *weights, const kws_pair_t *pair, uint32x4_t alternate)
{
    const uint32_t first_words = (pair->words - 1) % 4 + 1;
    const uint32_t *a = pair->a, *b = pair->b;
    int32_t fa, fb, ga, gb;
    int32x4_t sums;
    __asm__("add %[fa], %[weights], #4\n"
            "vmrs %[fb], p0\n" /* Clang cannot be told that it is overwritten */
            "vctp.32 %[first]\n"
            "vpstttt\n"
            "vldrwt.u32 q0, [%[weights], %q[alternate]]\n"
            "vldrwt.u32 q1, [%[fa], %q[alternate]]\n"
            "vldrwt.u32 q2, [%[a]]\n"
            "vldrwt.u32 q3, [%[b]]\n"
            "vmsr p0, %[fb]\n" PRODUCTS("vmladav.s8")
            "add %[weights], %[weights], %[first], lsl #3\n"
            "add %[a], %[a], %[first], lsl #2\n"
            "add %[b], %[b], %[first], lsl #2\n"
            "wls lr, %[loops], 2f\n"
            "1: vld20.32 {q0, q1}, [%[weights]]\n"
            "vld21.32 {q0, q1}, [%[weights]]!\n"
            "vldrw.u32 q2, [%[a]], #16\n"
            "vldrw.u32 q3, [%[b]], #16\n" PRODUCTS("vmladava.s8")
            "le lr, 1b\n"
            "2: vmov %q[sums][2], %q[sums][0], %[fa], %[ga]\n"
            "vmov %q[sums][3], %q[sums][1], %[fb], %[gb]"
            : [sums] "=w"(sums), [fa] "=&Te"(fa), [fb] "=&Te"(fb), [ga] "=&Te"(ga),
              [gb] "=&Te"(gb), [weights] "+&r"(weights), [a] "+&l"(a), [b] "+&l"(b)
            : [first] "r"(first_words), [loops] "r"((pair->words - 1) / 4),
              [alternate] "w"(alternate)
            : "q0", "q1", "q2", "q3", "lr", "memory");
    return sums;
}

/* As kws_requantize. */
KWS_INLINE int32x4_t requantize(int32x4_t sums, int32x4_t multipliers, int32x4_t shifts,
                                const kws_pair_t *pair)
{
    sums = pair->nudge ? vaddq_s32(vqrdmulhq_s32(sums, multipliers), vshrq_n_s32(sums, 31))
                       : vqdmulhq_s32(sums, multipliers);
    sums = vaddq_n_s32(vrshlq_s32(sums, vnegq_s32(shifts)), pair->zero_point);
    return vshrq_n_s32(vqshlq_n_s32(sums, 24), 24);
}

void kws_filter_pair(const kws_pair_t *pair)
{
    const kws_pair_t p = *pair; /* or each byte that is written might have changed it */
    const uint32_t apart = (uint32_t)(p.out_b - p.out_a);
    const uint32x4_t alternate = {0, 8, 16, 24}, outputs = {0, apart, 1, apart + 1};
    const uint32x4_t filters = {0, 0, sizeof(kws_filter_t), sizeof(kws_filter_t)};
    const kws_filter_t *f = p.filters;
    const int8_t *weights = p.weights;
    int8_t *out = p.out_a;
    for (int32_t left = (int32_t)p.channels; left > 0; left -= 2, f += 2, out += 2) {
        int32x4_t sums = accumulate(weights, &p, alternate);
        weights += 8 * p.words;
        sums = requantize(vaddq_s32(sums, vldrwq_gather_offset_s32(&f->bias, filters)),
                          vldrwq_gather_offset_s32(&f->scale.multiplier, filters),
                          vldrwq_gather_offset_s32(&f->scale.shift, filters), &p);
        if (left > 1) {
            vstrbq_scatter_offset_s32(out, outputs, sums);
        } else {
            out[0] = (int8_t)sums[0], out[apart] = (int8_t)sums[1];
        }
    }
}

#endif
