"""The manual's examples run, its links lead somewhere, and its reference is complete."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from covstab.measures.statistics import AnyStatistic
from covstab.models.parameters import AnyCovariance
from covstab.results.schemas import SCHEMAS
from covstab.spec.kinds import AnyContamination, AnyEstimator, AnyLoss, AnyModel
from covstab.spec.spec import Spec, parse_spec
from covstab.study.plan import Plan
from tests.examples import classes, examples
from tests.service.harness import Server, environment

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def blocks(page, *languages):
    """Blocks marked `console` are not run: they install, deploy, benchmark, or need the reader's files."""
    found = re.findall(r"^```(\w+)\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)
    return [(language, code) for language, code in found if language in languages]


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("server")) as server:
        server.wait_until_ready()
        yield server


@pytest.mark.parametrize(
    "page", [page for page in PAGES if blocks(page, "python", "sh")], ids=lambda page: page.name
)
def test_the_examples_run(page, server, tmp_path):
    script = [
        code
        if language == "python"
        else f"__import__('subprocess').run(['bash', '-ec', {code!r}], check=True)"
        for language, code in blocks(page, "python", "sh")
    ]
    env = environment(state=server.state, url=server.url)
    env["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{env['PATH']}"
    done = subprocess.run(
        [sys.executable, "-c", "\n".join(script)], cwd=tmp_path, env=env, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr


def test_the_reference_example_is_a_valid_spec():
    ((_, text),) = blocks(ROOT / "docs/spec.md", "yaml")
    assert Plan(parse_spec(yaml.safe_load(text))).size.cells == 6


def test_the_reference_names_every_kind_field_and_column():
    code = [span for page in PAGES for span in re.findall(r"`([^`\n]+)`", page.read_text())]
    words = set(re.findall(r"\w+", " ".join(code)))
    expected = {*Spec.model_fields, *SCHEMAS, *(name for schema in SCHEMAS.values() for name in schema.names)}
    for union in AnyModel, AnyCovariance, AnyContamination, AnyEstimator, AnyLoss, AnyStatistic:
        expected |= {entry["kind"] for entry in examples(union)}
        expected |= {field for member in classes(union) for field in member.model_fields}
    assert expected - words == set()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [
                re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings
            ]
