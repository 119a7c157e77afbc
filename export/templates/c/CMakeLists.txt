# SPDX-License-Identifier: Apache-2.0
cmake_minimum_required(VERSION 3.16)

set(KWS_SOURCES
    src/kws_background.c
    src/kws_blob.c
    src/kws_combine.c
    src/kws_convolve.c
    src/kws_features.c
    src/kws_frontend.c
    src/kws_load.c
    src/kws_model.c
    src/kws_network.c
    src/kws_network_check.c
    src/kws_pipeline.c
    src/kws_selftest.c
    src/kws_smoother.c
    src/kws_softmax.c
    src/kws_spotter.c
    src/kws_window_detector.c)

if(ESP_PLATFORM)
    idf_component_register(SRCS ${KWS_SOURCES} INCLUDE_DIRS src)
    target_compile_options(${COMPONENT_LIB} PRIVATE -O2)
    return()
endif()

project(kws_spotter C)
add_library(kws_spotter STATIC ${KWS_SOURCES})
target_include_directories(kws_spotter PUBLIC src)
target_compile_features(kws_spotter PUBLIC c_std_99)
# Unoptimized, it cannot keep up with a microphone on a small core.
target_compile_options(kws_spotter PRIVATE $<$<C_COMPILER_ID:GNU,Clang,AppleClang>:-O2>)

if(CMAKE_SOURCE_DIR STREQUAL PROJECT_SOURCE_DIR)
    add_executable(kws_stdin examples/stdin.c)
    target_link_libraries(kws_stdin kws_spotter)
endif()
