"""A report as one web page, which holds its own pictures and fetches nothing."""

import base64
from collections.abc import Callable
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path

import jinja2
from markupsafe import Markup

from viewer.core.export.writer import Inputs, write_bytes
from viewer.core.messages import _, language
from viewer.core.pages.html import HtmlWriter, Palette
from viewer.core.pages.page import Card, Headline, Page
from viewer.core.pages.report import WIDTH_PX, ReportContents, sections_of
from viewer.core.pages.text import RichText
from viewer.core.resources import resource


class _RedactingWriter(HtmlWriter):
    def __init__(self, palette: Palette, redact: Callable[[str], str]) -> None:
        super().__init__(palette, has_links=False)
        self._redact = redact

    def text(self, text: RichText) -> str:
        return super().text(RichText(tuple(replace(span, text=self._redact(span.text)) for span in text.spans)))


def write_report(contents: ReportContents, palette: Palette, path: Path, inputs: Inputs) -> None:
    redact = contents.redact or str
    environment = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True)
    writer = _RedactingWriter(palette, redact)
    environment.filters["redacted"] = redact
    environment.tests["page"] = lambda piece: isinstance(piece, Page)
    environment.tests["headline"] = lambda block: isinstance(block, Headline)
    environment.tests["card"] = lambda block: isinstance(block, Card)
    environment.filters["html"] = lambda block: Markup(writer.block(block))  # the writer has escaped all text
    environment.filters["text"] = lambda text: Markup(writer.text(text))
    environment.filters["base64"] = lambda data: base64.b64encode(data).decode()
    text = environment.from_string(resource("report.html").read_text(encoding="utf-8")).render(
        language=language(),
        title=contents.title,
        warning=contents.warning,
        sections=list(sections_of(contents)),
        palette=palette,
        width_px=WIDTH_PX,
        footer=_("Written by npuscope {version}.").format(version=version("npuscope")),
    )
    write_bytes(path, text.encode(errors="replace"), inputs)
