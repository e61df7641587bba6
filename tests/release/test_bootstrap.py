"""What ./bootstrap installs, with stand-ins for the system's package tools."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest


@pytest.fixture
def bootstrap(source, tmp_path):
    """Runs `bootstrap packages` as a user who lacks a package. Returns its output."""
    shutil.copy(source / "bootstrap", tmp_path)
    Path("node_modules").mkdir()
    Path("bin").mkdir()

    def run(user, missing):
        tools = {
            "id": f"echo {user}",
            "dpkg-query": f'[ "$4" = {missing} ] || echo installed',
            "apt-get": 'echo "ran apt-get $*"',
            "sudo": 'echo "ran sudo"; exec "$@"',
            **dict.fromkeys(["node", "npm", "chromium", "pkg-config"], ""),
        }
        for name, script in tools.items():
            Path("bin", name).write_text(f"#!/bin/sh\n{script}\n")
            Path("bin", name).chmod(0o755)
        variables = {"PATH": f"{tmp_path}/bin:{os.environ['PATH']}"}
        command = ["sh", "bootstrap", "packages"]
        return subprocess.check_output(command, env=variables, stderr=subprocess.STDOUT, text=True)

    return run


@pytest.mark.parametrize("user", [0, 1000])
def test_only_what_is_missing_is_installed_and_named(bootstrap, user):
    output = bootstrap(user, "libyajl-dev")
    assert "installing libyajl-dev\n" in output
    assert output.endswith("--no-install-recommends libyajl-dev\n")
    assert ("ran sudo" in output) == (user != 0)


def test_with_nothing_missing_there_is_no_sudo(bootstrap):
    assert bootstrap(1000, "nothing") == ""
