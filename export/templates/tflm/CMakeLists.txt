# SPDX-License-Identifier: Apache-2.0
cmake_minimum_required(VERSION 3.16)

set(KWS_SOURCES
    @SOURCES@)

if(ESP_PLATFORM)
    idf_component_register(SRCS ${KWS_SOURCES} INCLUDE_DIRS src PRIV_REQUIRES esp-tflite-micro)
    target_compile_options(${COMPONENT_LIB} PRIVATE -O2)
    return()
endif()

project(kws_spotter C CXX)

set(KWS_TFLM_TARGET tflite-micro CACHE STRING "The target that builds TensorFlow Lite Micro")
if(NOT TARGET ${KWS_TFLM_TARGET})
    message(FATAL_ERROR "Define the target ${KWS_TFLM_TARGET} first, or set KWS_TFLM_TARGET")
endif()

add_library(kws_spotter STATIC ${KWS_SOURCES})
target_include_directories(kws_spotter PUBLIC src)
target_compile_features(kws_spotter PRIVATE cxx_std_17)
target_link_libraries(kws_spotter PRIVATE ${KWS_TFLM_TARGET})
