#include "../microphone.h"

#define adc_init()
#define adc_gpio_init(pin)
#define adc_select_input(input)
#define adc_set_clkdiv(divider) if (48000000 / ((divider) + 1) != 16000) exit(1)
#define adc_fifo_setup(on, dma, threshold, errors, bytes)
#define adc_irq_set_enabled(on)
#define adc_run(on)
#define adc_fifo_is_empty() (block_read == block_size)
#define adc_fifo_get() ((uint16_t)((block[block_read++] + 32768) >> 4))
