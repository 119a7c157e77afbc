/* SPDX-License-Identifier: Apache-2.0 */
/* For 32-bit cores without SIMD, such as RV32, Xtensa and the Cortex-M0+ and M3.
 *
 * A value of each patch shares a word, as a + 65536 b, so one multiplication serves both. The sum
 * of two such products still has two 16-bit fields, once LIFT has made each positive.
 */
#include "kws_pair.h"

#ifdef KWS_PAIR_PACKED

#define LIFT 32767u
#define BOTH(value) ((value) * 0x10001u)

/* One filter's sums, modulo 2^32. */
typedef struct {
    uint32_t both, b;
} sums_t;

KWS_INLINE void add_two(sums_t *sums, const int8_t *weights, const uint32_t *packed)
{
    uint32_t two = BOTH(LIFT) + (uint32_t)weights[0] * packed[0];
    KWS_SETTLE(two);
    two += (uint32_t)weights[1] * packed[1];
    sums->both += two;
    sums->b += two >> 16;
    KWS_SETTLE(sums->both);
    KWS_SETTLE(sums->b);
}

KWS_INLINE void add_word(sums_t *f, sums_t *g, const int8_t *weights, const uint32_t *packed)
{
    add_two(f, weights, packed);
    add_two(g, weights + 4, packed);
    add_two(f, weights + 2, packed + 2);
    add_two(g, weights + 6, packed + 2);
}

KWS_INLINE kws_tile_t accumulate(kws_tile_t t, const int8_t *weights, const kws_pair_t *pair)
{
    const uint32_t lifted = 2 * pair->words * LIFT;
    const uint32_t f_start = (uint32_t)t.fa - lifted, g_start = (uint32_t)t.ga - lifted;
    sums_t f = {BOTH(f_start), f_start}, g = {BOTH(g_start), g_start};
    const uint32_t *packed = pair->room, *const end = packed + 4 * pair->words;
    for (; (end - packed) % 16; weights += 8, packed += 4) add_word(&f, &g, weights, packed);
    for (; packed != end; weights += 32, packed += 16) {
        add_word(&f, &g, weights, packed);
        add_word(&f, &g, weights + 8, packed + 4);
        add_word(&f, &g, weights + 16, packed + 8);
        add_word(&f, &g, weights + 24, packed + 12);
    }
    const kws_tile_t sums = {
        (int32_t)(f.both - (f.b << 16)), (int32_t)f.b,
        (int32_t)(g.both - (g.b << 16)), (int32_t)g.b,
    };
    return sums;
}

void kws_filter_pair(const kws_pair_t *pair)
{
    const int8_t *a = (const int8_t *)pair->a, *b = (const int8_t *)pair->b;
    uint32_t *to = pair->room;
    for (uint32_t *const end = to + 4 * pair->words; to != end; to += 4, a += 4, b += 4) {
        to[0] = (uint32_t)(a[0] + b[0] * 65536), to[1] = (uint32_t)(a[1] + b[1] * 65536);
        to[2] = (uint32_t)(a[2] + b[2] * 65536), to[3] = (uint32_t)(a[3] + b[3] * 65536);
    }
    kws_filter_by_tiles(pair, accumulate);
}

#endif
