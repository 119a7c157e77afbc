/* SPDX-License-Identifier: Apache-2.0 */
/* Convolutions, and dense layers as convolutions of one position. Two patches of the input meet
 * two filters at a time, so that every value loaded is used twice.
 */
#include <string.h>

#include "kws_fixed.h"
#include "kws_kernels.h"

/* The sums of filters f and g over patches a and b. */
typedef struct {
    int32_t fa, fb, ga, gb;
} tile_t;

#if defined(__GNUC__) && defined(__ARM_FEATURE_SIMD32) && defined(__thumb2__) && \
    !defined(__ARM_BIG_ENDIAN)

/* SMLAD multiplies pairs of 16-bit values, and SXTB16 takes those from alternate bytes. So four
 * values of each patch become the words a0 a2, b0 b2, a1 a3, b1 b3. */
static const void *prepare(uint32_t *patches, uint32_t words)
{
    uint32_t *const wide = patches + 2 * words;
    uint32_t *to = wide;
    for (uint32_t i = 0; i < words; i++, to += 4) {
        const uint32_t a = patches[i], b = patches[words + i];
        __asm__("sxtb16 %0, %1" : "=r"(to[0]) : "r"(a));
        __asm__("sxtb16 %0, %1" : "=r"(to[1]) : "r"(b));
        __asm__("sxtb16 %0, %1, ror #8" : "=r"(to[2]) : "r"(a));
        __asm__("sxtb16 %0, %1, ror #8" : "=r"(to[3]) : "r"(b));
    }
    return wide;
}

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
static inline tile_t accumulate(tile_t t, const int8_t *weights, const void *wide, uint32_t words)
{
    uint32_t f, g, a, b, pair;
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

#else

static const void *prepare(uint32_t *patches, uint32_t words)
{
    (void)words;
    return patches;
}

static inline tile_t accumulate(tile_t t, const int8_t *weights, const void *both, uint32_t words)
{
    const int8_t *a = both, *b = a + 4 * words;
    for (const int8_t *const end = b; a != end; a += 4, b += 4, weights += 8) {
        const int8_t *f = weights, *g = weights + 4;
        t.fa += f[0] * a[0], t.fb += f[0] * b[0], t.ga += g[0] * a[0], t.gb += g[0] * b[0];
        t.fa += f[1] * a[1], t.fb += f[1] * b[1], t.ga += g[1] * a[1], t.gb += g[1] * b[1];
        t.fa += f[2] * a[2], t.fb += f[2] * b[2], t.ga += g[2] * a[2], t.gb += g[2] * b[2];
        t.fa += f[3] * a[3], t.fb += f[3] * b[3], t.ga += g[3] * a[3], t.gb += g[3] * b[3];
    }
    return t;
}

#endif

/* Copies the inputs under the filter into a row. Those beyond the edge are the zero point. */
static void gather(const kws_layer_t *layer, const int8_t *arena, uint32_t position, int8_t *patch)
{
    const kws_tensor_t *in = &layer->input;
    const kws_span_t span = kws_span_at(layer, position);
    const uint32_t patch_row = layer->sliding.width * in->channels;
    const uint32_t input_row = in->width * in->channels, bytes = span.columns * in->channels;
    if (span.rows * span.columns < (uint32_t)layer->sliding.height * layer->sliding.width) {
        memset(patch, in->zero_point, layer->sliding.height * patch_row);
        patch += span.rows_above * patch_row + span.columns_before * in->channels;
    }
    const int8_t *from = arena + span.offset;
    for (uint32_t row = 0; row < span.rows; row++) {
        memcpy(patch + row * patch_row, from + row * input_row, bytes);
    }
}

void kws_convolve(const kws_layer_t *layer, const kws_slice_t *slice)
{
    const uint32_t depth = layer->input.channels * layer->sliding.height * layer->sliding.width;
    const uint32_t words = (depth + 3) / 4, channels = layer->output.channels;
    const int32_t nudge = layer->nudge, zero_point = layer->output.zero_point;
    int8_t *const output = slice->arena + layer->output.offset;

    for (uint32_t a = slice->first; a < slice->end; a += 2) {
        const uint32_t b = a + 1 < slice->end ? a + 1 : a; /* an odd one out is done twice */
        gather(layer, slice->arena, a, (int8_t *)slice->scratch);
        gather(layer, slice->arena, b, (int8_t *)(slice->scratch + words));
        const void *patches = prepare(slice->scratch, words);

        int8_t *out_a = output + a * channels, *out_b = output + b * channels;
        const kws_filter_t *f = kws_at(slice->spec, layer->filters);
        const int8_t *weights = kws_at(slice->spec, layer->weights);
        for (int32_t left = (int32_t)channels; left > 0; left -= 2, f += 2, weights += 8 * words) {
            tile_t t = {f[0].bias, f[0].bias, f[1].bias, f[1].bias};
            t = accumulate(t, weights, patches, words);
            const kws_scale_t first = f[0].scale, second = f[1].scale;
            *out_a++ = kws_requantize(t.fa, first, nudge, zero_point);
            *out_b++ = kws_requantize(t.fb, first, nudge, zero_point);
            if (left == 1) break;
            *out_a++ = kws_requantize(t.ga, second, nudge, zero_point);
            *out_b++ = kws_requantize(t.gb, second, nudge, zero_point);
        }
    }
}
