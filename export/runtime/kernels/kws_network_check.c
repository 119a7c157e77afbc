/* SPDX-License-Identifier: Apache-2.0 */
/* What the kernels take for granted. A network that passes cannot reach outside its blob or its
 * memory, divide by zero, or overflow a sum.
 */
#include "kws_kernels.h"
#include "kws_network.h"

#define LARGEST (INT32_C(1) << 23) /* of any size: this many int8 values have an int32 sum */
#define LARGEST_PRODUCT (128 * 128)
#define MOST_SOFTMAX_INPUTS 4096 /* whose sum has 12 integer bits */

static uint64_t size_of(const kws_tensor_t *t)
{
    return (uint64_t)((uint32_t)t->height * t->width) * t->channels;
}

static bool tensor_is_valid(const kws_network_spec_t *spec, const kws_tensor_t *t)
{
    return size_of(t) > 0 && t->offset + size_of(t) <= spec->arena_bytes;
}

static bool input_is_valid(const kws_network_spec_t *spec, const kws_tensor_t *in,
                           const kws_tensor_t *out)
{
    return tensor_is_valid(spec, in) &&
           (in->offset + size_of(in) <= out->offset || out->offset + size_of(out) <= in->offset);
}

static bool scale_is_valid(kws_scale_t scale, int32_t least_shift, int32_t most_shift)
{
    return scale.multiplier >= 0 && scale.shift >= least_shift && scale.shift <= most_shift;
}

/* Along one axis, whether the filter meets the input at every output. */
static bool meets_input(uint32_t size, uint32_t stride, uint32_t pad, uint32_t in, uint32_t out)
{
    return pad < size && (out - 1) * stride < in + pad;
}

static bool sliding_is_valid(const kws_layer_t *layer)
{
    const kws_sliding_t *s = &layer->sliding;
    const kws_tensor_t *in = &layer->input, *out = &layer->output;
    return meets_input(s->height, s->stride_down, s->pad_top, in->height, out->height) &&
           meets_input(s->width, s->stride_across, s->pad_left, in->width, out->width);
}

/* Each has `depth` weights. */
static inline bool filters_are_valid(kws_bytes_t section, const kws_layer_t *layer, uint32_t count,
                                     uint32_t depth)
{
    if ((layer->nudge != 0 && layer->nudge != KWS_NUDGE) ||
        !kws_holds(section, layer->filters, count, sizeof(kws_filter_t)) ||
        !kws_holds(section, layer->weights, count, depth)) {
        return false;
    }
    const kws_filter_t *filters = kws_at(section.data, layer->filters);
    const int32_t most_bias = INT32_MAX - (int32_t)depth * LARGEST_PRODUCT;
    for (uint32_t i = 0; i < count; i++) {
        if (filters[i].bias < -most_bias || filters[i].bias > most_bias) return false;
        if (!scale_is_valid(filters[i].scale, KWS_LEAST_SHIFT, 31)) return false;
    }
    return true;
}

static bool convolution_is_valid(kws_bytes_t section, const kws_layer_t *layer)
{
    const kws_network_spec_t *spec = section.data;
    const uint32_t area = (uint32_t)layer->sliding.height * layer->sliding.width;
    if (!sliding_is_valid(layer)) return false;
    if ((uint64_t)area * layer->input.channels > UINT16_MAX) return false;
    const uint32_t depth = area * layer->input.channels, words = (depth + 3) / 4;
    return KWS_SCRATCH_PER_WORD * words <= spec->scratch_words &&
           filters_are_valid(section, layer, (layer->output.channels + 1) / 2 * 2, 4 * words);
}

static bool kernel_is_valid(kws_bytes_t section, const kws_layer_t *layer)
{
    const kws_tensor_t *in = &layer->input, *out = &layer->output;
    switch (layer->kernel) {
    case KWS_KERNEL_CONVOLVE:
        return convolution_is_valid(section, layer);
    case KWS_KERNEL_ADD:
        return input_is_valid(section.data, &layer->other, out) && size_of(in) == size_of(out) &&
               size_of(&layer->other) == size_of(out) && scale_is_valid(layer->input_scale, 0, 31) &&
               scale_is_valid(layer->other_scale, 0, 31) &&
               scale_is_valid(layer->output_scale, KWS_LEAST_SHIFT, 31);
    case KWS_KERNEL_SOFTMAX:
        return in->channels == size_of(out) && in->channels <= MOST_SOFTMAX_INPUTS &&
               scale_is_valid(layer->input_scale, -31, 0);
#if KWS_WITH_PHONES
    case KWS_KERNEL_DEPTHWISE:
        return in->width == 1 && out->width == 1 && in->channels == out->channels &&
               in->height + 1 == out->height + layer->sliding.height &&
               filters_are_valid(section, layer, out->channels, layer->sliding.height);
    case KWS_KERNEL_COPY:
        return size_of(in) == size_of(out);
#endif
    default: /* the pools */
        return in->channels == out->channels && sliding_is_valid(layer);
    }
}

KWS_COLD
kws_error_t kws_network_check(uint32_t kind, kws_bytes_t section, uint32_t inputs, uint32_t labels)
{
    if (kind != KWS_NETWORK_LAYERS) return KWS_ERROR_UNSUPPORTED;
    const kws_network_spec_t *spec = section.data;
    if (section.size < sizeof *spec || spec->scratch_words > LARGEST ||
        spec->arena_bytes > LARGEST || !spec->layer_count ||
        !kws_holds(section, sizeof *spec, spec->layer_count, sizeof(kws_layer_t))) {
        return KWS_ERROR_DAMAGED;
    }
    const kws_layer_t *first = kws_layers(spec), *last = first + spec->layer_count - 1;
    for (const kws_layer_t *layer = first; layer <= last; layer++) {
        if (layer->kernel >= KWS_KERNELS) return KWS_ERROR_UNSUPPORTED;
        if (!kws_between(1, layer->positions_per_step, LARGEST) ||
            !tensor_is_valid(spec, &layer->output) ||
            !input_is_valid(spec, &layer->input, &layer->output) ||
            !kernel_is_valid(section, layer)) {
            return KWS_ERROR_DAMAGED;
        }
    }
    const bool fits = size_of(&first->input) == inputs && size_of(&last->output) == labels;
    return fits ? KWS_OK : KWS_ERROR_DAMAGED;
}
