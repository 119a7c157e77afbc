"""How to add an extra to this install. kws is not on PyPI, so its name alone will not do."""

import json
import shlex
import sys
from pathlib import Path


def install_advice(extra: str) -> str:
    from importlib import metadata  # slow to import, and only an error needs it

    own_pip = Path(sys.executable).with_name("pip")  # its environment may not be activated
    pip = shlex.quote(str(own_pip)) if own_pip.exists() else "pip"
    records = (one.read_text("direct_url.json") for one in metadata.distributions(name="kws"))
    source = json.loads(next(records, None) or "{}")  # PEP 610
    if vcs := source.get("vcs_info"):
        url = f"{vcs['vcs']}+{source['url']}@{vcs['commit_id']}"
        url = url.replace("file:///", "file://localhost/")  # Debian 12's pip wants a host
    elif "archive_info" in source:
        url = source["url"]
    else:
        return f"in the kws checkout, {pip} install '.[{extra}]'"
    return f"{pip} install {shlex.quote(f'kws[{extra}] @ {url}')}"
