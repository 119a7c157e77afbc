# SPDX-License-Identifier: Apache-2.0
description: Offline keyword spotting, from microphone samples to words
version: "1.0.0"
license: Apache-2.0
dependencies:
  idf: ">=5.0"
