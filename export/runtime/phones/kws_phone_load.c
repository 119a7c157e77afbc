/* SPDX-License-Identifier: Apache-2.0 */
/* Where a phone detector's keywords come from: its section of a blob, and later from firmware. */
#include <string.h>

#include "kws_phone_detector.h"

#define MOST_CHAINS 16384
#define MOST_CATCH_UP_BLOCKS 64
#define LONGEST_TAIL_SAMPLES (8 * KWS_RATE_HZ)

static bool costs_are_valid(const kws_cost_t *costs, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++) {
        if (!kws_cost_is_valid(costs[i])) return false;
    }
    return true;
}

static bool timing_is_valid(const kws_phone_detector_spec_t *spec,
                            const kws_frontend_spec_t *frontend)
{
    if (!kws_between(1, spec->block_frames, (int32_t)kws_backlog_frames(frontend)) ||
        !spec->stride || spec->block_frames % spec->stride ||
        !kws_between(1, spec->catch_up_blocks, MOST_CATCH_UP_BLOCKS)) {
        return false;
    }
    const uint32_t rows = kws_block_rows(spec), kept = spec->costs.kept_frames;
    return spec->tail_samples <= LONGEST_TAIL_SAMPLES && spec->catch_up_blocks * rows <= kept &&
           spec->search.longest_frames <= kept - rows && spec->known_frames <= kept &&
           spec->known_frames <= spec->search.longest_frames;
}

static bool chain_is_valid(kws_bytes_t section, const kws_chain_spec_t *chain)
{
    const kws_phone_detector_spec_t *spec = section.data;
    if (chain->keyword >= spec->keywords ||
        !kws_between(0, (uint32_t)chain->usual_limit, KWS_LARGEST_LIMIT) ||
        !kws_between(1, chain->phone_count, KWS_MOST_PHONES) ||
        !kws_holds(section, chain->terms, chain->phone_count, sizeof(kws_phone_terms_t)) ||
        !kws_holds(section, chain->weights, chain->phone_count, spec->costs.embedding) ||
        !kws_holds(section, chain->phones, chain->phone_count, 1)) {
        return false;
    }
    const uint8_t *phones = kws_at(spec, chain->phones);
    for (uint32_t i = 0; i < chain->phone_count; i++) {
        if (kws_phone_number(phones[i]) >= spec->costs.phones) return false;
    }
    return true;
}

static bool keywords_are_valid(kws_bytes_t section)
{
    const kws_phone_detector_spec_t *spec = section.data;
    if (!kws_between(1, spec->chains, MOST_CHAINS) || spec->keywords > spec->chains ||
        !kws_words_check(section, spec->words, spec->keywords) ||
        !kws_holds(section, spec->armed_leniencies, spec->keywords, sizeof(kws_cost_t)) ||
        !costs_are_valid(kws_at(spec, spec->armed_leniencies), spec->keywords) ||
        !kws_holds(section, spec->chain_specs, spec->chains, sizeof(kws_chain_spec_t))) {
        return false;
    }
    const kws_chain_spec_t *chains = kws_at(spec, spec->chain_specs);
    for (uint32_t i = 0; i < spec->chains; i++) {
        if (!chain_is_valid(section, &chains[i])) return false;
    }
    return true;
}

static bool enrolment_is_valid(kws_bytes_t section)
{
    const kws_phone_detector_spec_t *spec = section.data;
    const kws_cost_t most_per_phone = KWS_LARGEST_COST / KWS_MOST_PHONES;
    if (!spec->spare_chains) return !spec->spare_phones;
    return spec->spare_chains <= MOST_CHAINS && spec->spare_phones <= MOST_CHAINS &&
           kws_between(0, (uint32_t)spec->armed_leniency_per_phone, most_per_phone) &&
           kws_holds(section, spec->enrolment.offset, spec->enrolment.size, 1) &&
           kws_enrolment_check(kws_section_bytes(spec, &spec->enrolment), &spec->costs);
}

KWS_COLD
kws_error_t kws_phone_detector_check(kws_bytes_t section, const kws_frontend_spec_t *frontend)
{
    const kws_phone_detector_spec_t *spec = section.data;
    if (section.size < sizeof *spec || !kws_frame_costs_check(&spec->costs) ||
        !kws_search_check(&spec->search) || !timing_is_valid(spec, frontend) ||
        !costs_are_valid(spec->leniencies, KWS_MOST_SENSITIVE + 1) || !keywords_are_valid(section) ||
        !enrolment_is_valid(section) ||
        !kws_holds(section, spec->silent_state, spec->state_bytes, 1) ||
        !kws_holds(section, spec->network.offset, spec->network.size, 1)) {
        return KWS_ERROR_DAMAGED;
    }
    const kws_bytes_t network = kws_section_bytes(spec, &spec->network);
    const uint32_t inputs = spec->block_frames * frontend->bands, logits = kws_state_offset(spec);
    const kws_error_t error = kws_network_check(spec->network.kind, network, inputs, logits);
    if (error) return error;
    return kws_network_keeps(network.data, kws_output_bytes(spec)) ? KWS_OK : KWS_ERROR_DAMAGED;
}

KWS_COLD
uint32_t kws_phone_detector_place(kws_phone_detector_t *d, const kws_phone_detector_spec_t *spec,
                                  const kws_frontend_spec_t *frontend, kws_memory_t *memory)
{
    const kws_chain_spec_t *chains = kws_at(spec, spec->chain_specs);
    const uint32_t words = spec->keywords + spec->spare_chains;
    uint32_t phones = 0;
    for (uint32_t i = 0; i < spec->chains; i++) phones += chains[i].phone_count;

    d->spec = spec;
    d->frame_samples = spec->stride * frontend->step_samples;
    d->words = kws_take(memory, words * sizeof *d->words);
    d->armed_leniencies = kws_take(memory, words * sizeof *d->armed_leniencies);
    d->paths = kws_take(memory, phones * sizeof *d->paths);
    d->spare.terms = kws_take(memory, spec->spare_phones * sizeof *d->spare.terms);
    d->spare.weights = kws_take(memory, spec->spare_phones * spec->costs.embedding);
    d->spare.phones = kws_take(memory, spec->spare_phones);
    d->spare.paths = kws_take(memory, spec->spare_phones * sizeof *d->spare.paths);
    kws_frame_costs_place(&d->costs, &spec->costs, memory);

    kws_search_t *search = &d->search;
    search->spec = &spec->search;
    search->costs = &d->costs;
    search->chains = kws_take(memory, (spec->chains + spec->spare_chains) * sizeof *search->chains);
    search->leniencies = kws_take(memory, words * sizeof *search->leniencies);
    search->alignment.moves = kws_take(memory, spec->search.longest_frames * sizeof(kws_moves_t));

    d->network.spec = kws_at(spec, spec->network.offset);
    d->network.memory = kws_take(memory, kws_network_bytes(d->network.spec));
    return spec->catch_up_blocks * spec->block_frames;
}

KWS_COLD
void kws_phone_detector_load_words(kws_phone_detector_t *d, uint16_t index,
                                   kws_vocabulary_t *vocabulary)
{
    const kws_phone_detector_spec_t *spec = d->spec;
    d->index = index;
    d->spare.used = 0;
    d->word_count = spec->keywords;
    kws_vocabulary_load(vocabulary, index, d->words, spec, spec->words, spec->keywords);
    memcpy(d->armed_leniencies, kws_at(spec, spec->armed_leniencies),
           spec->keywords * sizeof(kws_cost_t));

    const kws_chain_spec_t *chain = kws_at(spec, spec->chain_specs);
    kws_paths_t *paths = d->paths;
    d->search.chain_count = spec->chains;
    for (uint32_t i = 0; i < spec->chains; i++, paths += chain->phone_count, chain++) {
        d->search.chains[i] = (kws_chain_t){
            .said = {kws_at(spec, chain->terms), kws_at(spec, chain->weights),
                              kws_at(spec, chain->phones), chain->phone_count},
            .paths = paths,
            .usual_limit = chain->usual_limit,
            .keyword = chain->keyword,
            .wait_frames = chain->wait_frames,
        };
    }
}

/* A match waits longer for each word by which another keyword goes on from it, or for each phone
 * more that one with the same first word has. */
static void wait_for(const kws_phone_detector_spec_t *spec, kws_chain_t *chain,
                     const kws_chain_t *longer)
{
    const kws_template_t *own = &chain->said, *other = &longer->said;
    const uint32_t as_prefix = kws_words_beyond(own, other) * spec->prefix_wait_frames;
    uint32_t as_rival = kws_phones_beyond(own, other) * spec->rival_wait_frames;
    if (as_rival > spec->most_rival_wait_frames) as_rival = spec->most_rival_wait_frames;
    const uint32_t more = as_prefix > as_rival ? as_prefix : as_rival;
    const uint16_t frames = (uint16_t)(spec->wait_frames + more);
    if (frames > chain->wait_frames) chain->wait_frames = frames;
}

/* The keyword of that name, which is new if there is none. */
static uint16_t keyword_named(kws_phone_detector_t *d, kws_vocabulary_t *vocabulary,
                              const char *label, uint32_t phones)
{
    uint32_t k = 0;
    while (k < d->word_count && !kws_word_is_named(&d->words[k], label)) k++;
    if (k == d->word_count) {
        kws_vocabulary_add(vocabulary, d->index, &d->words[d->word_count++], label);
        d->armed_leniencies[k] = (kws_cost_t)phones * d->spec->armed_leniency_per_phone;
        d->search.leniencies[k] = KWS_NOT_SOUGHT; /* until it is tuned */
    }
    return (uint16_t)k;
}

kws_error_t kws_phone_detector_add(kws_phone_detector_t *d, kws_vocabulary_t *vocabulary,
                                   const char *label, const char *phones)
{
    const kws_phone_detector_spec_t *spec = d->spec;
    kws_search_t *search = &d->search;
    if (search->chain_count == spec->chains + spec->spare_chains) return KWS_ERROR_MEMORY;
    if (!label || !*label || !phones) return KWS_ERROR_KEYWORD;
    const kws_enrolment_t enrolment = {kws_at(spec, spec->enrolment.offset), &spec->costs};
    uint8_t numbers[KWS_MOST_PHONES];
    const uint32_t count = kws_read_phones(enrolment, phones, numbers);
    if (!count) return KWS_ERROR_KEYWORD;
    if (count > spec->spare_phones - d->spare.used) return KWS_ERROR_MEMORY;

    const uint32_t first = d->spare.used;
    kws_phone_terms_t *terms = d->spare.terms + first;
    int8_t *weights = d->spare.weights + first * spec->costs.embedding;
    const kws_template_t said = {terms, weights, d->spare.phones + first, count};
    memcpy(d->spare.phones + first, numbers, count);
    d->spare.used += count;

    kws_chain_t *added = &search->chains[search->chain_count++];
    *added = (kws_chain_t){
        .said = said,
        .paths = d->spare.paths + first,
        .usual_limit = kws_enrol(enrolment, &said, terms, weights),
        .keyword = keyword_named(d, vocabulary, label, count),
        .wait_frames = spec->wait_frames,
    };
    kws_trellis_reset(&said, added->paths);
    for (kws_chain_t *other = search->chains; other != added; other++) {
        wait_for(spec, added, other);
        wait_for(spec, other, added);
    }
    return KWS_OK;
}
