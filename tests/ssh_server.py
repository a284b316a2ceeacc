"""A real sshd on loopback, with keys and a config of its own, and an `ssh` on the PATH that reads only that config."""

import getpass
import os
import shlex
import shutil
import socket
import subprocess
import time
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

from viewer.core.storage import mounts
from viewer.core.storage.ssh import connection, questions

SSHD = shutil.which("sshd", path=f"{os.environ['PATH']}{os.pathsep}/usr/sbin{os.pathsep}/sbin")
PASSPHRASE = "open sesame"


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


class SshServer:
    """The aliases in `client_config` all lead to it. It serves this machine's files, and starts in `home`."""

    def __init__(self, folder: Path):
        self.folder, self.home, self.log = folder, folder / "home", folder / "sshd.log"
        self.home.mkdir()
        for name in ("host", "other", "user", "locked"):
            phrase = PASSPHRASE if name == "locked" else ""
            subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-a1", "-N", phrase, "-f", folder / name], check=True)
        (folder / "authorized").write_text(self._public("user") + self._public("locked"))
        self.port, self.noisy_port, self.silent_port, self.bare_port = (free_port() for _ in range(4))
        (folder / "ssh_config").write_text(self._client_config())
        wrapper = folder / "bin" / "ssh"
        wrapper.parent.mkdir()
        words = shlex.join([shutil.which("ssh"), "-F", str(folder / "ssh_config")])
        wrapper.write_text(f'#!/bin/sh\nexec {words} "$@"\n')
        wrapper.chmod(0o755)
        if os.geteuid() == 0:
            Path("/run/sshd").mkdir(exist_ok=True)  # run by root, it will not start without
        self._processes = [
            self._start("usual", self._usual_settings(), self.port, self.noisy_port, self.silent_port),
            self._start("bare", "", self.bare_port),
        ]
        while not self.log.exists() or self.log.read_text().count("Server listening") < 4:
            assert all(process.poll() is None for process in self._processes), self.log.read_text()
            time.sleep(0.01)

    def _public(self, name):
        return (self.folder / f"{name}.pub").read_text()

    def _start(self, name, settings, *ports):
        listening = "\n".join(f"ListenAddress 127.0.0.1:{port}" for port in ports)
        (config := self.folder / f"sshd_config_{name}").write_text(f"""
            {listening}
            HostKey {self.folder}/host
            AuthorizedKeysFile {self.folder}/authorized
            PidFile none
            StrictModes no
            PasswordAuthentication no
            KbdInteractiveAuthentication no
            PermitUserRC no
            SetEnv HOME={self.home}
            {settings}
        """)
        return subprocess.Popen([SSHD, "-D", "-f", config, "-E", self.log])

    def _usual_settings(self):
        return f"""
            Subsystem sftp internal-sftp -d {self.home}
            Match LocalPort {self.noisy_port}
                ForceCommand echo Welcome to the cluster; echo CANN is ready >&2; exec {self._sftp_server()}
            Match LocalPort {self.silent_port}
                ForceCommand echo This account is disabled; exit 1
        """

    @staticmethod
    def _sftp_server():
        return shutil.which("sftp-server", path="/usr/lib/openssh:/usr/libexec/openssh:/usr/libexec:/usr/lib/ssh")

    def _client_config(self):
        return f"""
            Host refused
                IdentityFile {self.folder}/other
            Host locked
                IdentityFile {self.folder}/locked
            Host unknown
                HostKeyAlias unknown
            Host changed
                HostKeyAlias changed
            Host noisy
                Port {self.noisy_port}
            Host disabled
                Port {self.silent_port}
            Host bare
                Port {self.bare_port}
            Host behind
                ProxyJump npu
            Host shell
                RequestTTY force
                RemoteCommand tmux attach
            Host * !refused !locked
                IdentityFile {self.folder}/user
            Host *
                HostName 127.0.0.1
                Port {self.port}
                User {getpass.getuser()}
                HostKeyAlias known
                UserKnownHostsFile {self.folder}/known_hosts
                GlobalKnownHostsFile /dev/null
                IdentitiesOnly yes
                IdentityAgent none
                KexAlgorithms curve25519-sha256
        """

    def reset(self):
        (self.folder / "known_hosts").write_text(f"known {self._public('host')}changed {self._public('other')}")
        self._logins_before = self.log.read_text().count("Accepted publickey")
        shutil.rmtree(self.home)
        self.home.mkdir()

    @property
    def logins(self):
        """Since the test began."""
        return self.log.read_text().count("Accepted publickey") - self._logins_before

    def drop_connections(self):
        for session in psutil.Process(self._processes[0].pid).children(recursive=True):
            with suppress(psutil.NoSuchProcess):
                session.kill()

    def stop(self):
        for process in self._processes:
            process.terminate()
            process.wait()


@pytest.fixture(scope="session")
def running_sshd(tmp_path_factory):
    if not (SSHD and shutil.which("ssh")):
        pytest.skip("there is no sshd; scripts/test installs it")
    server = SshServer(tmp_path_factory.mktemp("sshd"))
    yield server
    server.stop()


@pytest.fixture
def server(running_sshd, monkeypatch):
    running_sshd.reset()
    monkeypatch.setenv("PATH", f"{running_sshd.folder / 'bin'}{os.pathsep}{os.environ['PATH']}")
    # Unless a window takes over, a question gets no answer, even where the tests run in a terminal.
    monkeypatch.setenv("SSH_ASKPASS", shutil.which("false"))
    monkeypatch.setenv("SSH_ASKPASS_REQUIRE", "force")
    questions.ask_with(None)
    yield running_sshd
    connection.disconnect_all()
    questions.ask_with(None)
    mounts._servers.clear()
