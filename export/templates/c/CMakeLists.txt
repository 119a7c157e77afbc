# SPDX-License-Identifier: Apache-2.0
cmake_minimum_required(VERSION 3.16)

set(KWS_SOURCES
    @SOURCES@)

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
