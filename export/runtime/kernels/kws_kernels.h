/* SPDX-License-Identifier: Apache-2.0 */
/* int8 kernels, bit-exact with TensorFlow Lite's reference ones. Tensors are [height][width]
 * [channels]. A layer can be computed a few positions at a time.
 */
#ifndef KWS_KERNELS_H
#define KWS_KERNELS_H

#include "kws_blob.h"
#include "kws_fixed.h"

/* For each word of the deepest filter: two patches as 16-bit values, and again as bytes. */
#define KWS_SCRATCH_PER_WORD 6

typedef struct {
    uint32_t offset; /* in the arena */
    uint16_t height, width;
    uint32_t channels;
    int8_t zero_point, padding[3];
} kws_tensor_t;

/* How a filter or a pool slides over its input. */
typedef struct {
    uint16_t height, width;
    uint16_t stride_down, stride_across;
    uint16_t pad_top, pad_left;
} kws_sliding_t;

/* The real number multiplier / 2^(31 + shift). */
typedef struct {
    int32_t multiplier, shift;
} kws_scale_t;

typedef struct {
    int32_t bias; /* with the input's zero point folded in */
    kws_scale_t scale;
} kws_filter_t;

enum {
    KWS_KERNEL_CONVOLVE,
    KWS_KERNEL_ADD,
    KWS_KERNEL_AVERAGE_POOL,
    KWS_KERNEL_MAX_POOL,
    KWS_KERNEL_SOFTMAX,
#if KWS_WITH_PHONES
    KWS_KERNEL_DEPTHWISE, /* along time alone, with no padding; its weights are [channels][height] */
    KWS_KERNEL_COPY,
#endif
    KWS_KERNELS
};

typedef struct {
    uint32_t kernel;
    uint32_t positions_per_step;
    kws_tensor_t input, other, output; /* `other` is the second term of a sum */
    kws_sliding_t sliding;
    kws_scale_t input_scale, other_scale, output_scale;
    int32_t nudge;    /* 0 or KWS_NUDGE, away from zero: see kws_requantize */
    uint32_t filters; /* the offset of kws_filter_t[filters], padded to an even count */
    uint32_t weights; /* the offset of int8_t[filters / 2][depth / 4][2][4], padded with zeros */
} kws_layer_t;

/* A network's section of a blob. The layers follow it. */
typedef struct {
    uint32_t scratch_words, arena_bytes, layer_count;
} kws_network_spec_t;

static inline const kws_layer_t *kws_layers(const kws_network_spec_t *spec)
{
    return (const kws_layer_t *)(spec + 1);
}

typedef struct {
    const kws_network_spec_t *spec;
    int8_t *arena;
    uint32_t *scratch;
    uint32_t first, end; /* output positions, counted row by row */
} kws_slice_t;

typedef void kws_kernel_t(const kws_layer_t *layer, const kws_slice_t *slice);

/* Every output saturates to int8. That is also the ReLU, whose zero point is -128. */
kws_kernel_t kws_convolve, kws_add, kws_average_pool, kws_max_pool, kws_softmax;
#if KWS_WITH_PHONES
kws_kernel_t kws_depthwise, kws_copy;
#endif

#define KWS_NUDGE (INT32_C(1) << 30)
#define KWS_LEAST_SHIFT 2

/* For a shift of at least KWS_LEAST_SHIFT. With KWS_NUDGE, this is TFLite's two roundings,
 * kws_shift_down(kws_multiply(sum, multiplier), shift), in one product. With none, it
 * rounds once, as the phone network needs. */
KWS_INLINE int8_t kws_requantize(int32_t sum, kws_scale_t scale, int32_t nudge, int32_t zero_point)
{
    const int32_t sign = sum >> 31;
    const int64_t wide = (int64_t)sum * scale.multiplier + ((nudge ^ sign) - sign);
    const int32_t halves = (int32_t)(wide >> 32) >> (scale.shift - KWS_LEAST_SHIFT);
    return kws_saturate_half(halves + (2 * zero_point + 1));
}

/* The part of a filter or a pool that lies on the input. */
typedef struct {
    uint32_t offset; /* of its first value, in the arena */
    uint32_t rows, columns;
    uint32_t rows_above, columns_before; /* of padding */
} kws_span_t;

KWS_INLINE kws_span_t kws_span_at(const kws_layer_t *layer, uint32_t position)
{
    const kws_tensor_t *in = &layer->input;
    const kws_sliding_t *sliding = &layer->sliding;
    const uint32_t row = position / layer->output.width, column = position % layer->output.width;
    const int32_t y = (int32_t)row * sliding->stride_down - sliding->pad_top;
    const int32_t x = (int32_t)column * sliding->stride_across - sliding->pad_left;
    const int32_t top = y < 0 ? 0 : y, left = x < 0 ? 0 : x;
    const int32_t bottom = y + sliding->height < in->height ? y + sliding->height : in->height;
    const int32_t right = x + sliding->width < in->width ? x + sliding->width : in->width;
    const kws_span_t span = {
        in->offset + (uint32_t)(top * in->width + left) * in->channels,
        (uint32_t)(bottom - top), (uint32_t)(right - left),
        (uint32_t)(top - y), (uint32_t)(left - x),
    };
    return span;
}

#endif
