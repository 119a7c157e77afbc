/* SPDX-License-Identifier: Apache-2.0 */
/* The layers that have no weights: sums and pools. */
#include <stdbool.h>

#include "kws_fixed.h"
#include "kws_kernels.h"

KWS_INLINE int32_t scaled(int32_t x, kws_scale_t scale)
{
    return kws_shift_down(kws_multiply(x, scale.multiplier), scale.shift);
}

void kws_add(const kws_layer_t *layer, const kws_slice_t *slice)
{
    const int32_t headroom = INT32_C(1) << 20;
    const int8_t *a = slice->arena + layer->input.offset, *b = slice->arena + layer->other.offset;
    int8_t *out = slice->arena + layer->output.offset;
    const kws_layer_t own = *layer; /* or each byte that is written might have changed it */
    const uint32_t end = slice->end * layer->output.channels;
    for (uint32_t i = slice->first * layer->output.channels; i < end; i++) {
        const int32_t x = scaled((a[i] - own.input.zero_point) * headroom, own.input_scale);
        const int32_t y = scaled((b[i] - own.other.zero_point) * headroom, own.other_scale);
        out[i] = kws_requantize(x + y, own.output_scale, KWS_NUDGE, own.output.zero_point);
    }
}

static void pool(const kws_layer_t *layer, const kws_slice_t *slice, bool average)
{
    const uint32_t channels = layer->input.channels, input_row = layer->input.width * channels;
    int8_t *out = slice->arena + layer->output.offset + slice->first * channels;
    for (uint32_t position = slice->first; position < slice->end; position++) {
        const kws_span_t span = kws_span_at(layer, position);
        const int32_t count = (int32_t)(span.rows * span.columns);
        for (uint32_t channel = 0; channel < channels; channel++) {
            int32_t sum = 0, most = INT8_MIN;
            for (uint32_t row = 0; row < span.rows; row++) {
                const int8_t *in = slice->arena + span.offset + row * input_row + channel;
                for (uint32_t i = 0; i < span.columns * channels; i += channels) {
                    sum += in[i];
                    if (in[i] > most) most = in[i];
                }
            }
            *out++ = (int8_t)(average ? (sum + (sum > 0 ? count : -count) / 2) / count : most);
        }
    }
}

void kws_average_pool(const kws_layer_t *layer, const kws_slice_t *slice)
{
    pool(layer, slice, true);
}

void kws_max_pool(const kws_layer_t *layer, const kws_slice_t *slice)
{
    pool(layer, slice, false);
}
