/* Walks the list of layers, one slice of one layer per step. */
#include "kws_network.h"

#include <stddef.h>
#include <string.h>

#include "kws_kernels.h"

static int8_t *arena_of(kws_network_t *network)
{
    return (int8_t *)(network->memory + KWS_SCRATCH_WORDS);
}

bool kws_network_init(kws_network_t *network)
{
    memset(network, 0, sizeof *network); /* a patch's padding is read, if only to meet zeros */
    return true;
}

int8_t *kws_network_begin(kws_network_t *network)
{
    network->layer = network->position = 0;
    return arena_of(network) + kws_layers[0].input.offset;
}

const int8_t *kws_network_step(kws_network_t *network)
{
    const kws_layer_t *layer = &kws_layers[network->layer];
    const uint32_t positions = (uint32_t)layer->output.height * layer->output.width;
    const uint32_t end = network->position + layer->positions_per_step;
    const kws_slice_t slice = {
        arena_of(network), network->memory, network->position, end < positions ? end : positions,
    };
    layer->kernel(layer, &slice);

    network->position = slice.end % positions;
    if (network->position != 0 || ++network->layer < KWS_LAYERS) return NULL;
    return slice.arena + layer->output.offset;
}
