import re
from pathlib import Path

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


def test_every_rule_is_described():
    assert re.findall(r"^\| `(rule_\w+)`", (ROOT / "docs/rules.md").read_text(), re.M) == [rule.name for rule in RULES]


def test_links_lead_somewhere():
    pages = [ROOT / "README.md", *ROOT.glob("docs/*.md")]
    targets = [page.parent / link for page in pages for link in re.findall(r"\]\(([\w./-]+)", page.read_text())]
    assert [target for target in targets if not target.exists()] == []
    assert set(pages[1:]) <= set(targets)
