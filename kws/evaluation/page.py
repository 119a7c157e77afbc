"""Self-contained HTML. Whatever is not marked as `Html` is text, and is escaped."""

import base64
import html
import logging
from collections.abc import Iterable, Sequence
from importlib.resources import files
from pathlib import Path

from kws import __version__
from kws.atomic import replacing

log = logging.getLogger(__name__)

_POLICY = "default-src 'none'; img-src data:; media-src data:; style-src 'unsafe-inline'"
_VOID = {"img", "meta"}


class Html(str):
    pass


def join(parts: Iterable[str]) -> Html:
    return Html("".join(part if isinstance(part, Html) else html.escape(part) for part in parts))


def tag(element: str, *children: str, **attributes: str) -> Html:
    """`class_` stands for class, and `http_equiv` for http-equiv."""
    written = "".join(
        f' {name.rstrip("_").replace("_", "-")}="{html.escape(value)}"'
        for name, value in attributes.items()
    )
    end = "" if element in _VOID else f"{join(children)}</{element}>"
    return Html(f"<{element}{written}>{end}")


def data_url(media_type: str, content: bytes) -> str:
    return f"data:{media_type};base64,{base64.b64encode(content).decode()}"


def note(text: str) -> Html:
    return tag("p", text, class_="note")


def section(title: str, explanation: str, *parts: str) -> Html:
    return tag("section", tag("h2", title), note(explanation), *parts)


def beside(*parts: str) -> Html:
    """In columns, where the screen has room."""
    return tag("div", *parts, class_="beside")


def scrolling(*rows: Html, kind: str = "figures") -> Html:
    return tag("div", tag("table", *rows, class_=kind), class_="scrolling")


def table(headings: Sequence[str], rows: Iterable[Sequence[str]], names: int = 1) -> Html:
    """The first `names` columns are set to the left, and figures to the right."""

    def row(element: str, cells: Sequence[str]) -> Html:
        left = (tag(element, cell, class_="name") for cell in cells[:names])
        return tag("tr", *left, *(tag(element, cell) for cell in cells[names:]))

    return scrolling(row("th", headings), *(row("td", cells) for cells in rows))


def save(path: Path, title: str, lead: str, *sections: str) -> None:
    head = tag(
        "head",
        tag("meta", charset="utf-8"),
        tag("meta", name="viewport", content="width=device-width, initial-scale=1"),
        tag("meta", http_equiv="Content-Security-Policy", content=_POLICY),
        tag("title", title),
        tag("style", Html(files("kws.evaluation").joinpath("page.css").read_text("utf-8"))),
    )
    header = tag("header", tag("h1", title), note(lead))
    body = tag("body", header, tag("main", *sections), tag("footer", note(f"kws {__version__}")))
    with replacing(path) as stream:
        stream.write(
            f"<!DOCTYPE html>{tag('html', head, body, lang='en')}\n".encode(errors="replace")
        )
    log.info("wrote %s", path)
