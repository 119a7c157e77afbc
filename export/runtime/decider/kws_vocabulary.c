/* SPDX-License-Identifier: Apache-2.0 */
#include "kws_vocabulary.h"

KWS_COLD
bool kws_words_check(kws_bytes_t section, uint32_t offset, uint32_t count)
{
    if (!kws_holds(section, offset, count, sizeof(kws_word_spec_t))) return false;
    const kws_word_spec_t *specs = kws_at(section.data, offset);
    const size_t text_end = kws_text_end(section);
    for (const kws_word_spec_t *spec = specs; spec != specs + count; spec++) {
        if (spec->label >= text_end || spec->key >= text_end) return false;
        if (spec->sensitivity > KWS_MOST_SENSITIVE) return false;
    }
    return true;
}

static void enlist(kws_vocabulary_t *v, kws_word_t *word)
{
    word->next = v->words;
    v->words = word;
    v->has_wake_words |= word->wakes;
    v->changed = true;
}

KWS_COLD
void kws_vocabulary_load(kws_vocabulary_t *v, uint16_t detector, kws_word_t *words,
                         const void *section, uint32_t offset, uint32_t count)
{
    const kws_word_spec_t *spec = kws_at(section, offset);
    for (kws_word_t *word = words; word != words + count; word++, spec++) {
        *word = (kws_word_t){
            .label = kws_at(section, spec->label),
            .key = kws_at(section, spec->key),
            .letters = spec->letters,
            .detector = detector,
            .sensitivity = spec->sensitivity,
            .has_own_sensitivity = spec->has_own_sensitivity,
            .wakes = spec->wakes,
            .left_out = spec->left_out,
            .enabled = !spec->left_out,
        };
        enlist(v, word);
    }
}

void kws_vocabulary_add(kws_vocabulary_t *v, uint16_t detector, kws_word_t *word, const char *label)
{
    *word = (kws_word_t){
        .label = label,
        .key = label,
        .detector = detector,
        .sensitivity = v->sensitivity,
        .enabled = true,
    };
    for (const char *c = label; *c; c++) word->letters += (*c & 0xC0) != 0x80; /* of UTF-8 */
    enlist(v, word);
}

static bool same_text(const char *one, const char *other)
{
    while (*one && *one == *other) one++, other++;
    return *one == *other;
}

bool kws_word_is_named(const kws_word_t *word, const char *name)
{
    return name && !word->left_out && (same_text(word->label, name) || same_text(word->key, name));
}

bool kws_vocabulary_set_sensitivity(kws_vocabulary_t *v, const char *name, int value)
{
    if (value < 0 || value > KWS_MOST_SENSITIVE) return false;
    if (!name) v->sensitivity = (uint8_t)value;
    bool found = !name;
    for (kws_word_t *word = v->words; word; word = word->next) {
        const bool named = kws_word_is_named(word, name);
        if (named) found = word->has_own_sensitivity = true;
        if (named || (!name && !word->has_own_sensitivity)) word->sensitivity = (uint8_t)value;
    }
    v->changed |= found;
    return found;
}

bool kws_vocabulary_switch(kws_vocabulary_t *v, const char *name, bool enabled)
{
    bool found = false;
    for (kws_word_t *word = v->words; word; word = word->next) {
        if (kws_word_is_named(word, name)) found = true, word->enabled = enabled;
    }
    return found;
}
