"""Python values as C source."""

import re
from collections.abc import Iterable, Mapping, Sequence

_WIDTH = 96


def string(text: str) -> str:
    """A UTF-8 literal. It holds no quote, trigraph or `*`, so it is safe inside a comment too."""
    encoded = text.encode(errors="replace")
    escaped = re.sub(rb'[^ -~]|["\\?*]', lambda found: b"\\%03o" % found[0][0], encoded)
    return f'"{escaped.decode()}"'


def array(declaration: str, items: Sequence[str]) -> str:
    per_line = max(1, _WIDTH // (max(map(len, items)) + 2))
    lines = (", ".join(items[at : at + per_line]) for at in range(0, len(items), per_line))
    body = "".join(f"    {line},\n" for line in lines)
    return f"{declaration}[{len(items)}] = {{\n{body}}};\n"


def header(
    prefix: str, name: str, macros: Mapping[str, int | str], includes: Iterable[str] = ()
) -> str:
    guard = f"{prefix}_{name}_h".upper()
    lines = "".join(f'#include "{prefix}_{other}.h"\n\n' for other in includes) + "".join(
        f"#define {prefix.upper()}_{key.upper()} {value}\n" for key, value in macros.items()
    )
    return f"#ifndef {guard}\n#define {guard}\n\n{lines}\n#endif\n"


def notice(credits: Iterable[str]) -> str:
    lines = [
        "Written by `kws export`. To change it, export again.",
        "The licence covers the code, and not the model's weights.",
        *(f"Trained on {string(credit)}" for credit in credits),
    ]
    comment = "".join(f" * {line}\n" for line in lines)
    return f"/* SPDX-License-Identifier: Apache-2.0 */\n/*\n{comment} */\n"
