"""The build backend (PEP 517) of pyproject.toml: it runs CMake, and packs what that installs.

`pip wheel --config-settings build-dir=FOLDER` uses a CMake build folder that exists, or keeps a
new one. CMake's own variables of the environment apply, such as CC and CMAKE_BUILD_PARALLEL_LEVEL.
"""
from __future__ import annotations

import base64
import csv
import hashlib
import io
import os
import re
import shutil
import subprocess
import sys
import sysconfig
import tarfile
import tempfile
import zipfile
from pathlib import Path
from typing import Mapping, NoReturn, Optional

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib

Settings = Optional[Mapping[str, str]]

ROOT = Path(__file__).resolve().parents[2]
SOURCES = ["pyproject.toml", "CMakeLists.txt", "README.md", "LICENSE",
           "configs", "docs", "kernels", "sched", "sim", "tools"]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
VERSION = re.findall(r"project\(\w+ VERSION (\S+)", (ROOT / "CMakeLists.txt").read_text("utf-8"))[0]
STEM = f"{PROJECT['name']}-{VERSION}"
TAG = "py3-none-" + re.sub(r"\W", "_", sysconfig.get_platform())


def metadata() -> str:
    fields = [("Metadata-Version", "2.1"), ("Name", PROJECT["name"]), ("Version", VERSION),
              ("Summary", PROJECT["description"]), ("Requires-Python", PROJECT["requires-python"]),
              *(("Classifier", classifier) for classifier in PROJECT["classifiers"]),
              ("Description-Content-Type", "text/markdown")]
    readme: str = (ROOT / PROJECT["readme"]).read_text("utf-8")
    return "".join(f"{key}: {value}\n" for key, value in fields) + "\n" + readme


def missing_packages() -> list[str]:
    script = "source tools/setup/packages.sh && missing_packages build"
    if not shutil.which("bash"):
        return []
    return subprocess.run(["bash", "-c", script], cwd=ROOT, capture_output=True, text=True,
                          check=False).stdout.split()


def give_up(reason: str) -> NoReturn:
    lines = [f"vliwkit cannot be built: {reason}."]
    if missing := missing_packages():
        lines += ["Install these Debian packages, or your system's equivalents, and try again:",
                  f"    sudo apt-get install {' '.join(missing)}"]
    raise SystemExit("\n".join(lines))


def cmake(*words: object) -> None:
    if not shutil.which("cmake"):
        give_up("there is no cmake")
    if subprocess.run(["cmake", *map(str, words)], check=False).returncode:
        give_up("cmake failed, as it says above")


def build_and_install(build: Path, stage: Path) -> None:
    jobs = os.environ.get("CMAKE_BUILD_PARALLEL_LEVEL") or len(os.sched_getaffinity(0))
    cmake("-S", ROOT, "-B", build)
    cmake("--build", build, "--target", "python_package", "--parallel", jobs)
    cmake("--install", build, "--prefix", stage, "--component", "wheel", "--strip")
    (stage / f"{STEM}.data").mkdir()
    for scheme in "scripts", "data":
        if (stage / scheme).exists():
            (stage / scheme).rename(stage / f"{STEM}.data" / scheme)


def pack(stage: Path, wheel: Path) -> None:
    record_name = f"{STEM}.dist-info/RECORD"
    record = io.StringIO()
    rows = csv.writer(record, lineterminator="\n")
    with zipfile.ZipFile(wheel, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
        for path in sorted(filter(Path.is_file, stage.rglob("*")),
                           key=lambda path: (path.parent.suffix == ".dist-info", path)):
            name, content = path.relative_to(stage).as_posix(), path.read_bytes()
            digest = base64.urlsafe_b64encode(hashlib.sha256(content).digest()).rstrip(b"=")
            rows.writerow([name, f"sha256={digest.decode()}", len(content)])
            archive.write(path, name)
        rows.writerow([record_name, "", ""])
        archive.writestr(record_name, record.getvalue())


def prepare_metadata_for_build_wheel(metadata_directory: str,
                                     config_settings: Settings = None) -> str:
    folder = Path(metadata_directory, f"{STEM}.dist-info")
    folder.mkdir()
    (folder / "METADATA").write_text(metadata(), "utf-8")
    (folder / "WHEEL").write_text(
        f"Wheel-Version: 1.0\nGenerator: {STEM}\nRoot-Is-Purelib: false\nTag: {TAG}\n", "utf-8")
    shutil.copy(ROOT / PROJECT["license"]["file"], folder)
    return folder.name


def build_wheel(wheel_directory: str, config_settings: Settings = None,
                metadata_directory: Optional[str] = None) -> str:
    wheel = Path(wheel_directory, f"{STEM}-{TAG}.whl")
    with tempfile.TemporaryDirectory(prefix="vliwkit-") as work:
        stage = Path(work, "stage")
        build_and_install(Path((config_settings or {}).get("build-dir", f"{work}/build")), stage)
        prepare_metadata_for_build_wheel(str(stage))
        pack(stage, wheel)
    return wheel.name


def build_sdist(sdist_directory: str, config_settings: Settings = None) -> str:
    def without_caches(entry: tarfile.TarInfo) -> Optional[tarfile.TarInfo]:
        return None if entry.name.endswith(("__pycache__", ".mypy_cache")) else entry

    name, info = f"{STEM}.tar.gz", metadata().encode()
    with tarfile.open(Path(sdist_directory, name), "w:gz") as archive:
        for source in SOURCES:
            archive.add(ROOT / source, f"{STEM}/{source}", filter=without_caches)
        entry = tarfile.TarInfo(f"{STEM}/PKG-INFO")
        entry.size = len(info)
        archive.addfile(entry, io.BytesIO(info))
    return name
