"""Wheels, projects and environments that need no package index."""

import shutil
import subprocess
import sys
import textwrap
import zipfile

from support import DATA

OFFLINE = {"UV_OFFLINE": "1"}


def wheel(folder, name, version, text):
    """Of one module."""
    folder.mkdir(exist_ok=True)
    path, notes = folder / f"{name}-{version}-py3-none-any.whl", f"{name}-{version}.dist-info"
    files = {
        f"{name}/__init__.py": textwrap.dedent(text),
        f"{notes}/METADATA": f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n",
        f"{notes}/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
    }
    with zipfile.ZipFile(path, "w") as archive:
        for file, content in files.items():
            archive.writestr(file, content)
        archive.writestr(f"{notes}/RECORD", "".join(f"{file},,\n" for file in files))
    return path


def bare_environment(folder, *wheels):
    """Returns its interpreter."""
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", folder], check=True)
    (packages,) = folder.glob("lib/*/site-packages")
    for path in wheels:
        shutil.unpack_archive(path, packages, "zip")
    return str(folder / "bin/python")


def project_files(*requirements):
    """They make a project of the package `fast`, with an extension for each of its C files."""
    return {
        "backend.py": (DATA / "small_backend.py").read_text(),
        "pyproject.toml": f"""
            [build-system]
            requires = []
            build-backend = "backend"
            backend-path = ["."]

            [project]
            name = "fast"
            version = "1"
            dependencies = {list(requirements)}
            """,
    }
