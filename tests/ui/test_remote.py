"""Archives and servers in the window."""

import getpass
import json
import os
import shutil
import sys

import pytest
from PySide6.QtWidgets import QDialog

from tests.builders import write_job
from tests.ssh_server import PASSPHRASE
from viewer.core.storage import mounts
from viewer.core.storage.ssh import connection, questions
from viewer.core.workspace.marks import Mark
from viewer.ui.workbench.remote_dialogs import OpenRemoteDialog, SshQuestionDialog, SshQuestioner


@pytest.fixture
def ui(server, new_window, monkeypatch):
    monkeypatch.setattr(sys, "argv", [sys.executable])
    write_job(server.home / "job", 2)
    ui = new_window()
    SshQuestioner(ui.window)
    return ui


def shown(ui, qtbot, kind):
    def visible():
        return [dialog for dialog in ui.window.findChildren(kind) if dialog.isVisible()]

    qtbot.waitUntil(lambda: bool(visible()), timeout=30_000)
    return visible()[0]


def ask_to_open(ui, qtbot, address):
    ui.window.commands.open_remote()
    dialog = shown(ui, qtbot, OpenRemoteDialog)
    dialog.host.setEditText(address)
    dialog.accept_button.click()


def forget_the_server():
    connection.disconnect_all()
    mounts._servers.clear()


def test_a_dropped_archive_opens_and_its_view_comes_back(new_window, tmp_path, save_as):
    archive = tmp_path / shutil.make_archive(tmp_path / "job", "zip", write_job(tmp_path / "job", 2))
    ui, view = new_window().drop(archive).settle(), save_as("view.npuscope")
    ui.state.select_slice(0)
    ui.trigger("Save View…").settle()
    again = new_window().open(view)
    assert (again.state.current.run.part_names, again.state.selection.slice) == (["rank0", "rank1"], 0)


def test_open_remote_is_offered_again_next_time(ui, qtbot, server):
    ask_to_open(ui, qtbot, "npu:~/job")
    assert ui.settle().state.current.run.part_names == ["rank0", "rank1"]
    ui.window.commands.open_remote()
    dialog = shown(ui, qtbot, OpenRemoteDialog)
    assert (dialog.host.currentText(), dialog.path.text()) == ("npu", str(server.home / "job"))


def test_a_passphrase_is_asked_in_the_window(ui, qtbot):
    ask_to_open(ui, qtbot, "locked:~/job")
    dialog = shown(ui, qtbot, SshQuestionDialog)
    dialog.secret.setText(PASSPHRASE)
    dialog.accept()
    assert ui.settle().state.is_open


@pytest.mark.parametrize("agrees", [True, False])
def test_a_new_host_key_is_trusted_only_if_the_user_says_so(ui, qtbot, server, agrees):
    ask_to_open(ui, qtbot, "unknown:~/job")
    dialog = shown(ui, qtbot, SshQuestionDialog)
    assert "fingerprint" in dialog.question.text
    dialog.done(QDialog.DialogCode.Accepted if agrees else QDialog.DialogCode.Rejected)
    assert (ui.settle().state.is_open, "unknown" in (server.folder / "known_hosts").read_text()) == (agrees, agrees)


@pytest.mark.parametrize("agrees", [True, False])
def test_a_saved_view_connects_nowhere_without_asking(ui, qtbot, server, save_as, cli, agrees):
    ask_to_open(ui, qtbot, "npu:~/job")
    view = save_as("view.npuscope")
    ui.settle().trigger("Save View…").settle().trigger("Close the Run or Sweep").settle()
    assert "npu:" not in view.read_text()
    forget_the_server()

    ui.window.commands.open_path(view)
    dialog = shown(ui, qtbot, SshQuestionDialog)
    assert (f"npu:{server.home}/job" in dialog.question.text, server.logins) == (True, 1)
    dialog.done(QDialog.DialogCode.Accepted if agrees else QDialog.DialogCode.Rejected)
    assert (ui.settle().state.is_open, server.logins) == (agrees, 1 + agrees)

    forget_the_server()
    questions.ask_with(None)
    status, _out, error = cli("summary", view)
    assert (status, "connects nowhere unless you agree" in error, server.logins) == (2, True, 1 + agrees)


def test_a_report_names_neither_the_server_nor_its_folders(server, cli, tmp_path):
    write_job(server.home / "job", 2)
    assert cli("report", f"{getpass.getuser()}@npu:job", "-o", tmp_path / "report.html")[0] == 0
    text = (tmp_path / "report.html").read_text()
    assert ("rank1" in text, "npu:" in text, str(server.home) in text) == (True, False, False)


def test_marks_outlast_a_new_time_on_the_archive_and_are_listed_by_any_spelling(ui, qtbot, server, cli):
    archive = shutil.make_archive(server.home / "job", "zip", server.home, "job")
    ask_to_open(ui, qtbot, "npu:~/job.zip")
    ui.settle().state.viewport.put_mark(Mark((100, 900), "here"))
    os.utime(archive, (9, 9))
    assert [mark.text for mark in ui.settle().trigger("Reload").state.viewport.marks] == ["here"]
    forget_the_server()
    questions.ask_with(None)
    assert [mark["capture"] for mark in json.loads(cli("marks", "npu:job.zip", "--json")[1])["marks"]] == ["present"]


def test_a_view_that_was_saved_on_the_server_opens_from_here_unchanged(ui, server, save_as, cli):
    view = save_as(server.home / "view.npuscope")
    ui.open(server.home / "job").trigger("Save View…")
    questions.ask_with(None)
    assert cli("summary", f"npu:{view}")[::2] == (0, "")
