/* SPDX-License-Identifier: Apache-2.0 */
/* What spotter.js calls. Each instance of the module is one spotter. */
#include "about.h"
#include "kws_spotter.h"

#define EXPORT(name) __attribute__((export_name(#name))) name

__attribute__((import_module("js"), import_name("detected")))
void detected(const char *label, double time_s, double score);

static kws_spotter_t spotter;
static int16_t block[KWS_STEP_SAMPLES];
static char named[sizeof WEB_ABOUT]; /* that lists every label, so is longer than any */

const char *EXPORT(about)(void) { return WEB_ABOUT; }
char *EXPORT(word)(void) { return named; }
int16_t *EXPORT(samples)(void) { return block; }
size_t EXPORT(capacity)(void) { return KWS_STEP_SAMPLES; }

static void report(const kws_detection_t *found, void *context)
{
    (void)context;
    const double time_s = (double)found->sample / KWS_RATE_HZ;
    detected(found->label, time_s, (double)found->score / found->full_score);
}

bool EXPORT(start)(void)
{
    return kws_selftest(&spotter) == KWS_SELFTEST_PASSED && kws_init(&spotter);
}

/* A browser has time to spare, so no word waits for more audio. */
void EXPORT(listen)(size_t count)
{
    while (kws_listen(&spotter, block, count, report, NULL) != KWS_IDLE) count = 0;
}

void EXPORT(flush)(void)
{
    kws_flush(&spotter);
    listen(0);
}

void EXPORT(reset)(void) { kws_pipeline_reset(&spotter.pipeline); }
bool EXPORT(armed)(void) { return kws_armed(&spotter); }
bool EXPORT(enable)(const char *label, bool on) { return kws_enable(&spotter, label, on); }

bool EXPORT(setSensitivity)(const char *label, double value)
{
    return kws_set_sensitivity(&spotter, label, (int)(value * KWS_MOST_SENSITIVE + 0.5));
}
