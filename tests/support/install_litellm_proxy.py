"""Install LiteLLM's proxy, at the version of the LiteLLM in use, into an environment of its own.

    python -m tests.support.install_litellm_proxy FOLDER
    export LITELLM_PROXY=FOLDER/bin/litellm

Its pins would change the versions under test. Its companion packages (enterprise features, database migrations) are
left out: the proxy runs without them, and a package index does not always have them at every version.
"""

import subprocess
import sys
import venv
from importlib.metadata import requires, version
from pathlib import Path
from shutil import which

from packaging.requirements import Requirement

FOR_THE_HOOK = ["platformdirs", "tenacity"]


def install(folder):
    wanted = [f"litellm=={version('litellm')}", *FOR_THE_HOOK]
    for need in map(Requirement, requires("litellm")):
        if need.marker and need.marker.evaluate({"extra": "proxy"}) and not need.name.startswith("litellm-"):
            need.marker = None
            wanted.append(str(need))
    python = str(folder / "bin" / "python")
    uv = which("uv", path=Path(sys.executable).parent) or which("uv")
    if not Path(python).exists():
        venv.create(folder, with_pip=not uv, symlinks=True)
    pip = [uv, "pip", "install", "--compile-bytecode", "--python", python] if uv else [python, "-m", "pip", "install"]
    subprocess.run([*pip, "--quiet", *wanted], check=True)


if __name__ == "__main__":
    install(Path(sys.argv[1]).absolute())
