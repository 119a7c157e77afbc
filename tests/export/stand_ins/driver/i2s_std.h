#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>

enum { I2S_GPIO_UNUSED = -1, I2S_STD_SLOT_LEFT = 1 };

typedef void *i2s_chan_handle_t;
typedef struct { uint32_t dma_desc_num, dma_frame_num; } i2s_chan_config_t;
typedef struct {
    struct { uint32_t sample_rate_hz; } clk_cfg;
    struct { int slot_mask; } slot_cfg;
    struct { int mclk, bclk, ws, dout, din; } gpio_cfg;
} i2s_std_config_t;

typedef struct { size_t size; } i2s_event_data_t;
typedef struct {
    bool (*on_recv_q_ovf)(i2s_chan_handle_t, i2s_event_data_t *, void *);
} i2s_event_callbacks_t;

static i2s_event_callbacks_t registered;
static bool enabled;

#define I2S_CHANNEL_DEFAULT_CONFIG(port, role) {0}
#define I2S_STD_CLK_DEFAULT_CONFIG(rate) {rate}
#define I2S_STD_PHILIPS_SLOT_DEFAULT_CONFIG(bits, mode) {0}
#define ESP_ERROR_CHECK(status) if (status) exit(1)
#define i2s_new_channel(config, output, input) ((*(input) = stdin) == NULL)
#define i2s_channel_init_std_mode(channel, config) ((config)->clk_cfg.sample_rate_hz != 16000)
#define i2s_channel_register_event_callback(channel, given, context) (registered = *(given), enabled)
#define i2s_channel_enable(channel) !(enabled = true)

static int i2s_channel_read(void *channel, void *to, size_t room, size_t *bytes, uint32_t wait_ms)
{
    static long blocks;
    const char *overrun = getenv("OVERRUN_AT_BLOCK");
    if (wait_ms && overrun && ++blocks == atol(overrun) && registered.on_recv_q_ovf) {
        registered.on_recv_q_ovf(channel, &(i2s_event_data_t){room}, NULL);
    }
    int16_t sample;
    for (*bytes = 0; wait_ms && *bytes < room; *bytes += sizeof(int32_t)) {
        if (!fread(&sample, sizeof sample, 1, channel)) exit(0);
        ((int32_t *)to)[*bytes / sizeof(int32_t)] = sample * 65536;
    }
    return *bytes < room;
}

void app_main(void);

int main(void)
{
    app_main();
    return 1;
}
