/* SPDX-License-Identifier: Apache-2.0 */
/* The words of a spotter: what each is for, and the settings that may change while it runs. */
#ifndef KWS_VOCABULARY_H
#define KWS_VOCABULARY_H

#include "kws_blob.h"
#include "kws_events.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Sensitivity runs from 0, for the fewest false accepts, to this, for the fewest misses. */
#define KWS_MOST_SENSITIVE 100

typedef struct {
    uint32_t label;   /* the offset of a C string */
    uint32_t key;     /* the same in lower case, without punctuation, with a space between words */
    uint32_t letters; /* of the label */
    uint8_t sensitivity;
    uint8_t has_own_sensitivity;
    uint8_t wakes;
    uint8_t left_out; /* it is listened for, so as not to pass for another, but never reported */
} kws_word_spec_t;

/* How a detector is to listen for one word. */
typedef struct {
    uint8_t sensitivity;
    bool admitted; /* it counts now, so is listened for */
    bool armed;    /* a command is expected, so its threshold is eased */
} kws_tuning_t;

typedef struct kws_word {
    struct kws_word *next;
    const char *label, *key;
    uint32_t letters;
    uint16_t detector;
    uint8_t sensitivity;
    bool has_own_sensitivity, wakes, left_out, enabled;
    kws_tuning_t tuning; /* follows the settings, but only between the detectors' steps */
} kws_word_t;

typedef struct {
    kws_word_t *words;   /* of every detector, as a list */
    uint8_t sensitivity; /* of those that have none of their own */
    bool has_wake_words;
    bool changed; /* since the detectors were tuned */
} kws_vocabulary_t;

/* One detector's detection, with what is needed to weigh it against another's. */
typedef struct {
    const kws_word_t *word;
    int64_t start, end; /* the samples between which the word lies */
    uint16_t keyword, score, full_score;
    bool eased; /* it passed only because a command was expected */
} kws_sighting_t;

/* How many whole steps fit in a span of samples, which may be negative. A span is far less than a
 * day, so a small core needs no 64-bit division. */
static inline int32_t kws_divide_down(int64_t samples, uint32_t step)
{
    if (samples >= 0) return (int32_t)(((uint32_t)samples & INT32_MAX) / step);
    return -1 - (int32_t)(((uint32_t)~samples & INT32_MAX) / step);
}

/* Whether `section` has `count` valid kws_word_spec_t at `offset`. */
bool kws_words_check(kws_bytes_t section, uint32_t offset, uint32_t count);

/* Fills in a detector's `words` from the specs at `offset` in its section, and lists them. */
void kws_vocabulary_load(kws_vocabulary_t *vocabulary, uint16_t detector, kws_word_t *words,
                         const void *section, uint32_t offset, uint32_t count);

/* The same for one word that has only a label. */
void kws_vocabulary_add(kws_vocabulary_t *vocabulary, uint16_t detector, kws_word_t *word,
                        const char *label);

/* Whether a word that can be reported has `name` as its label or its key. */
bool kws_word_is_named(const kws_word_t *word, const char *name);

/* Each is false, and changes nothing, if no word has that name or the value is out of range. */
bool kws_vocabulary_set_sensitivity(kws_vocabulary_t *vocabulary, const char *name, int value);
bool kws_vocabulary_switch(kws_vocabulary_t *vocabulary, const char *name, bool enabled);

#ifdef __cplusplus
}
#endif

#endif
