# SPDX-License-Identifier: Apache-2.0
idf_component_register(SRCS main.c)
