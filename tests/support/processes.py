"""Real server processes on loopback: ours, LiteLLM's proxy and nginx. Each ends with its `with` block."""

import os
import re
import shutil
import socket
import subprocess
import sys
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import httpx
import yaml

ROOT = Path(__file__).parents[2]
NGINX = shutil.which("nginx") or shutil.which("nginx", path="/usr/sbin")


@dataclass(frozen=True)
class Running:
    process: subprocess.Popen[bytes]
    port: int
    log: Path
    health: str

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self.port}"

    def wait(self, seconds: float = 180) -> "Running":
        deadline = time.monotonic() + seconds
        with httpx.Client() as http:
            while self.process.poll() is None and time.monotonic() < deadline:
                try:
                    if http.get(self.url + self.health).is_success:
                        return self
                except httpx.TransportError:
                    pass
                time.sleep(0.1)
        raise RuntimeError(f"{self.process.args!r} did not start:\n{self.log.read_text()[-3000:]}")


def litellm_proxy_command() -> str | None:
    """LITELLM_PROXY, or a `litellm` on PATH that has the proxy's packages. Plain LiteLLM installs the name too."""
    if named := os.environ.get("LITELLM_PROXY"):
        return named
    found = shutil.which("litellm")
    return found if found and any(Path(found).resolve().parents[1].glob("lib/*/site-packages/apscheduler")) else None


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


@contextmanager
def started(
    command: Sequence[object], port: int, folder: Path, health: str, variables: Mapping[str, str] | None = None
) -> Iterator[Running]:
    log = folder / f"{port}.log"
    environment = {**os.environ, "PYTHONPATH": str(ROOT), "LITELLM_LOCAL_MODEL_COST_MAP": "True", **(variables or {})}
    with log.open("wb") as file:
        process = subprocess.Popen(list(map(str, command)), cwd=folder, env=environment, stdout=file, stderr=file)
    try:
        yield Running(process, port, log, health)
    finally:
        process.terminate()
        try:
            process.wait(10)
        except subprocess.TimeoutExpired:
            process.kill()
            process.wait()


@contextmanager
def serve(folder: Path, *options: object, **variables: str) -> Iterator[Running]:
    port = free_port()
    command = [sys.executable, "-m", "metaprompts", "serve", "--port", port, *options]
    with started(command, port, folder, "/health", variables) as running:
        yield running


@contextmanager
def litellm_proxy(folder: Path, config: Mapping[str, Any], key: str, **variables: str) -> Iterator[Running]:
    port = free_port()
    (folder / "config.yaml").write_text(yaml.safe_dump(dict(config)))
    command = [litellm_proxy_command(), "--config", "config.yaml", "--host", "127.0.0.1", "--port", port]
    with started(command, port, folder, "/health/liveliness", {"LITELLM_MASTER_KEY": key, **variables}) as running:
        yield running


@contextmanager
def nginx(folder: Path, replicas: Sequence[int]) -> Iterator[Running]:
    """nginx with the very configuration that docs/chat.md shows, on other ports."""
    port = free_port()
    shown = (ROOT / "docs" / "chat.md").read_text().split("```nginx\n")[1].split("```")[0]
    ports = dict(zip(("8001", "8002", "8080"), (*replicas, port), strict=True))
    shown = re.sub("|".join(ports), lambda found: str(ports[found[0]]), shown)
    paths = "".join(f"{kind}_temp_path {folder};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
    (folder / "nginx.conf").write_text(
        f"daemon off; master_process off; pid {folder}/pid; events {{}} http {{ access_log off; {paths} {shown} }}"
    )
    with started([NGINX, "-e", "stderr", "-c", folder / "nginx.conf"], port, folder, "/health") as running:
        yield running
