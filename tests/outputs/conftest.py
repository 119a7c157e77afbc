import logging

import pytest
from rigs.broker import Mosquitto


@pytest.fixture
def broker(tmp_path):
    with Mosquitto(tmp_path) as running:
        yield running


@pytest.fixture
def warnings_logged():
    """Unlike caplog, this works after the command line has stopped the log from propagating."""
    messages, handler = [], logging.Handler(logging.WARNING)
    handler.emit = lambda record: messages.append(record.getMessage())
    logging.getLogger("kws.outputs").addHandler(handler)
    yield messages
    logging.getLogger("kws.outputs").removeHandler(handler)
