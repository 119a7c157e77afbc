#define irq_set_exclusive_handler(number, handler) (interrupt = (handler))
#define irq_set_enabled(number, on)
