/* For Python to call: passes on the label of each word, and returns the result of the self-test. */
#include "kws_spotter.h"

static kws_spotter_t spotter;
static void (*on_label)(const char *);

static void pass_on(const kws_detection_t *found, void *context)
{
    (void)context;
    on_label(found->label);
}

int hear(const int16_t *samples, size_t count, void (*callback)(const char *))
{
    const kws_selftest_t result = kws_selftest(&spotter);
    if (result != KWS_SELFTEST_PASSED) return (int)result;
    kws_init(&spotter);
    on_label = callback;
    kws_listen(&spotter, samples, count, pass_on, NULL);
    return 0;
}
