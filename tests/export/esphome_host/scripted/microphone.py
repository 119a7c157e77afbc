import esphome.codegen as cg
import esphome.config_validation as cv
from esphome import automation
from esphome.components import audio, microphone

# `microphone` loads `audio`, whose configuration is ESP32 codecs. Its C++ builds anywhere.
audio.CONFIG_SCHEMA, audio.AUTO_LOAD, audio.to_code = cv.Schema({}), [], None

Scripted = cg.esphome_ns.namespace("scripted").class_(
    "Scripted", microphone.Microphone, cg.Component
)
CONFIG_SCHEMA = cv.All(
    microphone.MICROPHONE_SCHEMA.extend(
        {
            cv.GenerateID(): cv.declare_id(Scripted),
            cv.Required("on_command"): automation.validate_automation(single=True),
        }
    ),
    lambda config: audio.set_stream_limits(32, 32, 2, 2, 16000, 16000)(config) or config,
)


async def to_code(config):
    var = cg.new_Pvariable(config["id"])
    await cg.register_component(var, config)
    await microphone.register_microphone(var, config)
    arguments = [(cg.std_string, "command")]
    await automation.build_automation(var.command_trigger(), arguments, config["on_command"])
