macro(pico_sdk_init)
    foreach(name pico_stdlib hardware_adc hardware_irq)
        add_library(${name} INTERFACE)
    endforeach()
    target_include_directories(pico_stdlib INTERFACE $ENV{PICO_SDK_PATH})
    target_link_options(pico_stdlib INTERFACE -Wl,--wrap=kws_step)
endmacro()

function(pico_enable_stdio_usb)
endfunction()

function(pico_add_extra_outputs)
endfunction()
