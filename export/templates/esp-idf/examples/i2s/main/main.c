/* SPDX-License-Identifier: Apache-2.0 */
/* Prints the keywords that an I2S microphone hears. */
#include <stdio.h>

#include "driver/i2s_std.h"
#include "esp_attr.h"
#include "kws_spotter.h"

#define PIN_CLOCK 4
#define PIN_WORD_SELECT 5
#ifdef CONFIG_IDF_TARGET_ESP32C3
#define PIN_DATA 6 /* its pins 18 and 19 are the USB port */
#else
#define PIN_DATA 18
#endif
#define DMA_BLOCKS 10 /* of 20 ms each */

/* Static, since the main task's stack is small. */
static kws_spotter_t spotter;
static int32_t slots[KWS_STEP_SAMPLES];
static int16_t samples[KWS_STEP_SAMPLES];
static volatile uint32_t overruns;

/* The driver had no free buffer, and overwrote audio that was never read. No read reports that. */
static IRAM_ATTR bool on_overrun(i2s_chan_handle_t channel, i2s_event_data_t *event, void *context)
{
    overruns = overruns + 1;
    return false;
}

static void on_detection(const kws_detection_t *found, void *context)
{
    puts(found->label);
}

static i2s_chan_handle_t open_microphone(void)
{
    i2s_chan_config_t channel = I2S_CHANNEL_DEFAULT_CONFIG(I2S_NUM_AUTO, I2S_ROLE_MASTER);
    channel.dma_desc_num = DMA_BLOCKS;
    channel.dma_frame_num = KWS_STEP_SAMPLES;
    i2s_std_config_t format = {
        .clk_cfg = I2S_STD_CLK_DEFAULT_CONFIG(KWS_RATE_HZ),
        .slot_cfg =
            I2S_STD_PHILIPS_SLOT_DEFAULT_CONFIG(I2S_DATA_BIT_WIDTH_32BIT, I2S_SLOT_MODE_MONO),
        .gpio_cfg = {
            .mclk = I2S_GPIO_UNUSED,
            .bclk = PIN_CLOCK,
            .ws = PIN_WORD_SELECT,
            .dout = I2S_GPIO_UNUSED,
            .din = PIN_DATA,
        },
    };
    format.slot_cfg.slot_mask = I2S_STD_SLOT_LEFT;

    const i2s_event_callbacks_t callbacks = {.on_recv_q_ovf = on_overrun};
    i2s_chan_handle_t microphone;
    ESP_ERROR_CHECK(i2s_new_channel(&channel, NULL, &microphone));
    ESP_ERROR_CHECK(i2s_channel_init_std_mode(microphone, &format));
    ESP_ERROR_CHECK(i2s_channel_register_event_callback(microphone, &callbacks, NULL));
    ESP_ERROR_CHECK(i2s_channel_enable(microphone));
    return microphone;
}

void app_main(void)
{
    if (kws_selftest(&spotter) != KWS_SELFTEST_PASSED || !kws_init(&spotter)) {
        puts("The self-test failed.");
        return;
    }
    const i2s_chan_handle_t microphone = open_microphone();
    kws_status_t status = KWS_IDLE;
    for (uint32_t reported = 0;;) {
        /* With no work left, the task sleeps until there is audio. A timeout just reads less. */
        size_t bytes = 0;
        i2s_channel_read(microphone, slots, sizeof slots, &bytes, status == KWS_IDLE ? 1000 : 0);
        const size_t count = bytes / sizeof *slots;
        for (size_t i = 0; i < count; i++) samples[i] = (int16_t)(slots[i] >> 16);
        status = kws_listen(&spotter, samples, count, on_detection, NULL);
        if (reported != overruns) {
            reported = overruns;
            puts("Audio was lost: use the tiny model, or a faster clock.");
        }
    }
}
