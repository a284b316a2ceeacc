import re
from pathlib import Path

from scripts.write_table_reference import reference
from viewer.cli.arguments import COMMANDS
from viewer.core.checks.registry import RULES
from viewer.core.demo.files import write_demo

ROOT = Path(__file__).parents[1]


def test_the_notebook_example_runs(tmp_path, monkeypatch, capsys):
    (example,) = re.findall(r"```python\n(.*?)```", (ROOT / "docs/command-line.md").read_text(), re.S)
    write_demo(tmp_path / "output/my_run")
    monkeypatch.chdir(tmp_path)
    exec(example, {})
    assert "in no fixed order" in capsys.readouterr().out
    assert (tmp_path / "tasks.parquet").read_bytes().startswith(b"PAR1")


def test_the_reference_of_tables_is_current():
    """Run scripts/write_table_reference.py if it is not."""
    assert (ROOT / "docs/tables.md").read_text() == reference()


def test_every_rule_is_described():
    assert re.findall(r"^\| `(rule_\w+)`", (ROOT / "docs/rules.md").read_text(), re.M) == [rule.name for rule in RULES]


def test_every_command_and_flag_is_listed(cli):
    manual = (ROOT / "docs/command-line.md").read_text()
    helps = [cli(*words, "--help")[1] for words in ([], *([command] for command in COMMANDS))]
    flags = set(re.findall(r"\[(--[a-z-]+)", "".join(helps)))
    assert "--from-us" in flags
    assert flags - set(re.findall(r"--[a-z-]+", manual)) == set()
    assert [command for command in COMMANDS if f"`npuscope {command} " not in manual] == []


def test_links_lead_somewhere():
    pages = [ROOT / "README.md", ROOT / "README.zh.md", ROOT / "CONTRIBUTING.md", *ROOT.glob("docs/*.md")]
    links = [
        ((page.parent / file).resolve() if file else page.resolve(), anchor)
        for page in pages
        for file, anchor in re.findall(r"\]\(([\w./-]*)(?:#([\w-]+))?\)", page.read_text())
    ]
    assert [link for link in links if not link[0].exists() or (link[1] and link[1] not in anchors_of(link[0]))] == []
    assert {file.resolve() for file in (*pages, *ROOT.glob("docs/pictures/*"))} <= {file for file, _ in links}


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}
