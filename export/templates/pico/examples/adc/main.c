/* SPDX-License-Identifier: Apache-2.0 */
/* Prints the keywords that an analogue microphone on GP26 hears. */
#include <stdio.h>

#include "hardware/adc.h"
#include "hardware/irq.h"
#include "hardware/sync.h"
#include "kws_spotter.h"
#include "pico/stdlib.h"

#define ADC_CLOCK_HZ 48000000
#define RING_SAMPLES 2048 /* 128 ms */

static kws_spotter_t spotter;
static volatile int16_t ring[RING_SAMPLES];
static volatile uint32_t written;

static void on_conversion(void)
{
    while (!adc_fifo_is_empty()) {
        ring[written % RING_SAMPLES] = (int16_t)((adc_fifo_get() - 2048) * 16); /* from 12 bits */
        written++;
    }
}

static void start_microphone(void)
{
    adc_init();
    adc_gpio_init(26);
    adc_select_input(0);
    adc_set_clkdiv(ADC_CLOCK_HZ / KWS_RATE_HZ - 1);
    adc_fifo_setup(true, false, 1, false, false); /* no DMA; an interrupt at every sample */
    irq_set_exclusive_handler(ADC_IRQ_FIFO, on_conversion);
    irq_set_enabled(ADC_IRQ_FIFO, true);
    adc_irq_set_enabled(true);
    adc_run(true);
}

int main(void)
{
    stdio_init_all();
    while (kws_selftest(&spotter) != KWS_SELFTEST_PASSED || !kws_init(&spotter)) {
        puts("The self-test failed.");
        sleep_ms(1000);
    }
    start_microphone();
    for (uint32_t consumed = 0;;) {
        if (written - consumed > RING_SAMPLES) {
            puts("Audio was lost: use the tiny model.");
            consumed = written;
        }
        static int16_t samples[RING_SAMPLES];
        uint32_t count = 0;
        for (; count < RING_SAMPLES && consumed + count != written; count++) {
            samples[count] = ring[(consumed + count) % RING_SAMPLES];
        }
        consumed += kws_feed(&spotter, samples, count);

        kws_detection_t found;
        const kws_status_t status = kws_step(&spotter, &found);
        if (status == KWS_DETECTED) puts(found.label);
        while (status == KWS_IDLE && written - consumed < KWS_STEP_SAMPLES) __wfi();
    }
}
