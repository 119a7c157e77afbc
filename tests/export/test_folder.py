import resource
import signal

import pytest
from support import assert_refused, run_kws

from kws.errors import KwsError
from kws.export.folder import write_folder

FILES = {"a.txt": b"new", "src/b.c": b"new"}


def contents(folder):
    return {
        path.relative_to(folder).as_posix(): path.is_file() and path.read_bytes()
        for path in folder.rglob("*")
    }


def test_a_file_is_replaced_only_on_request_and_its_neighbours_stay(tmp_path):
    mine = {"src/b.c": b"mine", "notes": b"mine"}
    write_folder(mine, tmp_path)
    with pytest.raises(KwsError, match=r"b\.c exists.*--force"):
        write_folder(FILES, tmp_path)
    assert contents(tmp_path) == mine | {"src": False}
    write_folder(FILES, tmp_path, overwrite=True)
    assert contents(tmp_path) == mine | FILES | {"src": False}


@pytest.mark.parametrize("obstacle", ["src", "src/b.c/inner"])
def test_an_obstacle_stops_the_export_before_it_writes(tmp_path, obstacle):
    write_folder({obstacle: b"mine"}, tmp_path)
    before = contents(tmp_path)
    with pytest.raises(KwsError, match="must go"):
        write_folder(FILES, tmp_path, overwrite=True)
    assert contents(tmp_path) == before


def test_a_write_that_fails_midway_leaves_nothing(tmp_path):
    def small_files_only():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))

    arguments = ["export", "--target", "tflite", "--out", tmp_path / "new/out"]
    assert_refused(run_kws(*arguments, preexec_fn=small_files_only), "too large")
    assert contents(tmp_path) == {}
