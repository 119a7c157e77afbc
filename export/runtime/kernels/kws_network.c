/* SPDX-License-Identifier: Apache-2.0 */
/* Walks the list of layers, one slice of one layer per step. */
#include "kws_network.h"

#include <string.h>

#include "kws_kernels.h"

static int8_t *arena_of(kws_network_t *network)
{
    const kws_network_spec_t *spec = network->spec;
    return (int8_t *)(network->memory + spec->scratch_words);
}

static uint32_t positions_of(const kws_layer_t *layer)
{
    return (uint32_t)layer->output.height * layer->output.width;
}

uint32_t kws_network_bytes(const void *section)
{
    const kws_network_spec_t *spec = section;
    return 4 * spec->scratch_words + spec->arena_bytes;
}

KWS_COLD
uint32_t kws_network_steps(const void *section)
{
    const kws_network_spec_t *spec = section;
    uint32_t steps = 0;
    for (uint32_t i = 0; i < spec->layer_count; i++) {
        const kws_layer_t *layer = &kws_layers(spec)[i];
        steps += (positions_of(layer) + layer->positions_per_step - 1) / layer->positions_per_step;
    }
    return steps;
}

KWS_COLD
bool kws_network_init(kws_network_t *network)
{
    const kws_network_spec_t *spec = network->spec;
    /* A patch's padding is read, if only to meet zeros. */
    memset(network->memory, 0, spec->scratch_words * sizeof *network->memory);
    return true;
}

int8_t *kws_network_begin(kws_network_t *network)
{
    network->layer = network->position = 0;
    return arena_of(network) + kws_layers(network->spec)[0].input.offset;
}

const int8_t *kws_network_step(kws_network_t *network)
{
    const kws_network_spec_t *spec = network->spec;
    const kws_layer_t *layer = &kws_layers(spec)[network->layer];
    const uint32_t positions = positions_of(layer);
    const uint32_t end = network->position + layer->positions_per_step;
    const kws_slice_t slice = {
        spec, arena_of(network), network->memory, network->position,
        end < positions ? end : positions,
    };
    switch (layer->kernel) {
    case KWS_KERNEL_CONVOLVE: kws_convolve(layer, &slice); break;
    case KWS_KERNEL_ADD: kws_add(layer, &slice); break;
    case KWS_KERNEL_AVERAGE_POOL: kws_average_pool(layer, &slice); break;
    case KWS_KERNEL_MAX_POOL: kws_max_pool(layer, &slice); break;
    case KWS_KERNEL_SOFTMAX: kws_softmax(layer, &slice); break;
#if KWS_WITH_PHONES
    case KWS_KERNEL_DEPTHWISE: kws_depthwise(layer, &slice); break;
    case KWS_KERNEL_COPY: kws_copy(layer, &slice); break;
#endif
    }
    network->position = end < positions ? end : 0;
    if (network->position != 0 || ++network->layer < spec->layer_count) return NULL;
    return slice.arena + layer->output.offset;
}

#if KWS_WITH_PHONES
int8_t *kws_network_outputs(kws_network_t *network)
{
    return arena_of(network);
}

bool kws_network_keeps(const void *section, uint64_t bytes)
{
    const kws_network_spec_t *spec = section;
    return bytes <= spec->arena_bytes;
}
#endif
