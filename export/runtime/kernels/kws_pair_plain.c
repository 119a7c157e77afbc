/* SPDX-License-Identifier: Apache-2.0 */
/* The reference, which 64-bit machines use. */
#include "kws_pair.h"

#ifdef KWS_PAIR_PLAIN

KWS_INLINE kws_tile_t accumulate(kws_tile_t t, const int8_t *weights, const kws_pair_t *pair)
{
    const int8_t *a = (const int8_t *)pair->a, *b = (const int8_t *)pair->b;
    for (const int8_t *const end = a + 4 * pair->words; a != end; a += 4, b += 4, weights += 8) {
        const int8_t *f = weights, *g = weights + 4;
        t.fa += f[0] * a[0], t.fb += f[0] * b[0], t.ga += g[0] * a[0], t.gb += g[0] * b[0];
        t.fa += f[1] * a[1], t.fb += f[1] * b[1], t.ga += g[1] * a[1], t.gb += g[1] * b[1];
        t.fa += f[2] * a[2], t.fb += f[2] * b[2], t.ga += g[2] * a[2], t.gb += g[2] * b[2];
        t.fa += f[3] * a[3], t.fb += f[3] * b[3], t.ga += g[3] * a[3], t.gb += g[3] * b[3];
    }
    return t;
}

void kws_filter_pair(const kws_pair_t *pair)
{
    kws_filter_by_tiles(pair, accumulate);
}

#endif
