"""The `.kws` file: a ZIP of JSON and plain arrays, so that loading it runs no code."""

import json
import zipfile
import zlib
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from kws.atomic import replacing
from kws.errors import KwsError
from kws.labels import UNKNOWN
from kws.manifest import Members, Reader, has_shape, require
from kws.shipped import SHIPPED
from kws.window_model import WindowModel, read_window

# Imported only for a model with learned words, so that any other starts no later.
if TYPE_CHECKING:
    from kws.phones.keywords import Keyword
    from kws.phones.network import PhoneModel

FORMAT_VERSION = 2
LARGEST_BYTES = 64 << 20  # on disk, and unpacked

_MANIFEST = "model.json"
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, OSError)
_NONSENSE = (KeyError, TypeError, ValueError, ArithmeticError)


@dataclass(frozen=True, eq=False)
class Model:
    """Words that were learned from takes, words of a window classifier, or both."""

    window: WindowModel | None = None
    kept: tuple[str, ...] | None = None  # the window's words that are reported; None for all
    # The learned words, and the network in whose output they are searched for. Unquoted, the types
    # would make `inspect.signature(Model)` fail.
    phones: "PhoneModel | None" = None  # noqa: UP037
    learned: "tuple[Keyword, ...]" = ()  # noqa: UP037
    provenance: dict[str, Any] = field(default_factory=dict, repr=False)  # of the learned words

    def __post_init__(self) -> None:
        if self.learned and self.phones is None:
            raise KwsError("learned words need the phone network that they were learned with")

    @property
    def window_keywords(self) -> tuple[str, ...]:
        """Those that are reported."""
        words = self.window.keywords if self.window else ()
        return tuple(word for word in words if self.kept is None or word in self.kept)

    @property
    def keywords(self) -> tuple[str, ...]:
        learned = (keyword.label for keyword in self.learned)
        return tuple(dict.fromkeys([*learned, *self.window_keywords]))

    @property
    def whole_window(self) -> WindowModel | None:
        """The window classifier, if the model is exactly that."""
        whole = self.window and self.window_keywords == self.window.keywords
        return self.window if whole and not self.learned else None

    @property
    def labels(self) -> tuple[str, ...]:
        """Those that a clip can be given."""
        return self.whole_window.labels if self.whole_window else (*self.keywords, UNKNOWN)

    @property
    def format(self) -> int:
        """The oldest that can hold it, so that older releases open what they can."""
        return 1 if self.whole_window and not self.provenance else 2

    @classmethod
    def load(cls, source: str | PathLike[str] = "default") -> Model:
        """Open a `.kws` file, or a shipped model by name."""
        path = _locate(source)
        with path.open("rb") as stream:
            try:
                _check_size(path.stat().st_size)
                with zipfile.ZipFile(stream) as archive:
                    return _read(_reader(archive))
            except KwsError as error:
                raise KwsError(f"{source}: {error}") from None
            except _DAMAGE + _NONSENSE as error:
                raise KwsError(
                    f"{source} is damaged or is not a .kws model ({error}): copy or train it again"
                ) from error

    def save(self, path: str | PathLike[str], *, keep_previous: bool = False) -> None:
        """With `keep_previous`, a file already there stays beside it as `NAME.previous-N.kws`."""
        try:
            members = _members(self)
            if self.format > 1:  # what would not open must not replace what does
                _check_size(sum(map(len, members.values())))
                _read(members.__getitem__)
        except _NONSENSE as error:
            raise KwsError(f"cannot save {path} as a model: {error}") from error
        with (
            replacing(Path(path), keep_previous) as stream,
            zipfile.ZipFile(stream, "w") as archive,
        ):
            for name, content in members.items():
                # Stored, not deflated: weights hardly shrink, and start-up would pay for it.
                archive.writestr(zipfile.ZipInfo(name), content)


def load_window(source: str | PathLike[str] = "default") -> WindowModel:
    """For what works on a window classifier alone."""
    model = Model.load(source)
    if window := model.whole_window:
        return window
    fault = "has words from kws learn" if model.learned else "keeps only some words of its network"
    raise KwsError(f"{source} {fault}, and this needs a shipped model or one from kws train")


def shipped_models() -> dict[str, Path]:
    return {path.stem: path for path in SHIPPED.glob("*.kws")}


def _locate(source: str | PathLike[str]) -> Path:
    shipped = shipped_models()
    path = shipped.get(str(source), Path(source))
    if not path.is_file():
        names = " or ".join(sorted(shipped))
        raise KwsError(f"there is no model file {source}: give a .kws file, or {names}")
    return path


def _check_size(size_bytes: int) -> None:
    if size_bytes > LARGEST_BYTES:
        raise KwsError(f"larger than the {LARGEST_BYTES >> 20} MiB that a model may hold")


def _reader(archive: zipfile.ZipFile) -> Reader:
    _check_size(sum(member.file_size for member in archive.infolist()))

    def read(name: str) -> bytes:
        member = archive.getinfo(name)
        require(member.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED), "compression")
        with archive.open(member) as stream:
            return stream.read(member.file_size)  # bounded, whatever the data inflates to

    return read


def _members(model: Model) -> Members:
    window, members = model.window.stored() if model.window else (None, {})
    if window and model.format == 1:
        manifest = {"format": 1} | window
    else:
        manifest = {"format": 2, "window": window, "kept": model.kept}
        manifest |= {"phones": None, "learned": [], "provenance": model.provenance}
    if model.phones and model.learned:
        from kws.phones.storage import stored_keywords, stored_phones

        phones, phone_members = stored_phones(model.phones)
        manifest |= {"phones": phones, "learned": stored_keywords(model.learned)}
        members |= phone_members
    return {_MANIFEST: json.dumps(manifest, indent=1).encode()} | members


def _read(read: Reader) -> Model:
    manifest = json.loads(read(_MANIFEST))
    if manifest["format"] > FORMAT_VERSION:
        raise KwsError(f"model format {manifest['format']} is newer than this kws: upgrade kws")
    if manifest["format"] != 2:
        return Model(read_window(manifest, read))
    window = None if manifest["window"] is None else read_window(manifest["window"], read)
    if (kept := manifest["kept"]) is not None:
        require(has_shape(kept, [str]), "kept words")
        require({*kept} <= {*(window.keywords if window else ())}, "kept words")
        kept = tuple(kept)
    provenance = manifest["provenance"]
    require(isinstance(provenance, dict), "provenance")
    require(has_shape(provenance.get("credits", []), [str]), "credits in its provenance")
    if manifest["learned"] == [] and manifest["phones"] is None:
        model = Model(window, kept, provenance=provenance)
        require(bool(model.keywords), "labels")
        return model
    from kws.phones.storage import read_keywords, read_phones

    phones, learned = read_phones(manifest["phones"], read), read_keywords(manifest["learned"])
    return Model(window, kept, phones, learned, provenance)
