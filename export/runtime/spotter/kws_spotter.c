/* SPDX-License-Identifier: Apache-2.0 */
#include "kws_spotter.h"

bool kws_init(kws_spotter_t *s)
{
    const kws_bytes_t blob = {kws_model_blob, sizeof kws_model_blob};
    return kws_pipeline_load_trusted(&s->pipeline, &blob, 1, s->memory, sizeof s->memory) == KWS_OK;
}

kws_selftest_t kws_selftest(kws_spotter_t *s)
{
    const kws_bytes_t blob = {kws_model_blob, sizeof kws_model_blob};
    const kws_error_t error = kws_pipeline_load(&s->pipeline, &blob, 1, s->memory, sizeof s->memory);
    if (error) return error == KWS_ERROR_MEMORY ? KWS_SELFTEST_MEMORY : KWS_SELFTEST_MODEL;
    return kws_pipeline_selftest(&s->pipeline);
}

kws_status_t kws_listen(kws_spotter_t *s, const int16_t *samples, size_t count,
                        kws_on_detection_t *on_detection, void *context)
{
    return kws_pipeline_listen(&s->pipeline, samples, count, on_detection, context);
}

size_t kws_feed(kws_spotter_t *s, const int16_t *samples, size_t count)
{
    return kws_pipeline_feed(&s->pipeline, samples, count);
}

kws_status_t kws_step(kws_spotter_t *s, kws_detection_t *detection)
{
    return kws_pipeline_step(&s->pipeline, detection);
}

void kws_flush(kws_spotter_t *s)
{
    kws_pipeline_flush(&s->pipeline);
}

#if KWS_WITH_DECIDER
bool kws_set_sensitivity(kws_spotter_t *s, const char *word, int sensitivity)
{
    return kws_pipeline_set_sensitivity(&s->pipeline, word, sensitivity);
}

bool kws_enable(kws_spotter_t *s, const char *word, bool enabled)
{
    return kws_pipeline_enable(&s->pipeline, word, enabled);
}

bool kws_armed(const kws_spotter_t *s)
{
    return kws_pipeline_armed(&s->pipeline);
}
#endif

#if KWS_WITH_PHONES
kws_error_t kws_add_keyword(kws_spotter_t *s, const char *label, const char *phones)
{
    return kws_pipeline_add_keyword(&s->pipeline, label, phones);
}
#endif
