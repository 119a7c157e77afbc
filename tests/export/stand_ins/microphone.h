/* A board's audio interrupt. It comes only while the example sleeps, so one that never does hangs. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

static int16_t block[200];
static size_t block_size, block_read;
static void (*interrupt)(void);

static void sleep_until_audio(void)
{
    block_read = 0;
    if (!(block_size = fread(block, sizeof *block, 200, stdin))) exit(0);
    interrupt();
}
