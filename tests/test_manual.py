"""The manual's commands run, and print what it shows."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from support import ROOT, SAMPLES, need_module

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    shutil.copytree(SAMPLES, tmp_path / "samples")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")


def blocks(page, language):
    text = (ROOT / page).read_text("utf-8")
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.M | re.S)


def run(command):
    done = subprocess.run(command, shell=True, capture_output=True, encoding="utf-8")
    assert done.returncode == command.startswith("treegen diff"), done.stderr
    return done.stdout


def run_consoles(page):
    shown = re.findall(r"^\$ (.*)\n((?:[^$].*\n|\n)*)", "".join(blocks(page, "console")), re.M)
    assert shown
    for command, output in shown:
        assert run(command) == output


def test_the_readme():
    main_job, tests = blocks("README.md", "sh")
    assert tests in (ROOT / ".ci" / "run").read_text()
    run(main_job.rpartition(".venv/bin/")[2])
    for language, file in ("text", "model/penguins.rules"), ("cpp", "model/penguins.hpp"):
        (excerpt,) = blocks("README.md", language)
        assert excerpt in Path(file).read_text()
    run_consoles("README.md")


@pytest.mark.parametrize("page", ["learners.md", "review.md", "sql.md"])
def test_the_output_on_other_pages(page):
    run_consoles(f"docs/{page}")


def test_the_api_page():
    need_module("sklearn")
    first, second = blocks("docs/api.md", "python")
    exec(first + second, {})


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / file if file else page
        assert target.exists()
        if anchor:
            headings = re.findall("^#+ (.*)", target.read_text("utf-8"), re.M)
            assert anchor in [heading.lower().replace(" ", "-") for heading in headings]
