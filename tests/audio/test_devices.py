import pytest

from kws import KwsError
from kws.audio.devices import Device, Unavailable, choose

DEVICES = [
    Device(name, index, 2, 48_000, name == "default")
    for index, name in enumerate(["USB Audio (hw:1,0)", "USB Camera", "sysdefault", "default"])
]


@pytest.mark.parametrize(("name", "index"), [(None, 3), ("usb audio", 0), ("default", 3)])
def test_a_device_is_found_by_part_of_its_name(name, index):
    assert choose(DEVICES, name).index == index


def test_a_missing_device_may_yet_appear():
    with pytest.raises(Unavailable, match="'USB Camera', 'sysdefault'"):
        choose(DEVICES, "headset")


def test_an_ambiguous_name_is_a_mistake_that_waiting_will_not_mend():
    with pytest.raises(KwsError, match=r"several.*USB Audio.*USB Camera") as refusal:
        choose(DEVICES, "usb")
    assert not isinstance(refusal.value, Unavailable)
