"""Which language the window speaks."""

from functools import cache

from PySide6.QtCore import QCoreApplication, QLibraryInfo, QLocale, QTranslator

from viewer.core.messages import ENGLISH, LANGUAGES, set_language

SYSTEM = "system"
_QT_LOCALES = {"zh": "zh_CN"}


def apply_language(choice: str) -> None:
    """Switch the language. Only widgets that are made afterwards follow it."""
    code = _of_the_system() if choice == SYSTEM else choice
    set_language(code)
    QCoreApplication.removeTranslator(_qts_own())
    folder = QLibraryInfo.path(QLibraryInfo.LibraryPath.TranslationsPath)
    if code in _QT_LOCALES and _qts_own().load(f"qtbase_{_QT_LOCALES[code]}", folder):
        QCoreApplication.installTranslator(_qts_own())


def _of_the_system() -> str:
    wanted = (name.partition("-")[0] for name in QLocale.system().uiLanguages())
    return next((code for code in wanted if code in LANGUAGES), ENGLISH)


@cache
def _qts_own() -> QTranslator:
    """For its file dialogs and standard buttons."""
    return QTranslator()
