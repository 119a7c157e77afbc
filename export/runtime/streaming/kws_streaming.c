/* SPDX-License-Identifier: Apache-2.0 */
/* The layers that only the phone network has. Its state stays in the arena, where
 * copies put it in front of each layer's new frames, and then put the newest back. */
#include <string.h>

#include "kws_kernels.h"

void kws_copy(const kws_layer_t *layer, const kws_slice_t *slice)
{
    const uint32_t channels = layer->output.channels, skipped = slice->first * channels;
    int8_t *arena = slice->arena + skipped;
    memcpy(arena + layer->output.offset, arena + layer->input.offset,
           (slice->end - slice->first) * channels);
}

void kws_depthwise(const kws_layer_t *layer, const kws_slice_t *slice)
{
    const uint32_t channels = layer->output.channels, taps = layer->sliding.height;
    const int32_t nudge = layer->nudge, zero_point = layer->output.zero_point;
    const kws_filter_t *filters = kws_at(slice->spec, layer->filters);
    int8_t *out = slice->arena + layer->output.offset + slice->first * channels;

    for (uint32_t position = slice->first; position < slice->end; position++) {
        const int8_t *frames = slice->arena + layer->input.offset + position * channels;
        const int8_t *weights = kws_at(slice->spec, layer->weights);
        for (uint32_t channel = 0; channel < channels; channel++) {
            int32_t sum = filters[channel].bias;
            for (uint32_t tap = 0; tap < taps; tap++) {
                sum += *weights++ * frames[tap * channels + channel];
            }
            *out++ = kws_requantize(sum, filters[channel].scale, nudge, zero_point);
        }
    }
}
