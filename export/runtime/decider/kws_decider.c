/* SPDX-License-Identifier: Apache-2.0 */
#include "kws_decider.h"

KWS_COLD
bool kws_decider_check(kws_bytes_t section)
{
    const kws_decider_spec_t *spec = section.data;
    return section.size >= sizeof *spec && spec->sensitivity <= KWS_MOST_SENSITIVE;
}

KWS_COLD
void kws_decider_init(kws_decider_t *d, const kws_decider_spec_t *spec)
{
    d->vocabulary = (kws_vocabulary_t){.sensitivity = (uint8_t)spec->sensitivity};
    for (uint32_t i = 0; i < d->detector_count; i++) {
        kws_detector_load_words(&d->detectors[i], (uint16_t)i, &d->vocabulary);
    }
    d->arbiter.spec = &spec->arbiter;
    d->arbiter.vocabulary = &d->vocabulary;
    d->arming = (kws_arming_t){.wake_samples = spec->wake_samples};
}

void kws_decider_reset(kws_decider_t *d)
{
    kws_arbiter_reset(&d->arbiter);
    d->arming.armed = d->undecided = false;
    d->vocabulary.changed = true;
}

static bool is_wanted(const kws_decider_t *d, const kws_word_t *word)
{
    return word->enabled && kws_arming_admits(&d->arming, &d->vocabulary, word);
}

static void tune(kws_decider_t *d)
{
    for (kws_word_t *word = d->vocabulary.words; word; word = word->next) {
        word->tuning.sensitivity = word->sensitivity;
        word->tuning.admitted = kws_arming_admits(&d->arming, &d->vocabulary, word);
        word->tuning.armed = d->arming.armed && !word->wakes;
    }
    for (uint32_t i = 0; i < d->detector_count; i++) kws_detector_tune(&d->detectors[i]);
    d->vocabulary.changed = false;
}

void kws_decider_step_detector(kws_decider_t *d, kws_detector_t *detector,
                               const kws_features_t *features)
{
    if (!d->undecided && d->vocabulary.changed) tune(d);
    d->frame = kws_detector_due_frame(detector);
    d->undecided = true;

    kws_sighting_t sighting;
    if (!kws_detector_step(detector, features, &sighting)) return;
    if (is_wanted(d, sighting.word)) {
        kws_arbiter_offer(&d->arbiter, &sighting);
    } else {
        kws_arbiter_veto(&d->arbiter, &sighting);
    }
}

static void report(kws_decider_t *d, const kws_sighting_t *sighting, uint64_t now,
                   kws_events_t *events)
{
    const kws_word_t *word = sighting->word;
    const kws_detection_t detection = {
        word->label, now, sighting->keyword, sighting->score, sighting->full_score, word->detector,
    };
    kws_events_put(events, &detection);
    kws_arming_hear(&d->arming, word, now);
    if (!word->wakes || !d->undecided) return;

    /* A wake word is decided after the command may have begun. */
    for (uint32_t i = 0; i < d->detector_count; i++) {
        kws_detector_listen_from(&d->detectors[i], sighting->end, d->frame);
    }
}

bool kws_decider_step(kws_decider_t *d, const kws_detector_t *next, uint64_t heard_samples,
                      kws_events_t *events)
{
    const bool ending = !next && !d->undecided;
    if (next && (!d->undecided || kws_detector_due_frame(next) == d->frame)) return false;
    if (ending && !kws_arbiter_holding(&d->arbiter)) return false;

    const uint64_t sample = d->frame * d->step_samples; /* beyond the audio, in a flush */
    const uint64_t now = ending || sample > heard_samples ? heard_samples : sample;
    const bool was_armed = d->arming.armed;
    kws_sighting_t sighting;
    if (kws_arbiter_release(&d->arbiter, ending ? INT64_MAX : (int64_t)now, &sighting)) {
        if (is_wanted(d, sighting.word)) report(d, &sighting, now, events);
    } else {
        if (!kws_arbiter_holding(&d->arbiter)) kws_arming_expire(&d->arming, now);
        d->undecided = false;
    }
    d->vocabulary.changed |= d->arming.armed != was_armed;
    return true;
}
