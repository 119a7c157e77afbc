/* SPDX-License-Identifier: Apache-2.0 */
/* A window detector whose thresholds follow its words' tunings, and which can go back to the end
 * of a wake word. kws_detector.h describes each call. */
#ifndef KWS_TUNABLE_WINDOW_H
#define KWS_TUNABLE_WINDOW_H

#include "kws_vocabulary.h"
#include "kws_window_detector.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Its section of a blob. */
typedef struct {
    uint32_t catch_up_ticks; /* how far back it looks for a command that came before the event */
    int32_t gap_frames[2];   /* around a wake word's estimated end, where the gap after it may be */
    /* Offsets of arrays. */
    uint32_t words;      /* kws_word_spec_t[keywords] */
    uint32_t thresholds; /* uint16_t[unarmed, armed][sensitivities][keywords + 1]: each keyword's
                            in background speech, then the most that any needs in quiet */
    kws_section_t base;
} kws_tunable_window_spec_t;

typedef struct {
    kws_window_detector_t base;
    const kws_tunable_window_spec_t *spec;
    kws_word_t *words;
    kws_threshold_t *thresholds; /* as tuned */
    int64_t wake_end_frame;
    uint32_t history_frames, step_samples;
    bool gap_known;
    bool listening, armed; /* any of its words is admitted; is armed */
} kws_tunable_window_t;

kws_error_t kws_tunable_window_check(kws_bytes_t section, const kws_frontend_spec_t *frontend);
uint32_t kws_tunable_window_place(kws_tunable_window_t *window,
                                  const kws_tunable_window_spec_t *spec,
                                  const kws_frontend_spec_t *frontend, kws_memory_t *memory);
void kws_tunable_window_load_words(kws_tunable_window_t *window, uint16_t index,
                                   kws_vocabulary_t *vocabulary);
void kws_tunable_window_reset(kws_tunable_window_t *window);
void kws_tunable_window_tune(kws_tunable_window_t *window);
void kws_tunable_window_listen_from(kws_tunable_window_t *window, int64_t start, uint64_t frame);
bool kws_tunable_window_step(kws_tunable_window_t *window, const kws_features_t *features,
                             kws_sighting_t *sighting);

#ifdef __cplusplus
}
#endif

#endif
