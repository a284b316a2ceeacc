# Sourced by run and test: makes .venv and Qt's system libraries ready, and sets $root and $bin.
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
bin=$root/.venv/bin

# Each Debian package that Qt's wheel needs, with the library that shows it is there.
qt_packages=(
    libegl1:libEGL.so.1 libgl1:libGL.so.1 libglib2.0-0:libglib-2.0.so.0 libdbus-1-3:libdbus-1.so.3
    libfontconfig1:libfontconfig.so.1 libxkbcommon0:libxkbcommon.so.0
    libxkbcommon-x11-0:libxkbcommon-x11.so.0 libx11-xcb1:libX11-xcb.so.1
    libxcb-cursor0:libxcb-cursor.so.0 libxcb-icccm4:libxcb-icccm.so.4 libxcb-image0:libxcb-image.so.0
    libxcb-keysyms1:libxcb-keysyms.so.1 libxcb-randr0:libxcb-randr.so.0
    libxcb-render-util0:libxcb-render-util.so.0 libxcb-shape0:libxcb-shape.so.0
    libxcb-xfixes0:libxcb-xfixes.so.0 libxcb-xkb1:libxcb-xkb.so.1
)

can_install() {
    ((EUID == 0)) && command -v apt-get >/dev/null
}

install_packages() {
    echo "Installing $*" >&2
    apt-get update -qq >&2
    DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "$@" >&2
}

ensure_qt_libraries() {
    [[ $(uname) == Linux ]] || return 0
    local installed entry missing=()
    installed=$(PATH=$PATH:/sbin:/usr/sbin ldconfig -p)
    for entry in "${qt_packages[@]}"; do
        [[ $installed == *"${entry#*:}"* ]] || missing+=("${entry%:*}")
    done
    [[ -n $(find /usr/share/fonts -name '*.[ot]t[fc]' -print -quit 2>/dev/null) ]] || missing+=(fonts-dejavu-core)
    ((${#missing[@]})) || return 0

    if can_install; then
        install_packages "${missing[@]}"
    else
        echo "The window needs system libraries that are missing. On Debian or Ubuntu, run:" >&2
        echo "  sudo apt-get install ${missing[*]}" >&2
    fi
}

# The tests start an sshd of their own, on loopback.
ensure_sshd() {
    PATH=$PATH:/sbin:/usr/sbin command -v sshd >/dev/null && return 0
    if can_install; then
        mkdir -p /etc/ssh
        # While this file exists, Debian and Ubuntu do not start the system's service.
        echo "npuscope's tests need only the program. Remove this file to run the service." >/etc/ssh/sshd_not_to_be_run
        install_packages openssh-server openssh-client
    else
        echo "The tests of host:path are skipped, as there is no sshd. It is in the package openssh-server." >&2
    fi
}

# ensure_venv NAME TARGET: pip-installs TARGET, unless that was done since pyproject.toml last changed.
ensure_venv() {
    local stamp=$root/.venv/installed-$1
    cmp -s "$root/pyproject.toml" "$stamp" && return 0
    echo "Setting up $root/.venv" >&2
    [[ -x $bin/pip ]] || "${PYTHON:-python3}" -m venv "$root/.venv"
    "$bin/pip" install --quiet --disable-pip-version-check --editable "$2" >&2
    "$bin/python" -m compileall -q "$root/viewer"
    cp "$root/pyproject.toml" "$stamp"
}
