# SPDX-License-Identifier: Apache-2.0
description: Offline keyword spotting on TensorFlow Lite Micro
version: "1.0.0"
license: Apache-2.0
dependencies:
  idf: ">=5.1"
  espressif/esp-tflite-micro: ">=1.3"
