/* Raises a board's audio interrupt whenever the example has caught up. Link with --wrap=kws_step. */
#include <stdio.h>
#include <stdlib.h>

#include "kws_spotter.h"

#ifdef __cplusplus
extern "C" {
#endif

static int16_t block[200];
static size_t block_size, block_read;
static void (*interrupt)(void);

kws_status_t __real_kws_step(kws_spotter_t *, kws_detection_t *);

kws_status_t __wrap_kws_step(kws_spotter_t *spotter, kws_detection_t *found)
{
    const kws_status_t status = __real_kws_step(spotter, found);
    if (status == KWS_IDLE) {
        block_read = 0;
        if (!(block_size = fread(block, sizeof *block, 200, stdin))) exit(0);
        interrupt();
    }
    return status;
}

#ifdef __cplusplus
}
#endif
