import os
import subprocess
import sys

import pytest

from kws.native_stderr import native_stderr_hidden


def test_stderr_comes_back_when_the_last_of_overlapping_users_leaves(capfd):
    first, second = native_stderr_hidden(), native_stderr_hidden()
    first.__enter__()
    second.__enter__()
    first.__exit__(None, None, None)
    os.write(2, b"hidden")
    second.__exit__(None, None, None)
    os.write(2, b"shown")
    assert capfd.readouterr().err == "shown"


@pytest.mark.parametrize(
    ("redirection", "statement"), [("2>&-", "0"), ("", "os.close(2)"), ("", "sys.stderr.close()")]
)
def test_words_are_heard_with_stderr_closed(redirection, statement):
    script = f"""if True:
        import os, sys, kws
        from kws.audio.files import DEMO
        {statement}
        print(len(list(kws.Listener(kws.stream_file(DEMO)))))
    """
    command = ["sh", "-c", f'"$@" {redirection}', "sh", sys.executable, "-c", script]
    assert subprocess.run(command, capture_output=True, check=False).stdout == b"4\n"
