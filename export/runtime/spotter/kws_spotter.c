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
    if (error) return error == KWS_ERROR_MEMORY ? KWS_SELFTEST_NETWORK : KWS_SELFTEST_MODEL;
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
