"""Files that appear whole or not at all."""

import itertools
import logging
import os
import stat
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

log = logging.getLogger(__name__)


@contextmanager
def replacing(path: Path, keep_previous: bool = False) -> Iterator[BinaryIO]:
    """A stream whose contents take the place of `path` if the block ends without an error.

    A symbolic link is followed, and the file keeps its mode. With `keep_previous`, what it held
    stays beside it as `NAME.previous-N.SUFFIX`.
    """
    path = Path(os.path.realpath(path)) if path.is_symlink() else path
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.{os.getpid()}.partial")
    try:
        with _writing(partial.open("wb"), path, like=path) as stream:
            yield stream
        if keep_previous and path.is_file():
            kept = create_numbered(
                lambda number: path.with_stem(f"{path.stem}.previous-{number}"),
                path.read_bytes(),
                like=path,
            )
            log.info("kept the previous %s as %s", path.name, kept)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def create_numbered(name: Callable[[int], Path], content: bytes, like: Path | None = None) -> Path:
    """Write under the first free name. Exclusive creation means that nothing is overwritten."""
    for path in map(name, itertools.count(1)):
        with suppress(FileExistsError):
            created = path.open("xb")
            break
    try:
        with _writing(created, path, like) as stream:
            stream.write(content)
    except BaseException:
        path.unlink()
        raise
    return path


@contextmanager
def _writing(stream: BinaryIO, shown: Path, like: Path | None) -> Iterator[BinaryIO]:
    """Closes `stream` once it is on the disk. It is private from the start if `like` is."""
    try:
        with stream:
            if like and like.exists():
                _copy_access(like.stat(), Path(stream.name))
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
    except OSError as error:
        if error.strerror and not error.filename:  # a full disk names no file
            error.filename = str(shown)
        raise


def _copy_access(source: os.stat_result, path: Path) -> None:
    with suppress(PermissionError):  # FAT has no modes
        path.chmod(stat.S_IMODE(source.st_mode))
    if hasattr(os, "chown"):
        with suppress(OSError):  # only root can, and only root needs to
            os.chown(path, source.st_uid, source.st_gid)
