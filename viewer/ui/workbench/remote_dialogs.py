"""Asks for a capture on another machine, and asks what `ssh` wants to know on the way there."""

from collections.abc import Sequence
from concurrent.futures import InvalidStateError
from contextlib import suppress
from pathlib import Path

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtWidgets import QComboBox, QDialog, QDialogButtonBox, QFormLayout, QLineEdit, QWidget

from viewer.core.messages import _
from viewer.core.storage.ssh.address import Address
from viewer.core.storage.ssh.questions import QuestionKind, SshQuestion, ask_with
from viewer.ui.widgets.controls import bold_label, column, faint_label, plain_label

_WIDTH_PX, _MARGIN_PX, _SPACING_PX = 600, 16, 10
_Button = QDialogButtonBox.StandardButton


class _Dialog(QDialog):
    def __init__(self, parent: QWidget, title: str, accept_text: str) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.buttons = QDialogButtonBox(_Button.Ok | _Button.Cancel)
        self.accept_button = self.buttons.button(_Button.Ok)
        self.accept_button.setText(accept_text)
        self.buttons.accepted.connect(self.accept)
        self.buttons.rejected.connect(self.reject)

    def _lay_out(self, *items: QWidget | QFormLayout) -> None:
        lines = column(*items, None, self.buttons, margin=_MARGIN_PX)
        lines.setSpacing(_SPACING_PX)
        self.setLayout(lines)
        self.resize(_WIDTH_PX, lines.totalHeightForWidth(_WIDTH_PX))


class OpenRemoteDialog(_Dialog):
    chosen = Signal(Path)

    def __init__(self, parent: QWidget, recent: Sequence[Address]) -> None:
        super().__init__(parent, _("Open Remote"), _("Open"))
        self._recent = recent
        self.host, self.path = QComboBox(editable=True), QLineEdit()
        self.host.addItems(list(dict.fromkeys(address.host for address in recent)))
        self.host.setCompleter(None)  # type: ignore[arg-type]  # or npu1 would turn into a recent npu10
        if host_edit := self.host.lineEdit():
            host_edit.setPlaceholderText(_("user@host, or a name from your ssh config"))
        self.path.setPlaceholderText(_("a folder, a file or an archive, such as ~/profiles/run1"))
        self.hint = faint_label(wrap=True)
        form = QFormLayout()
        form.addRow(_("&Host:"), self.host)
        form.addRow(_("&Path:"), self.path)
        self.host.editTextChanged.connect(self._take_host)
        self.host.textActivated.connect(self._offer_last_path)
        self.path.textChanged.connect(self._check)
        self.accepted.connect(self._choose)
        self._offer_last_path(self.host.currentText())
        self._check()
        self._lay_out(form, self.hint)
        (self.path if recent else self.host).setFocus()

    @property
    def _address(self) -> Address | None:
        host = self.host.currentText().strip()
        address = Address.parse(f"{host}:{self.path.text().strip()}")
        return address if address and address.host == host else None

    def _take_host(self, text: str) -> None:
        """A whole `host:path` may be pasted or typed there."""
        if (address := Address.parse(text.strip())) and address.path.startswith(("/", "~")):
            self.host.setEditText(address.host)
            self.path.setText(address.path)
            self.path.setFocus(Qt.FocusReason.OtherFocusReason)
        self._check()

    def _offer_last_path(self, host: str) -> None:
        if last := next((address for address in self._recent if address.host == host), None):
            self.path.setText(last.path)

    def _check(self) -> None:
        self.accept_button.setEnabled(bool(self._address and self._address.path))
        if self._address or not self.host.currentText().strip():
            hint = _(
                "It opens through your own ssh, with its config and keys. Only the files that are read are copied."
            )
        else:
            hint = _("That is no host name. A port or a jump host goes in ~/.ssh/config, and an IPv6 address in [ ].")
        self.hint.setText(hint)

    def _choose(self) -> None:
        if address := self._address:
            self.chosen.emit(address.as_path)


class SshQuestionDialog(_Dialog):
    _withdrawn = Signal()

    def __init__(self, parent: QWidget, question: SshQuestion) -> None:
        is_secret = question.kind is QuestionKind.SECRET
        accept_text = {QuestionKind.MAY_CONNECT: _("Connect"), QuestionKind.YES_OR_NO: _("Yes")}
        title = _("Connect to {host}").format(host=question.host)
        super().__init__(parent, title, accept_text.get(question.kind, _("Log In")))
        self.question = question
        heading = _("Connect to {host}?") if question.kind is QuestionKind.MAY_CONNECT else _("ssh to {host} asks:")
        text = plain_label(_(question.text), wrap=True)
        text.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.secret = QLineEdit(self, echoMode=QLineEdit.EchoMode.Password)
        self.secret.setAccessibleName(question.text)
        self.secret.setVisible(is_secret)
        self.accept_button.setVisible(question.kind is not QuestionKind.NOTICE)
        self._lay_out(bold_label(heading.format(host=question.host)), text, self.secret)
        if is_secret:
            self.secret.setFocus()
        else:  # a key that was meant for the window must not say yes
            self.buttons.button(_Button.Cancel).setDefault(True)
            self.buttons.button(_Button.Cancel).setFocus()
        self.finished.connect(self._answer)
        self._withdrawn.connect(self.close, Qt.ConnectionType.QueuedConnection)
        question.answer.add_done_callback(self._close_from_any_thread)

    def _answer(self, result: int) -> None:
        answer = self.secret.text() if self.question.kind is QuestionKind.SECRET else "yes"
        with suppress(InvalidStateError):  # it was withdrawn
            self.question.answer.set_result(answer if result == QDialog.DialogCode.Accepted else None)

    def _close_from_any_thread(self, _answer: object) -> None:
        with suppress(RuntimeError):  # the window is gone
            self._withdrawn.emit()


class SshQuestioner(QObject):
    """From now on, questions are asked over this window."""

    _asked = Signal(object)

    def __init__(self, window: QWidget) -> None:
        super().__init__(window)
        self._window = window
        self._asked.connect(self._show, Qt.ConnectionType.QueuedConnection)
        ask_with(self._asked.emit)

    def _show(self, question: SshQuestion) -> None:
        SshQuestionDialog(self._window, question).open()
