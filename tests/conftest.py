import os
import signal
from pathlib import Path

import pytest
from hypothesis import settings

os.environ["ORT_DISABLE_TELEMETRY"] = "1"

# A shell starts background jobs with Ctrl-C ignored, which programs under test would inherit.
signal.signal(signal.SIGINT, signal.default_int_handler)

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=40)
settings.load_profile("seeded")


def pytest_collection_modifyitems(items):
    """The slowest file starts first, or one worker would end with it while the other sat idle."""
    items.sort(key=lambda item: item.path.name != "test_shipped.py")


def _folder_from(variable, contents):
    if not os.environ.get(variable):
        pytest.skip(f"needs {contents}: set {variable} to its folder (see docs/development.md)")
    return Path(os.environ[variable])


@pytest.fixture(scope="session")
def data():
    """Real audio: speech_commands/, speech_commands_test/, speech/, noise/ and so on."""
    return _folder_from("KWS_DATA", "real audio")


@pytest.fixture(scope="session")
def formats():
    """Other projects' sample files in many encodings."""
    return _folder_from("KWS_FORMATS", "the audio format samples")
