/* The int8 network: a window of codes in, a score per label out. */
#ifndef KWS_NETWORK_H
#define KWS_NETWORK_H

#include <stdbool.h>
#include <stdint.h>

#include "kws_model.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct {
    uint32_t layer, position; /* where the next step begins */
    uint32_t memory[KWS_NETWORK_WORDS];
} kws_network_t;

bool kws_network_init(kws_network_t *network);

/* Returns the place to write the next window, as [KWS_WINDOW_FRAMES][KWS_BANDS]. */
int8_t *kws_network_begin(kws_network_t *network);

/* NULL until the last step, then KWS_LABELS scores: s stands for the probability (s + 128) / 256. */
const int8_t *kws_network_step(kws_network_t *network);

#ifdef __cplusplus
}
#endif

#endif
