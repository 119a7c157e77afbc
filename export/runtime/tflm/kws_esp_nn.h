/* SPDX-License-Identifier: Apache-2.0 */
/* Whether ESP-NN's vector kernels are in use. They copy a layer's weights into the arena. */
#ifndef KWS_ESP_NN_H
#define KWS_ESP_NN_H

#ifdef ESP_PLATFORM
#include "sdkconfig.h"
#endif

#if !defined(CONFIG_NN_ANSI_C) && \
    (defined(CONFIG_IDF_TARGET_ESP32S3) || defined(CONFIG_IDF_TARGET_ESP32P4))
#define KWS_WITH_ESP_NN 1
#else
#define KWS_WITH_ESP_NN 0
#endif

#endif
