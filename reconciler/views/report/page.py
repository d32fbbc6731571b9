"""Puts the page together. Its policy lets only its own style and script run, by their hashes."""

import base64
import hashlib
import html
import json
from pathlib import Path
from string import Template

from reconciler.views import escape
from reconciler.views.report.document import ReportDocument

_STYLES = ("page", "summary", "windowed", "graph", "timeline", "grid", "plot", "details", "print")
_SCRIPTS = (
    *("elements", "words", "windowed", "grid"),
    *("jobs", "view", "query", "pipelines", "filters", "folds"),
    *("summary", "graph_layout", "graph", "zoom", "scales", "lanes", "table", "results", "plot", "details", "main"),
)
"""They become one module, in this order: the tools, what is shown, and the parts of the page."""


def report_page(document: ReportDocument) -> str:
    """In ASCII, so that it survives any editor, mailer or server."""
    style = "\n".join(_source(f"styles/{name}.css") for name in _STYLES)
    script = "\n".join(_source(f"scripts/{name}.js") for name in _SCRIPTS)
    script = "".join(c if c.isascii() else f"\\u{ord(c):04x}" for c in script)
    policy = (
        f"default-src 'none'; style-src '{_digest(style)}'; script-src '{_digest(script)}'; "
        "base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'; trusted-types 'none'"
    )
    data = json.dumps(document, separators=(",", ":")).replace("<", "\\u003c")  # Only `<` can end a script element.
    title = html.escape(escape.line(document["project"]))
    page = Template(_source("page.html")).substitute(policy=policy, title=title, style=style, script=script, data=data)
    return page.encode("ascii", "xmlcharrefreplace").decode()


def _source(name: str) -> str:
    return (Path(__file__).parent / name).read_text(encoding="utf-8")


def _digest(text: str) -> str:
    return f"sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}"
