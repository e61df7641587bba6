"""The tarball, an install and the bundle, each used far from where it was built."""

import os
import shutil
import subprocess
import tarfile
from pathlib import Path

import pytest

from support.stand_in import smoothing

pytestmark = pytest.mark.release

MAKE = f"make -s -j {os.cpu_count()}"
MANUALS = "man1/gapscope.1 man5/gapscope.yaml.5 man5/gapscope-trace.5 man7/gapscope-rules.7".split()
MANUALS.append("man5/gapscope-plan.5")


def shell(script, *arguments, folder=None):
    command = ["sh", "-ec", script, "sh", *arguments]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout[-4000:] + done.stderr[-4000:]
    return done.stdout


def assert_complete_and_working(root):
    for name in "bash-completion/completions/gapscope", *(f"man/{page}" for page in MANUALS):
        assert (root / "share" / name).is_file()
    smoothing().write("slow")
    assert "filter.cu:88" in shell('"$1" report slow', root / "bin/gapscope")
    assert "filter.cu" in shell('"$1" report --format html slow', root / "bin/gapscope")


def assert_preloads_its_own_libraries(root, build):
    if (build / "libgapscope.so").exists():
        maps = shell('TMPDIR=$PWD "$1" record cat /proc/self/maps', root / "bin/gapscope")
        assert str(root / "lib/libgapscope.so") in maps
        Path("plan.yaml").write_text("{version: 1, experiments: [{name: reuse}]}")
        maps = shell('TMPDIR=$PWD "$1" apply plan.yaml cat /proc/self/maps', root / "bin/gapscope")
        assert str(root / "lib/libgapscope-trial.so") in maps
        assert (root / "lib/gapscope/libgapscope-experiments.so").is_file()
        assert "\nok     try and apply " in shell('"$1" doctor', root / "bin/gapscope")


@pytest.fixture(scope="module")
def tarball(build):
    # The suite has run in full already; one test shows that it can run from the tarball.
    shell(
        f"{MAKE} distcheck DISTCHECK_CONFIGURE_FLAGS=CFLAGS=-O0 PYTEST_FLAGS=-ktest_version",
        folder=build,
    )
    return max(build.glob("gapscope-*[0-9].tar.gz"), key=os.path.getmtime)


def test_the_tarball_has_every_tracked_file(source, tarball):
    with tarfile.open(tarball) as archive:
        packed = {name.partition("/")[2] for name in archive.getnames()}
    tracked = set(shell("git ls-files", folder=source).splitlines())
    assert {name for name in tracked - packed if not name.startswith((".ci/", ".git"))} == set()


def test_install_from_the_tarball_with_no_cuda_toolkit(tarball, tmp_path):
    summary = shell(
        f"""mkdir tree && cd tree && tar -xf "$1" --strip-components=1
        ./configure -q --without-cuda --prefix=/opt/tools CFLAGS=-O0
        {MAKE} install DESTDIR="$2" """,
        tarball,
        tmp_path / "stage",
    )
    shutil.rmtree("tree")
    assert "the analyzer is built alone" in summary
    root = tmp_path / "stage/opt/tools"
    assert_complete_and_working(root)
    refusal = subprocess.run([root / "bin/gapscope", "run", "true"], capture_output=True, text=True)
    assert refusal.returncode == 125 and "--with-cuda" in refusal.stderr


def test_install_from_a_clone(source, build, tmp_path):
    root = tmp_path / "prefix"
    shell(
        f"""git clone -q "file://$1" tree
        tree/bootstrap --prefix="$2" CFLAGS=-O0
        {MAKE} -C tree/build install""",
        source,
        root,
    )
    shutil.rmtree("tree")
    assert_complete_and_working(root)
    assert_preloads_its_own_libraries(root, build)


def test_the_bundle_runs_anywhere_on_its_own_libraries(build, tmp_path):
    root = tmp_path / "my tools"
    root.mkdir()
    shell(f"{MAKE} bundle", folder=build)
    bundle = max(build.glob("gapscope-*-linux-*.tar.gz"), key=os.path.getmtime)
    shell('tar -xf "$1" --strip-components=1', bundle, folder=root)
    assert_complete_and_working(root)
    assert_preloads_its_own_libraries(root, build)
    for binary in root / "bin/gapscope", *root.glob("lib/**/*.so*"):
        for line in shell('ldd "$1"', binary).splitlines():
            name, _, path = line.strip().partition(" => ")
            assert not path or str(root) in path or name.startswith(("libc.", "libm.", "libdl."))
    licences = {path.name for path in Path(root, "share/doc/gapscope/licences").iterdir()}
    for library in "libdw", "libelf", "libsqlite3", "libyaml", "libyajl":
        assert any(name.startswith(library) for name in licences)
