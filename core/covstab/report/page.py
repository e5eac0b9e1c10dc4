"""The HTML page, one file with no script and nothing to fetch, and its first screen for a notebook."""

import json
import re
from base64 import b64encode
from functools import cache
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup, escape

from covstab.report.contents import Contents
from covstab.report.text import cautions
from covstab.report.text.glossary import recommended, terms
from covstab.text import plain

LONGEST_SPEC = 100_000
MOST_FILES = 20


def make_page(contents: Contents) -> str:
    view, archive = contents.view, contents.view.archive
    spec = json.dumps(archive.spec, indent=2, ensure_ascii=False)
    if len(spec) > LONGEST_SPEC:
        spec = f"{spec[:LONGEST_SPEC]}\n... spec.json has the rest."
    return _render(
        "page.html",
        contents,
        archive=archive,
        command=view.recommendation.command if view.recommendation else None,
        files=list(zip(archive.data, cautions.data(view, MOST_FILES), strict=False)),
        meaning=recommended(view) if contents.label_note else "",
        terms=list(terms(view)),
        spec="\n".join(plain(line, LONGEST_SPEC) for line in spec.split("\n")),
    )


def make_notebook_view(contents: Contents) -> str:
    """A fragment, with its figure as an image, so that no style or id of it reaches the notebook."""
    figure = contents.illustration(contents.first_figure) if contents.first_figure else None
    image = b64encode(figure.svg.encode()).decode() if figure else None
    return _render("notebook.html", contents, figure=figure, image=image, tables=contents.view.archive.tables)


def _render(template: str, contents: Contents, **fields: object) -> str:
    view = contents.view
    return (
        _templates()
        .get_template(template)
        .render(
            contents=contents,
            partial=cautions.partial(view),
            warnings=list(cautions.warnings(view)),
            failures=list(cautions.failures(view, contents.standings)),
            **fields,
        )
    )


@cache
def _templates() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(plain=plain, unbroken=_unbroken)
    return environment


def _unbroken(text: str) -> Markup:
    """Keeps each value on one line with its error."""
    return Markup(
        re.sub(r"[-\d.,e+]+ ± [-\d.,e+]+", r'<span class="unbroken">\g<0></span>', str(escape(text)))
    )
