/* On an emulated board, measured calls have a stack of their own, which printing does not disturb. */
#define STACK_WORDS 2048
#define UNTOUCHED 0xC0DEFACEu

static uint32_t stack[STACK_WORDS] __attribute__((aligned(16)));

static void paint_stack(void)
{
    for (int i = 0; i < STACK_WORDS; i++) stack[i] = UNTOUCHED;
}

uint32_t board_stack_bytes(void)
{
    uint32_t untouched = 0;
    while (untouched < STACK_WORDS && stack[untouched] == UNTOUCHED) untouched++;
    return (STACK_WORDS - untouched) * sizeof *stack;
}
