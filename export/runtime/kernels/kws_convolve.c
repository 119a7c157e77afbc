/* SPDX-License-Identifier: Apache-2.0 */
/* Convolutions, and dense layers as convolutions of one position, two positions at a time. */
#include "kws_pair.h"

/* Rows are short, and the memcpy of a small libc goes a byte at a time. */
KWS_INLINE void copy_row(int8_t *to, const int8_t *from, uint32_t bytes, bool aligned)
{
    const int8_t *const end = from + bytes;
    if (aligned) {
        do *(uint32_t *)(void *)to = *(const uint32_t *)(const void *)from, to += 4;
        while ((from += 4) != end);
    } else {
        do *to++ = *from++;
        while (from != end);
    }
}

/* The inputs under the filter, in a row: where they lie if they are in one already, or else copied
 * to `room`. Those beyond the edge are the zero point. */
static const uint32_t *gather(const kws_layer_t *layer, const int8_t *arena, uint32_t position,
                              uint32_t *room)
{
    const kws_tensor_t *in = &layer->input;
    const kws_span_t span = kws_span_at(layer, position);
    const uint32_t patch_row = layer->sliding.width * in->channels;
    const uint32_t input_row = in->width * in->channels, bytes = span.columns * in->channels;
    const bool aligned = (in->offset | in->channels) % 4 == 0;
    const int8_t *from = arena + span.offset;
    int8_t *patch = (int8_t *)room;
    if (span.rows * span.columns < (uint32_t)layer->sliding.height * layer->sliding.width) {
        const uint32_t padding = (uint8_t)in->zero_point * UINT32_C(0x01010101);
        for (uint32_t i = (layer->sliding.height * patch_row + 3) / 4; i--;) room[i] = padding;
        patch += span.rows_above * patch_row + span.columns_before * in->channels;
    } else if (aligned && (span.rows == 1 || bytes == input_row)) {
        return (const uint32_t *)(const void *)from;
    }
    for (uint32_t row = 0; row < span.rows; row++) {
        copy_row(patch + row * patch_row, from + row * input_row, bytes, aligned);
    }
    return room;
}

void kws_convolve(const kws_layer_t *layer, const kws_slice_t *slice)
{
    const uint32_t depth = layer->input.channels * layer->sliding.height * layer->sliding.width;
    const uint32_t words = (depth + 3) / 4, channels = layer->output.channels;
    int8_t *const output = slice->arena + layer->output.offset;
    uint32_t *const patches = slice->scratch + 4 * words;
    kws_pair_t pair = {
        .words = words,
        .room = slice->scratch,
        .filters = kws_at(slice->spec, layer->filters),
        .weights = kws_at(slice->spec, layer->weights),
        .channels = channels,
        .nudge = layer->nudge,
        .zero_point = layer->output.zero_point,
    };
    for (uint32_t a = slice->first; a < slice->end; a += 2) {
        const uint32_t b = a + 1 < slice->end ? a + 1 : a; /* an odd one out is done twice */
        pair.a = gather(layer, slice->arena, a, patches);
        pair.b = gather(layer, slice->arena, b, patches + words);
        pair.out_a = output + a * channels;
        pair.out_b = output + b * channels;
        kws_filter_pair(&pair);
    }
}
