/* SPDX-License-Identifier: Apache-2.0 */
#include "kws_detector.h"

#if KWS_WITH_PHONES
#define BY_KIND(kind, window, phones) ((kind) == KWS_SECTION_TUNABLE_WINDOW ? (window) : (phones))
#else
#define BY_KIND(kind, window, phones) (window)
#endif

KWS_COLD
kws_error_t kws_detector_check(uint32_t kind, kws_bytes_t section,
                               const kws_frontend_spec_t *frontend)
{
    if (kind == KWS_SECTION_TUNABLE_WINDOW) return kws_tunable_window_check(section, frontend);
#if KWS_WITH_PHONES
    if (kind == KWS_SECTION_PHONE_DETECTOR) return kws_phone_detector_check(section, frontend);
#endif
    return KWS_ERROR_UNSUPPORTED;
}

KWS_COLD
uint32_t kws_detector_place(kws_detector_t *d, uint32_t kind, const void *spec,
                            const kws_frontend_spec_t *frontend, kws_memory_t *memory)
{
    d->kind = kind;
    return BY_KIND(kind, kws_tunable_window_place(&d->as.window, spec, frontend, memory),
                   kws_phone_detector_place(&d->as.phones, spec, frontend, memory));
}

KWS_COLD
void kws_detector_load_words(kws_detector_t *d, uint16_t index, kws_vocabulary_t *vocabulary)
{
    BY_KIND(d->kind, kws_tunable_window_load_words(&d->as.window, index, vocabulary),
            kws_phone_detector_load_words(&d->as.phones, index, vocabulary));
}

void kws_detector_reset(kws_detector_t *d)
{
    BY_KIND(d->kind, kws_tunable_window_reset(&d->as.window),
            kws_phone_detector_reset(&d->as.phones));
}

kws_network_t *kws_detector_network(kws_detector_t *d)
{
    return BY_KIND(d->kind, &d->as.window.base.network, &d->as.phones.network);
}

kws_window_detector_t *kws_detector_window(kws_detector_t *d)
{
    return BY_KIND(d->kind, &d->as.window.base, NULL);
}

uint32_t kws_detector_pace(const kws_detector_t *d)
{
    return 1 + BY_KIND(d->kind, kws_window_detector_pace(&d->as.window.base),
                       kws_phone_detector_pace(&d->as.phones));
}

uint32_t kws_detector_tail_samples(const kws_detector_t *d, const kws_frontend_spec_t *frontend)
{
    return BY_KIND(d->kind, kws_window_detector_tail_samples(&d->as.window.base, frontend),
                   d->as.phones.spec->tail_samples);
}

uint64_t kws_detector_frame(const kws_detector_t *d)
{
    return BY_KIND(d->kind, d->as.window.base.frame, d->as.phones.frame);
}

uint64_t kws_detector_due_frame(const kws_detector_t *d)
{
    return BY_KIND(d->kind, d->as.window.base.due_frame,
                   kws_phone_detector_due_frame(&d->as.phones));
}

void kws_detector_tune(kws_detector_t *d)
{
    BY_KIND(d->kind, kws_tunable_window_tune(&d->as.window),
            kws_phone_detector_tune(&d->as.phones));
}

void kws_detector_listen_from(kws_detector_t *d, int64_t start, uint64_t frame)
{
    BY_KIND(d->kind, kws_tunable_window_listen_from(&d->as.window, start, frame),
            kws_phone_detector_listen_from(&d->as.phones, start));
}

bool kws_detector_step(kws_detector_t *d, const kws_features_t *features, kws_sighting_t *sighting)
{
    return BY_KIND(d->kind, kws_tunable_window_step(&d->as.window, features, sighting),
                   kws_phone_detector_step(&d->as.phones, features, sighting));
}
