"""Reads the manual's pages, and follows their examples as a reader would.

| a block | is |
|---|---|
| `sh` | typed into bash, which keeps its folder and variables. A line exits 0, or ends in `# exits N`. |
| `text` | all that the block before it printed. `...` stands for any text, or alone for any lines. |
| `python` | run as a script |
| `word` | saved as a Word file, with a paragraph for each line, or a table's row where `│` divides it |
| `csv`, named `.xlsx` | saved as a workbook |
| any other | saved as the file that ends the sentence before it, as in "Here is `short.html`:" |
"""

import csv
import os
import re
import signal
import subprocess
import sys
from contextlib import suppress
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

import openpyxl
from pdfs import write
from word_files import docx, table

ROOT = Path(__file__).parent.parent
PAGES = {path.stem: path for path in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]}
_FENCE = re.compile(r"(?:`([\w.-]+)`:\n\n)?^```(\w*)\n(.*?)^```$", re.DOTALL | re.MULTILINE)


@dataclass
class Block:
    file_name: str
    language: str
    text: str


def text_of_page(name):
    return PAGES[name].read_text(encoding="utf-8")


def blocks_of(text):
    return [Block(*groups) for groups in _FENCE.findall(text)]


def prose_of(text):
    return _FENCE.sub("", text)


def anchor_of(heading):
    return re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")


def sections_of(text):
    """For each heading's anchor, the prose up to the next heading."""
    _, *parts = re.split(r"^#+ (.*)$", prose_of(text), flags=re.MULTILINE)
    return dict(zip(map(anchor_of, parts[::2]), parts[1::2], strict=True))


def rows_of(text):
    """The cells of every table's rows, without the headers."""
    lines = re.findall(r"^\|(.*)\|$(?!\n\|---)", text, re.MULTILINE)
    return [[cell.strip() for cell in re.split(r"(?<!\\)\|", line)] for line in lines if line[:3] != "---"]


def quoted(text):
    return re.findall(r"`([^`]+)`", text)


def _save_word_file(text, name):
    blocks = []
    for is_table, group in groupby(text.splitlines(), lambda line: "│" in line):
        lines = list(group)
        rows = [[cell.strip() for cell in line.split("│")] for line in lines]
        blocks += [table(*rows)] if is_table else lines
    docx(*blocks, path=name)


def _save_workbook(text, name):
    book = openpyxl.Workbook()
    for row in csv.reader(text.splitlines()):
        book.active.append([float(cell) if re.fullmatch(r"[\d.]+", cell) else cell for cell in row])
    book.save(name)


class Reader:
    """Works in the current folder, and keeps its own files in `scratch`."""

    def __init__(self, scratch):
        self._variables = write(scratch / "variables.sh", "")
        self._output = scratch / "output.txt"
        self._printed = ""

    def follow(self, block):
        if block.language == "sh":
            self.type(block.text)
        elif block.language == "python":
            self.type(f"python '{write(self._output.with_name('example.py'), block.text)}'")
        elif block.language == "text":
            pattern = re.escape(block.text).replace(r"\.\.\.", ".*")
            pattern = re.sub(r"^\.\*\\\n", r"(?:.*\\n)*", pattern, flags=re.MULTILINE)
            assert re.fullmatch(pattern, self._printed), f"shown:\n{block.text}\nprinted:\n{self._printed}"
        elif block.file_name.endswith((".docx", ".xlsx")):
            save = _save_word_file if block.language == "word" else _save_workbook
            save(block.text, block.file_name)
        else:
            assert block.file_name, f"the sentence before this block names no file:\n{block.text}"
            self.type(f"cat > {block.file_name} <<'END'\n{block.text}END", whole=True)

    def type(self, commands, whole=False):
        script = ["set -o pipefail", f". '{self._variables}'", 'cd "$PWD"']
        for number, line in enumerate([commands] if whole else commands.splitlines(), 1):
            code = re.search(r"# exits (\d+)$", line)
            failure = f'echo "line {number} exited $code"; exit 1'
            script += [line, f"code=$?; [ $code = {code[1] if code else 0} ] || {{ {failure}; }}"]
        script.append(f"export -p > '{self._variables}'")
        path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        with (
            self._output.open("w") as output,
            subprocess.Popen(
                ["bash", "-c", "\n".join(script)],
                env=os.environ | {"PATH": path},
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=True,
            ) as shell,
        ):
            try:
                shell.wait(120)
            finally:
                with suppress(ProcessLookupError):  # What it left in the background.
                    os.killpg(shell.pid, signal.SIGKILL)
        self._printed = self._output.read_text(encoding="utf-8")
        assert shell.returncode == 0 and "Traceback" not in self._printed, f"{commands}\n{self._printed}"
