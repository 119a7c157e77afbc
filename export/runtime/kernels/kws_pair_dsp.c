/* SPDX-License-Identifier: Apache-2.0 */
/* For Arm's DSP extension, as in the Cortex-M4, M7 and M33. */
#include "kws_pair.h"

#ifdef KWS_PAIR_DSP

#define TWO_PRODUCTS(filter, rotation, pair, a, b)            \
    "sxtb16 " pair ", %[" filter "]" rotation "\n"            \
    "smlad %[" filter "a], " pair ", " a ", %[" filter "a]\n" \
    "smlad %[" filter "b], " pair ", " b ", %[" filter "b]\n"

/* Sixteen MACs in fourteen instructions. Each word's LDM also loads the first half of the next. It
 * needs registers in order, and GCC cannot always spare four low ones. */
#define ONE_WORD                                       \
    "ldrd %[f], %[g], [%[weights]], #8\n"              \
    TWO_PRODUCTS("f", "", "r8", "r12", "lr")           \
    TWO_PRODUCTS("g", "", "r8", "r12", "lr")           \
    "ldmia %[wide]!, {r8, r10, r12, lr}\n"             \
    TWO_PRODUCTS("f", ", ror #8", "%[f]", "r8", "r10") \
    TWO_PRODUCTS("g", ", ror #8", "%[g]", "r8", "r10")
#define BYTES_PER_WORD (14 * 4) /* of that code */

/* This takes twelve registers, and a compiler would spill. The first pass jumps into the loop. */
KWS_INLINE kws_tile_t accumulate(kws_tile_t t, const int8_t *weights, const kws_pair_t *pair)
{
    const uint32_t *wide = pair->room;
    const uintptr_t end = (uintptr_t)(wide + 4 * pair->words + 2);
    uint32_t f = (0 - pair->words) % 8 * BYTES_PER_WORD, g;
    __asm__("ldrd r12, lr, [%[wide]], #8\n"
            "add pc, %[f]\n"
            "nop\n"
            "1:\n" ONE_WORD ONE_WORD ONE_WORD ONE_WORD ONE_WORD ONE_WORD ONE_WORD ONE_WORD
            "ldr %[f], %[end]\n"
            "cmp %[wide], %[f]\n"
            "bne 1b"
            : [fa] "+r"(t.fa), [fb] "+r"(t.fb), [ga] "+r"(t.ga), [gb] "+r"(t.gb),
              [weights] "+r"(weights), [wide] "+r"(wide), [f] "+r"(f), [g] "=&r"(g)
            : [end] "m"(end)
            : "r8", "r10", "r12", "lr", "cc", "memory");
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
