/* SPDX-License-Identifier: Apache-2.0 */
/* For Arm's DSP extension, as in the Cortex-M4, M7 and M33. */
#include "kws_pair.h"

#ifdef KWS_PAIR_DSP

#define FOUR_PRODUCTS(rotation)                  \
    "ldrd %[a], %[b], [%[wide]], #8\n"           \
    "sxtb16 %[pair], %[f]" rotation "\n"         \
    "smlad %[fa], %[pair], %[a], %[fa]\n"        \
    "smlad %[fb], %[pair], %[b], %[fb]\n"        \
    "sxtb16 %[pair], %[g]" rotation "\n"         \
    "smlad %[ga], %[pair], %[a], %[ga]\n"        \
    "smlad %[gb], %[pair], %[b], %[gb]\n"
#define ONE_WORD "ldrd %[f], %[g], [%[weights]], #8\n" FOUR_PRODUCTS("") FOUR_PRODUCTS(", ror #8")

/* Sixteen MACs in fifteen instructions. That takes twelve registers, and a compiler would spill. */
KWS_INLINE kws_tile_t accumulate(kws_tile_t t, const int8_t *weights, const kws_pair_t *patches)
{
    const uint32_t *wide = patches->room;
    uint32_t words = patches->words, f, g, a, b, pair;
    __asm__("lsrs %[words], %[words], #1\n"
            "bcc 1f\n" ONE_WORD
            "1: lsrs %[words], %[words], #1\n"
            "bcc 2f\n" ONE_WORD ONE_WORD
            "2: beq 4f\n"
            "3:\n" ONE_WORD ONE_WORD ONE_WORD ONE_WORD
            "subs %[words], %[words], #1\n"
            "bne 3b\n"
            "4:"
            : [fa] "+r"(t.fa), [fb] "+r"(t.fb), [ga] "+r"(t.ga), [gb] "+r"(t.gb),
              [weights] "+r"(weights), [wide] "+r"(wide), [words] "+r"(words),
              [f] "=r"(f), [g] "=r"(g), [a] "=r"(a), [b] "=r"(b), [pair] "=r"(pair)
            :
            : "cc", "memory");
    return t;
}

/* SMLAD multiplies pairs of 16-bit values, and SXTB16 takes those from alternate bytes. So four
 * values of each patch become the words a0 a2, b0 b2, a1 a3, b1 b3. */
void kws_filter_pair(const kws_pair_t *pair)
{
    const uint32_t *next_a = pair->a, *next_b = pair->b;
    for (uint32_t *to = pair->room, *const end = to + 4 * pair->words; to != end; to += 4) {
        const uint32_t a = *next_a++, b = *next_b++;
        __asm__("sxtb16 %0, %1" : "=r"(to[0]) : "r"(a));
        __asm__("sxtb16 %0, %1" : "=r"(to[1]) : "r"(b));
        __asm__("sxtb16 %0, %1, ror #8" : "=r"(to[2]) : "r"(a));
        __asm__("sxtb16 %0, %1, ror #8" : "=r"(to[3]) : "r"(b));
    }
    kws_filter_by_tiles(pair, accumulate);
}

#endif
