"""Python values as C source."""

import re
import textwrap
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

_WIDTH = 96


def string(text: str) -> str:
    """A UTF-8 literal. It holds no quote, trigraph or `*`, so it is safe inside a comment too."""
    encoded = text.encode(errors="replace")
    escaped = re.sub(rb'[^ -~]|["\\?*]', lambda found: b"\\%03o" % found[0][0], encoded)
    return f'"{escaped.decode()}"'


def initializer(value: Any) -> str:
    """Mappings become designated initializers, and sequences plain ones."""
    if isinstance(value, Mapping):
        fields = "".join(f"    .{key} = {initializer(item)},\n" for key, item in value.items())
        return f"{{\n{fields}}}"
    if isinstance(value, list | tuple):
        return "{" + ", ".join(map(initializer, value)) + "}"
    return str(value)


@dataclass
class Tables:
    """What the runtime's own sources leave to the exporter, and the memory that it takes."""

    prefix: str
    macros: dict[str, int] = field(default_factory=dict)
    definitions: list[str] = field(default_factory=list)
    flash_bytes: int = 0

    def name(self, suffix: str) -> str:
        return f"{self.prefix}_{suffix}"

    def define(self, **macros: int) -> None:
        self.macros |= {self.name(suffix).upper(): value for suffix, value in macros.items()}

    def array(self, kind: str, suffix: str, item_bytes: int, items: Iterable[Any]) -> str:
        """Add a constant array, and return its name. `item_bytes` is for a 32-bit core."""
        texts = [f"{initializer(item)}," for item in items]
        per_line = max(1, _WIDTH // (max(map(len, texts)) + 1))
        lines = (" ".join(texts[at : at + per_line]) for at in range(0, len(texts), per_line))
        body = textwrap.indent("\n".join(lines), "    ")
        self.definitions.append(f"{kind} {self.name(suffix)}[{len(texts)}] = {{\n{body}\n}};\n")
        self.flash_bytes += item_bytes * len(texts)
        return self.name(suffix)

    def files(self, headers: Iterable[str], credits: Iterable[str]) -> dict[str, bytes]:
        notice = "/*\n * Written by `kws export`. To change it, export again."
        notice += "".join(f"\n * Trained on {string(credit)}" for credit in credits) + "\n */\n"
        guard = self.name("model_h").upper()
        macros = "".join(f"#define {name} {value}\n" for name, value in self.macros.items())
        includes = "".join(f'#include "{self.name(header)}.h"\n' for header in headers)
        header = f"{notice}#ifndef {guard}\n#define {guard}\n\n{macros}\n#endif\n"
        source = "\n".join([notice + includes, *self.definitions])
        return {self.name("model.h"): header.encode(), self.name("model.c"): source.encode()}
