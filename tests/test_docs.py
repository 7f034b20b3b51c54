"""The manual's examples run, and its links and options are real."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

from pressrun.app.examples import write_example
from pressrun.app.options import RunOptions

ROOT = Path(__file__).parent.parent
PAGES = {
    path: path.read_text(encoding="utf-8") for path in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
}
EXAMPLES = [
    pytest.param(code, id=f"{path.stem}-{number}")
    for path, text in PAGES.items()
    for number, code in enumerate(re.findall(r"```python\n(.*?)```", text, re.DOTALL))
]


@pytest.mark.parametrize("code", EXAMPLES)
def test_a_python_example_runs_beside_the_demo(code):
    write_example("invoice", Path())
    subprocess.run([sys.executable, "-c", code], check=True)


def test_links_lead_somewhere():
    for path, text in PAGES.items():
        for link in re.findall(r"\]\(([^):#]+)(?:#[^)]*)?\)", text):
            assert (path.parent / link).exists(), f"{path.name}: {link}"


def test_every_option_is_in_the_reference():
    options = set(RunOptions.__struct_fields__) - {"template_version", "source", "form"}
    reference = PAGES[ROOT / "docs" / "running.md"]
    assert [name for name in options if f"`--{name.replace('_', '-')}" not in reference] == []
