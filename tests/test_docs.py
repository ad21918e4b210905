"""The manual's examples run, and its links lead somewhere.

Each page starts in an empty folder, and its blocks run in order. Python blocks share their names.
"""

import re
import shlex
import sys
from importlib import import_module
from pathlib import Path
from types import ModuleType

import pytest

import singlepixel as spx
from singlepixel.cli import app, main
from singlepixel.solvers.registry import METHODS

ROOT = Path(__file__).resolve().parents[1]
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```$", re.DOTALL | re.MULTILINE)

every_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def read(page):
    return page.read_text(encoding="utf-8")


def run_commands(code):
    for line in code.splitlines():
        if words := shlex.split(line, comments=True):
            assert words[0] == "singlepixel", line
            with pytest.raises(SystemExit) as stopped:
                main(words[1:])
            assert stopped.value.code == 0, line


def add_name(diff, monkeypatch):
    """Apply a diff that adds one line to the registry of methods or to the public names."""
    file, line = re.search(r"# (\S+).*^\+(.+)", diff, re.DOTALL | re.MULTILINE).groups()
    source = read(ROOT / file)
    if file.endswith("__init__.pyi"):
        module, name = re.match(r"from (\S+) import (\w+) as \2$", line).groups()
        monkeypatch.setitem(vars(spx), name, getattr(import_module(module, "singlepixel"), name))
    else:
        assert "METHODS = {" in source
        monkeypatch.setitem(METHODS, *re.findall(r'"(.+?)"', line))


@every_page
def test_examples_run(page, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    text, names = read(page), {}
    for block in BLOCK.finditer(text):
        language, code = block.groups()
        assert language in ("sh", "python", "diff", "text"), code
        if language == "sh":
            run_commands(code)
        elif language == "diff":
            add_name(code, monkeypatch)
        elif language == "python":
            scope = names
            if file := re.match(r"# src/(\S+)\.py\n", code):  # a new module
                name = file[1].replace("/", ".")
                monkeypatch.setitem(sys.modules, name, ModuleType(name))
                scope = vars(sys.modules[name])
            # Blank lines in front make a traceback point into the page.
            exec(compile("\n" * text.count("\n", 0, block.start(2)) + code, page, "exec"), scope)
    assert "warning" not in capsys.readouterr().out.lower()


def anchors(page):
    headings = re.findall(r"^#+ (.+)", BLOCK.sub("", read(page)), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@every_page
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\(([\w./-]*)(?:#([\w-]+))?\)", BLOCK.sub("", read(page))):
        target = page.parent / file if file else page
        assert target.exists(), file
        assert not anchor or anchor in anchors(target), f"{file}#{anchor}"


def test_every_page_command_and_method_is_listed():
    for page in PAGES[1:]:
        assert f"({page.relative_to(ROOT).as_posix()})" in read(PAGES[0])
    for command in app.registered_commands:
        assert f"`{command.name or command.callback.__name__}`" in read(
            ROOT / "docs/command-line.md"
        )
    for method in METHODS:
        assert f"`{method}`" in read(ROOT / "docs/methods.md")
