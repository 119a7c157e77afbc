# SPDX-License-Identifier: Apache-2.0
cmake_minimum_required(VERSION 3.16)

set(KWS_RP2040_MHZ @MHZ@) # that this model needs
if(KWS_RP2040_MHZ GREATER 125 AND NOT (PICO_BOARD OR PICO_PLATFORM OR DEFINED ENV{PICO_BOARD}))
    set(PICO_BOARD pico2)
endif()

include($ENV{PICO_SDK_PATH}/external/pico_sdk_import.cmake)
project(kws_adc C CXX ASM)
pico_sdk_init()
if(KWS_RP2040_MHZ GREATER 125 AND PICO_RP2040)
    message(WARNING "An RP2040 loses audio below about ${KWS_RP2040_MHZ} MHz: export --model tiny")
endif()

add_subdirectory(../.. kws_spotter)
add_executable(kws_adc main.c)
target_link_libraries(kws_adc kws_spotter pico_stdlib hardware_adc hardware_irq hardware_sync)
pico_enable_stdio_usb(kws_adc 1)
pico_add_extra_outputs(kws_adc)
