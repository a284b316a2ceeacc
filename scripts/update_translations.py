"""Brings resources/translations up to date with the messages in the source. New ones are left empty.

Babel's own extractor cannot tell `Message(singular, plural)` from `Message(template)`, nor see into an f-string.
"""

import ast
from pathlib import Path

from babel.messages import Catalog, pofile

ROOT = Path(__file__).parents[1]
_MARKERS = ("_", "N_", "ngettext", "Message", "Term")


def marked_messages() -> dict[tuple[str, str | None], str | None]:
    """The plural of each text and meaning, in the order of the source, so that related ones stay together."""
    messages: dict[tuple[str, str | None], str | None] = {}
    for file in sorted((ROOT / "viewer").rglob("*.py")):
        calls = [node for node in ast.walk(ast.parse(file.read_bytes())) if isinstance(node, ast.Call)]
        for call in sorted(calls, key=lambda call: (call.lineno, call.col_offset)):
            texts = [arg.value for arg in call.args[:2] if isinstance(arg, ast.Constant) and isinstance(arg.value, str)]
            if texts and isinstance(call.func, ast.Name) and call.func.id in _MARKERS:
                second = texts[1] if len(texts) > 1 else None
                meaning, plural = (second, None) if call.func.id == "Term" else (None, second)
                messages[texts[0], meaning] = plural or messages.get((texts[0], meaning))
    return messages


def read_catalogue(path: Path) -> Catalog:
    with path.open("rb") as file:
        return pofile.read_po(file, locale=path.stem, abort_invalid=True)


def update(path: Path) -> None:
    catalogue, template = read_catalogue(path), Catalog(locale=path.stem)
    for (singular, meaning), plural in marked_messages().items():
        template.add((singular, plural) if plural else singular, context=meaning)
    catalogue.update(template, no_fuzzy_matching=True, update_creation_date=False)
    for message in catalogue:
        message.flags.clear()  # Babel would take "50% of" for a printf format
    with path.open("wb") as file:
        pofile.write_po(file, catalogue, width=0, ignore_obsolete=True, omit_header=True)


if __name__ == "__main__":
    for translation in (ROOT / "resources/translations").glob("*.po"):
        update(translation)
