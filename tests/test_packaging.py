"""An installed copy runs the main job outside the checkout.

The tests reach no registry, so each copy borrows its dependencies from this environment.
"""

import json
import shutil
import subprocess
import sys
import sysconfig
import venv

import pytest

from tests.support import ROOT, unavailable

OFFLINE = ["--no-deps", "--no-index", "--no-build-isolation", "--quiet"]


def run(*command, cwd):
    result = subprocess.run(list(map(str, command)), cwd=cwd, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    return result.stdout


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_copy(tmp_path, source):
    if not (ROOT / ".git").exists() or not shutil.which("git"):
        unavailable("this is not a git checkout")
    venv.create(home := tmp_path / "home")
    [packages] = home.glob("lib/*/site-packages")
    (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    requirement = f"git+{ROOT.as_uri()}"
    if source == "wheel":
        ignored = shutil.ignore_patterns(".*", "build", "corpus", "*.egg-info", "__pycache__")
        checkout = shutil.copytree(ROOT, tmp_path / "checkout", ignore=ignored)
        run(sys.executable, "-m", "pip", "wheel", *OFFLINE, checkout, cwd=tmp_path)
        shutil.rmtree(checkout)
        [requirement] = tmp_path.glob("ysyry-*.whl")
    python, ysyry = home / "bin/python", home / "bin/ysyry"
    run(python, "-m", "pip", "install", "--ignore-installed", *OFFLINE, requirement, cwd=tmp_path)

    run(ysyry, "ingest", ROOT / "examples", cwd=tmp_path)

    assert json.loads(run(ysyry, "stats", "--json", cwd=tmp_path))["documents"] == 12
    assert len(run(ysyry, "search", "mbae", cwd=tmp_path).splitlines()) == 4
    used = run(
        python, "-c", "import ysyry.langid as package; print(package.__file__)", cwd=tmp_path
    )
    assert used.startswith(str(packages))
    assert not (packages / "langid").exists()
    installed = {path.relative_to(packages / "ysyry") for path in packages.glob("ysyry/**/*.py")}
    folders = {path.parts[0] for path in installed}
    if source == "wheel":
        assert installed == {p.relative_to(ROOT) for f in folders for p in (ROOT / f).rglob("*.py")}
