/* SPDX-License-Identifier: Apache-2.0 */
/* An int8 network: a window or a block of features in, scores or logits out. */
#ifndef KWS_NETWORK_H
#define KWS_NETWORK_H

#include "kws_blob.h"

#ifdef __cplusplus
extern "C" {
#endif

/* The kinds of network section. A runtime has the code for one of them. */
enum { KWS_NETWORK_LAYERS = 1, KWS_NETWORK_TFLM = 2 };

typedef struct {
    const void *spec;
    uint32_t *memory;         /* kws_network_bytes */
    uint32_t layer, position; /* where the next step begins */
} kws_network_t;

kws_error_t kws_network_check(uint32_t kind, kws_bytes_t section, uint32_t inputs, uint32_t labels);

uint32_t kws_network_bytes(const void *spec);

/* How many steps a run takes. */
uint32_t kws_network_steps(const void *spec);

/* Given `spec` and `memory`. Only TensorFlow Lite Micro can fail, for want of room. */
bool kws_network_init(kws_network_t *network);

/* Returns the place to write the next window, as [frames][bands]. */
int8_t *kws_network_begin(kws_network_t *network);

/* NULL until the last step, then the scores: s stands for the probability (s + 128) / 256. */
const int8_t *kws_network_step(kws_network_t *network);

#if KWS_WITH_PHONES
/* A streaming network's outputs, one after another. Those after the first begin with its state,
 * which the next run reads from the same place. */
int8_t *kws_network_outputs(kws_network_t *network);

/* Whether they have room for so many bytes. */
bool kws_network_keeps(const void *spec, uint64_t bytes);
#endif

#ifdef __cplusplus
}
#endif

#endif
