"""The HTML page: one file, with no script and nothing to fetch."""

import json
from pathlib import Path

from jinja2 import Environment, StrictUndefined

from covstab.report import tables
from covstab.report.contents import Contents
from covstab.report.glossary import TERMS
from covstab.report.tabulate import MOST_TABLES
from covstab.text import plain

LONGEST_SPEC = 100_000


def make_page(contents: Contents) -> str:
    view = contents.view
    spec = json.dumps(view.spec, indent=2, ensure_ascii=False)
    if len(spec) > LONGEST_SPEC:
        spec = f"{spec[:LONGEST_SPEC]}\n... spec.json has the rest."
    parts = (view.spec[field] or [] for field in ("losses", "statistics", "contaminations", "estimators"))
    used = {each["kind"] for part in parts for each in part}
    used |= {"rank"} if view.names.rank_based else set()
    used |= {"distance", "input distance"} if len(view.result.stability) else set()
    environment = Environment(
        autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters["plain"] = plain
    template = environment.from_string(Path(__file__).with_name("page.html").read_text(encoding="utf-8"))
    return template.render(
        title=contents.title,
        spec=view.spec,
        spec_text="\n".join(plain(line, LONGEST_SPEC) for line in spec.split("\n")),
        findings=contents.findings,
        names_note=view.names.note,
        decisions=contents.decision_tables,
        figures={name: contents.illustration(name) for name in contents.figure_names},
        tables=[
            *tables.risks(view, view.table("risk")),
            *tables.rates(view),
            *tables.bounds(view),
            *tables.brackets(view),
        ],
        most_tables=MOST_TABLES,
        capped=max(len(view.losses), view.result.stability["statistic"].nunique()) > MOST_TABLES,
        failures=tables.failures(view),
        terms={term: meaning for term, meaning in TERMS.items() if term in used},
        data=view.result.data,
        versions=view.result.versions,
    )
