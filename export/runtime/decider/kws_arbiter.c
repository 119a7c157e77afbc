/* SPDX-License-Identifier: Apache-2.0 */
#include "kws_arbiter.h"

#include <string.h>

#define NOT_WITHIN (-1)

/* How many words of a longer `phrase` follow `part`, if it is in there. */
static int32_t words_after(const char *part, const char *phrase)
{
    for (const char *start = phrase; *start; start++) {
        if (start != phrase && start[-1] != ' ') continue;
        const char *unmatched = part, *rest = start;
        while (*unmatched && *unmatched == *rest) unmatched++, rest++;
        if (!*unmatched && (*rest == ' ' || (!*rest && start != phrase))) {
            int32_t words = 0;
            while (*rest) words += *rest++ == ' ';
            return words;
        }
    }
    return NOT_WITHIN;
}

/* A detector has already chosen between its own words. */
static bool rivals(const kws_sighting_t *one, const kws_sighting_t *other)
{
    return one->word->detector != other->word->detector && one->start < other->end &&
           other->start < one->end;
}

static bool contains(const kws_sighting_t *one, const kws_sighting_t *other)
{
    return words_after(other->word->key, one->word->key) != NOT_WITHIN;
}

/* The other is one of its words, or a faint, shorter one in the same place. */
static bool explains(const kws_sighting_t *one, const kws_sighting_t *other)
{
    bool fainter = other->eased && other->word->letters < one->word->letters;
    return rivals(one, other) && (contains(one, other) || fainter);
}

/* A longer word explains more of the sound, and is less often heard by chance. */
static bool beats(const kws_sighting_t *one, const kws_sighting_t *other)
{
    if (contains(one, other) || contains(other, one)) return contains(one, other);
    if (one->eased != other->eased) return other->eased;
    if (one->word->letters != other->word->letters) return one->word->letters > other->word->letters;
    return (uint32_t)one->score * other->full_score > (uint32_t)other->score * one->full_score;
}

static void drop(kws_claims_t *claims, uint32_t index)
{
    kws_claim_t *gap = claims->all + index;
    memmove(gap, gap + 1, (--claims->count - index) * sizeof *gap);
}

static void append(kws_claims_t *claims, const kws_sighting_t *sighting, int64_t due)
{
    if (claims->count == KWS_CLAIMS) drop(claims, 0);
    claims->all[claims->count++] = (kws_claim_t){*sighting, due};
}

static int64_t due_sample(const kws_arbiter_t *a, const kws_sighting_t *sighting)
{
    const kws_word_t *word = sighting->word;
    bool contested = false;
    int32_t most_words = 0;
    for (const kws_word_t *other = a->vocabulary->words; other; other = other->next) {
        if (other->detector == word->detector) continue;
        if (!sighting->eased && other->letters <= word->letters) continue;
        const int32_t words = words_after(word->key, other->key);
        if (words > most_words) most_words = words;
        contested = true;
    }
    if (!contested || word->wakes) return 0;
    const int64_t going_on = (int64_t)a->spec->wait_samples_per_word * most_words;
    return sighting->end + a->spec->wait_samples + going_on;
}

static bool is_outdone(const kws_arbiter_t *a, const kws_sighting_t *sighting)
{
    for (uint32_t i = 0; i < a->held.count; i++) {
        const kws_sighting_t *held = &a->held.all[i].sighting;
        if (rivals(sighting, held) && !beats(sighting, held)) return true;
    }
    for (uint32_t i = 0; i < a->reported.count; i++) {
        if (rivals(sighting, &a->reported.all[i].sighting)) return true;
    }
    for (uint32_t i = 0; i < a->unwanted.count; i++) {
        if (explains(&a->unwanted.all[i].sighting, sighting)) return true;
    }
    return false;
}

void kws_arbiter_reset(kws_arbiter_t *a)
{
    a->held.count = a->reported.count = a->unwanted.count = 0;
}

void kws_arbiter_offer(kws_arbiter_t *a, const kws_sighting_t *sighting)
{
    if (is_outdone(a, sighting)) return;
    for (uint32_t i = a->held.count; i--;) {
        if (rivals(sighting, &a->held.all[i].sighting)) drop(&a->held, i);
    }
    append(&a->held, sighting, due_sample(a, sighting));
}

void kws_arbiter_veto(kws_arbiter_t *a, const kws_sighting_t *sighting)
{
    append(&a->unwanted, sighting, 0);
    for (uint32_t i = a->held.count; i--;) {
        if (explains(sighting, &a->held.all[i].sighting)) drop(&a->held, i);
    }
}

bool kws_arbiter_release(kws_arbiter_t *a, int64_t now, kws_sighting_t *sighting)
{
    bool due = a->held.count >= KWS_CLAIMS - 1; /* early is better than pushed out */
    for (uint32_t i = 0; i < a->held.count; i++) due |= a->held.all[i].due <= now;
    if (!due) return false;
    *sighting = a->held.all[0].sighting;
    drop(&a->held, 0);
    append(&a->reported, sighting, 0);
    return true;
}
