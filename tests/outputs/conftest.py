import logging

import pytest


@pytest.fixture
def warnings_logged():
    """Unlike caplog, this works after the command line has stopped the log from propagating."""
    messages, handler = [], logging.Handler(logging.WARNING)
    handler.emit = lambda record: messages.append(record.getMessage())
    logging.getLogger("kws.outputs").addHandler(handler)
    yield messages
    logging.getLogger("kws.outputs").removeHandler(handler)
