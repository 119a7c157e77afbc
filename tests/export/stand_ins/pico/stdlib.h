#define stdio_init_all()
#define sleep_ms(ms) exit(1)
