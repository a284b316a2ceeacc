from tests.core.advice.test_profile_rules import table


def test_the_overview_leads_with_advice_and_ticked_items_are_replayed_together(ui, tmp_path):
    table(tmp_path, ("Cast", "AI_VECTOR_CORE", 480, 4), ("Index", "AI_CPU", 50, 1))
    assert ui.open(tmp_path / "t.csv").overview.startswith(
        "What to change · all 3 Saves up to 480 µs (66%). Cast takes"
    )
    ui.click_link(ui.overview_text, "1 task")
    assert ui.state.selection.task == 1
    ui.click_link(ui.overview_text, "all 3")
    page = ui.metrics.by_name["advice"].text
    for saving in ("440", "50"):
        ui.click_link(page, f"Saves up to {saving}")
    assert "the ticked ones would save up to 490 µs" in " ".join(page.toPlainText().split())
    assert "host_bound" in page.toPlainText()


def test_another_run_never_shows_the_advice_of_the_last(ui, tmp_path, diamond):
    table(tmp_path, ("Cast", "AI_VECTOR_CORE", 480, 4))
    ui.open(tmp_path / "t.csv")
    assert "Cast" not in ui.open(diamond).overview
