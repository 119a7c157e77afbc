/* SPDX-License-Identifier: Apache-2.0 */
/* Keyword spotting with the exported model: 16 kHz mono samples in, detections out. No heap, no
 * floats, no global variables.
 *
 *     static kws_spotter_t spotter;
 *     kws_init(&spotter);
 *     for (;;) kws_listen(&spotter, samples, read_microphone(samples), on_detection, NULL);
 *
 * kws_pipeline.h describes each call, and loads other models.
 */
#ifndef KWS_SPOTTER_H
#define KWS_SPOTTER_H

#include "kws_model.h"
#include "kws_pipeline.h"

#ifdef __cplusplus
extern "C" {
#endif

/* What the exported model needs beside a kws_pipeline_t. */
#define KWS_MEMORY_BYTES \
    (KWS_ALIGNED(KWS_DETECTORS_BYTES) + KWS_BUFFER_BYTES + KWS_ALIGNED(4 * KWS_NETWORK_WORDS))

/* Too large for most stacks: make it static. Do not copy or move it after kws_init. */
typedef struct {
    kws_pipeline_t pipeline;
    uint64_t memory[KWS_MEMORY_BYTES / 8];
} kws_spotter_t;

/* The exported model, as in model.bin. */
extern const uint32_t kws_model_blob[KWS_BLOB_BYTES / 4];

/* Each detector's keywords in turn. A window model's are followed by "unknown" and "silence", which
 * are never detected. */
extern const char *const kws_labels[KWS_LABELS];

/* Starts, or starts again, at sample zero and as it was exported. Only a TensorFlow Lite Micro
 * network can fail. */
bool kws_init(kws_spotter_t *spotter);

/* Checks the exported blob, then each stage. It borrows the spotter: call kws_init afterwards. */
kws_selftest_t kws_selftest(kws_spotter_t *spotter);

/* Takes all of the samples, and passes each detection to `on_detection`. */
kws_status_t kws_listen(kws_spotter_t *spotter, const int16_t *samples, size_t count,
                        kws_on_detection_t *on_detection, void *context);

/* The two halves of kws_listen, for callers that schedule the work themselves. */
size_t kws_feed(kws_spotter_t *spotter, const int16_t *samples, size_t count);
kws_status_t kws_step(kws_spotter_t *spotter, kws_detection_t *detection);

/* Ends the audio. Step, or listen to no samples, until KWS_IDLE for its last words. */
void kws_flush(kws_spotter_t *spotter);

#if KWS_WITH_DECIDER
/* From 0 to 100: of one word, or for NULL of every word that has none of its own. */
bool kws_set_sensitivity(kws_spotter_t *spotter, const char *word, int sensitivity);

/* Switches a word off, or on again. */
bool kws_enable(kws_spotter_t *spotter, const char *word, bool enabled);

/* Whether a wake word has armed the other words. */
bool kws_armed(const kws_spotter_t *spotter);
#endif

#if KWS_WITH_PHONES
/* Also listens for `phones`, such as "/HH EY/ /T OW S T ER/". It keeps the pointer `label`. */
kws_error_t kws_add_keyword(kws_spotter_t *spotter, const char *label, const char *phones);
#endif

#ifdef __cplusplus
}
#endif

#endif
