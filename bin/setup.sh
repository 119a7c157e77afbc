# Sourced by the scripts beside it. Each step is skipped when it has been done.
set -euo pipefail
ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
VENV=$ROOT/.venv
export ORT_DISABLE_TELEMETRY=1

install_system() {
    local missing=() package sudo=
    for package in "$@"; do
        [ "$(dpkg-query -Wf '${db:Status-Status}' "$package" 2>/dev/null)" = installed ] ||
            missing+=("$package")
    done
    [ ${#missing[@]} -gt 0 ] || return 0
    [ "$(id -u)" = 0 ] || sudo=sudo
    echo "installing ${missing[*]}" >&2
    $sudo apt-get update -qq >&2 </dev/null
    $sudo env DEBIAN_FRONTEND=noninteractive \
        apt-get install -qq --no-install-recommends "${missing[@]}" >&2 </dev/null
}

# install_python NAME PIP_ARGUMENT...: again whenever the requirements change.
install_python() {
    local stamp=$VENV/.installed-$1 python
    shift
    python=python$(<"$ROOT/.python-version")
    [ -x "$VENV/bin/$python" ] && [ "$stamp" -nt "$ROOT/pyproject.toml" ] &&
        [ "$stamp" -nt "$ROOT/constraints.txt" ] && return
    if [ ! -x "$VENV/bin/$python" ] || [ ! -x "$VENV/bin/pip" ]; then
        if ! command -v "$python" >/dev/null; then
            echo "kws needs $python on the PATH: see docs/raspberry-pi.md" >&2
            exit 1
        fi
        # From the checkout, so that pyenv reads .python-version.
        (cd "$ROOT" && "$python" -m venv --clear "$VENV")
    fi
    echo "installing kws into $VENV" >&2
    "$VENV/bin/pip" install --quiet "$@" >&2
    touch "$stamp"
}
