/* SPDX-License-Identifier: Apache-2.0 */
/* What firmware may change while it listens. */
#include "kws_pipeline.h"

bool kws_pipeline_set_sensitivity(kws_pipeline_t *p, const char *word, int sensitivity)
{
    return kws_vocabulary_set_sensitivity(&p->decider.vocabulary, word, sensitivity);
}

bool kws_pipeline_enable(kws_pipeline_t *p, const char *word, bool enabled)
{
    return kws_vocabulary_switch(&p->decider.vocabulary, word, enabled);
}

bool kws_pipeline_armed(const kws_pipeline_t *p)
{
    return p->decider.arming.armed;
}

#if KWS_WITH_PHONES
kws_error_t kws_pipeline_add_keyword(kws_pipeline_t *p, const char *label, const char *phones)
{
    kws_error_t error = KWS_ERROR_MEMORY;
    for (uint32_t i = 0; i < p->detector_count && error == KWS_ERROR_MEMORY; i++) {
        if (p->detectors[i].kind != KWS_SECTION_PHONE_DETECTOR) continue;
        kws_phone_detector_t *detector = &p->detectors[i].as.phones;
        error = kws_phone_detector_add(detector, &p->decider.vocabulary, label, phones);
    }
    return error;
}
#endif
