"""Lists many of a server's folders in a few round trips."""

from collections.abc import Sequence

from viewer.core.messages import Message
from viewer.core.progress import report
from viewer.core.storage.ssh.address import server_path
from viewer.core.storage.ssh.sftp import MOST_OPEN, Attributes, Packet, Session, SftpError, SftpRequest

_MOST_NAMES = 200_001
"""One more than a scan accepts."""

Folders = dict[str, dict[str, Attributes] | SftpError]


def list_folders(session: Session, folders: Sequence[str]) -> Folders:
    listed: Folders = {}
    for first in range(0, len(folders), MOST_OPEN):
        report(Message("Looking through {folder}", folder=folders[first].rpartition("/")[2]), first / len(folders))
        listed |= _list_together(session, folders[first : first + MOST_OPEN])
    return listed


def _list_together(session: Session, folders: Sequence[str]) -> Folders:
    names: dict[str, dict[str, Attributes]] = {folder: {} for folder in folders}
    errors: dict[str, SftpError] = {}
    with session.opened([SftpRequest.about(Packet.OPENDIR, server_path(folder)) for folder in folders]) as results:
        errors |= {
            folder: error for folder, error in zip(folders, results, strict=True) if isinstance(error, SftpError)
        }
        handles = {folder: handle for folder, handle in zip(folders, results, strict=True) if isinstance(handle, bytes)}
        while handles:
            replies = list(session.ask_all(SftpRequest.about(Packet.READDIR, handle) for handle in handles.values()))
            for folder, reply in zip(list(handles), replies, strict=True):
                try:
                    more = reply.names()
                except SftpError as error:
                    errors[folder], more = error, []
                names[folder] |= {name: seen for name, seen in more if name not in ("", ".", "..") and "/" not in name}
                if not more or len(names[folder]) >= _MOST_NAMES:
                    del handles[folder]
    return {**names, **errors}
