# SPDX-License-Identifier: Apache-2.0
cmake_minimum_required(VERSION 3.16)
project(kws_spotter C CXX)

set(KWS_TFLM_TARGET tflite-micro CACHE STRING "The target that builds TensorFlow Lite Micro")
if(NOT TARGET ${KWS_TFLM_TARGET})
    message(FATAL_ERROR "Define the target ${KWS_TFLM_TARGET} first, or set KWS_TFLM_TARGET")
endif()

add_library(kws_spotter STATIC
    src/kws_background.c
    src/kws_blob.c
    src/kws_features.c
    src/kws_frontend.c
    src/kws_load.c
    src/kws_model.c
    src/kws_network.cc
    src/kws_pipeline.c
    src/kws_selftest.c
    src/kws_smoother.c
    src/kws_spotter.c
    src/kws_window_detector.c)
target_include_directories(kws_spotter PUBLIC src)
target_compile_features(kws_spotter PRIVATE cxx_std_17)
target_link_libraries(kws_spotter PRIVATE ${KWS_TFLM_TARGET})
