# SPDX-License-Identifier: Apache-2.0
cmake_minimum_required(VERSION 3.16)

include($ENV{PICO_SDK_PATH}/external/pico_sdk_import.cmake)
project(kws_adc C CXX ASM)
pico_sdk_init()

add_subdirectory(../.. kws_spotter)
add_executable(kws_adc main.c)
target_link_libraries(kws_adc kws_spotter pico_stdlib hardware_adc hardware_irq)
pico_enable_stdio_usb(kws_adc 1)
pico_add_extra_outputs(kws_adc)
