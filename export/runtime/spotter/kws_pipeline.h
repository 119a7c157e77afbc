/* SPDX-License-Identifier: Apache-2.0 */
/* The runtime: one feature stream, any number of detectors on it, and their events. kws_config.h
 * says which parts it has. kws_spotter.h wraps it around the model that was exported with it.
 *
 * Work is done in slices, so that no call keeps the microphone waiting. The detections depend on
 * the audio alone, not on how it is cut into blocks or which calls do the work. Calls on one
 * pipeline must not interrupt each other.
 */
#ifndef KWS_PIPELINE_H
#define KWS_PIPELINE_H

#include "kws_detector.h"
#include "kws_events.h"
#include "kws_features.h"
#if KWS_WITH_DECIDER
#include "kws_decider.h"
#endif

#ifdef __cplusplus
extern "C" {
#endif

typedef enum {
    KWS_IDLE,    /* nothing to do until there is more audio */
    KWS_BUSY,    /* work remains */
    KWS_DETECTED /* a step wrote a detection; work may remain */
} kws_status_t;

typedef enum {
    KWS_SELFTEST_PASSED,
    KWS_SELFTEST_FRONTEND,
    KWS_SELFTEST_NETWORK,
    KWS_SELFTEST_SMOOTHER,
    KWS_SELFTEST_MODEL, /* the blob that is linked in is damaged */
    KWS_SELFTEST_SEARCH,
    KWS_SELFTEST_MEMORY /* TensorFlow Lite Micro's kernels need a larger arena */
} kws_selftest_t;

/* It must not call the pipeline that calls it. */
typedef void kws_on_detection_t(const kws_detection_t *detection, void *context);

/* Its fields are private. */
typedef struct {
    kws_features_t features;
    kws_detector_t *detectors;
    uint32_t detector_count;
    kws_events_t events;

    uint64_t heard_samples;
    uint32_t pace;       /* steps per frame that keep up with any audio */
    uint32_t owed_steps; /* for the frames of the last feed */
    uint32_t done_steps; /* by the caller since then */
    bool flushing;
#if KWS_WITH_DECIDER
    kws_decider_t decider;
#endif
} kws_pipeline_t;

/* Checks `count` blobs, and starts their detectors at sample zero in `memory`. The blobs and the
 * memory must stay where they are, unchanged. After a refusal the pipeline and the memory are as
 * they were, so an earlier model goes on listening. */
kws_error_t kws_pipeline_load(kws_pipeline_t *pipeline, const kws_bytes_t *blobs, size_t count,
                              void *memory, size_t memory_bytes);

/* The same without the checks, for blobs that are part of the firmware. */
kws_error_t kws_pipeline_load_trusted(kws_pipeline_t *pipeline, const kws_bytes_t *blobs,
                                      size_t count, void *memory, size_t memory_bytes);

/* What kws_pipeline_load needs for these blobs, or 0 if it would refuse them. */
size_t kws_pipeline_memory_bytes(const kws_bytes_t *blobs, size_t count);

/* Starts again at sample zero. The words and their settings stay. */
void kws_pipeline_reset(kws_pipeline_t *pipeline);

/* Takes all of the samples, does the share of work that keeps up with them, and passes each
 * detection to `on_detection`. After KWS_BUSY, a caller with time to spare may call again with no
 * samples, to have its detections sooner. */
kws_status_t kws_pipeline_listen(kws_pipeline_t *pipeline, const int16_t *samples, size_t count,
                                 kws_on_detection_t *on_detection, void *context);

/* For callers that schedule the work themselves. Turns samples into features, and returns how many
 * it took: fewer than `count` only during a flush, or while KWS_WAITING_EVENTS detections wait for
 * a step. If the caller steps too seldom to keep up, it runs the detectors too. */
size_t kws_pipeline_feed(kws_pipeline_t *pipeline, const int16_t *samples, size_t count);

/* Does one slice of the work that waits. */
kws_status_t kws_pipeline_step(kws_pipeline_t *pipeline, kws_detection_t *detection);

/* Ends the audio. Step, or listen to no samples, until KWS_IDLE for its last words. The pipeline
 * is then at sample zero. */
void kws_pipeline_flush(kws_pipeline_t *pipeline);

/* Checks each stage of a loaded pipeline against answers computed in Python, and names the first
 * that is wrong. The pipeline is then at sample zero. */
kws_selftest_t kws_pipeline_selftest(kws_pipeline_t *pipeline);

#if KWS_WITH_DECIDER
/* From 0 (fewest false accepts) to 100 (fewest misses): of the word with that label, or for NULL of
 * every word that has none of its own. False if there is no such word, or no such sensitivity. */
bool kws_pipeline_set_sensitivity(kws_pipeline_t *pipeline, const char *word, int sensitivity);

/* Whether the word is reported. False if there is no such word. */
bool kws_pipeline_enable(kws_pipeline_t *pipeline, const char *word, bool enabled);

/* Whether a wake word has armed the other words. */
bool kws_pipeline_armed(const kws_pipeline_t *pipeline);
#endif

#if KWS_WITH_PHONES
/* Also listens for `phones`, which are written as `kws info --keyword` prints them:
 * "/HH EY/ /T OW S T ER/". A label that the phone detector has gets one more pronunciation. A new
 * one should be in lower case, and must stay where it is, unchanged. The error is KWS_ERROR_KEYWORD,
 * or KWS_ERROR_MEMORY once the export's spare phones are used up. */
kws_error_t kws_pipeline_add_keyword(kws_pipeline_t *pipeline, const char *label,
                                     const char *phones);
#endif

#ifdef __cplusplus
}
#endif

#endif
