"""A build backend that needs nothing installed. It compiles each C file of the package `fast`."""

import subprocess
import tomllib
import zipfile
from pathlib import Path


def build_wheel(wheel_directory, config_settings=None, metadata_directory=None):
    required = tomllib.loads(Path("pyproject.toml").read_text())["project"]["dependencies"]
    for source in Path("fast").glob("*.c"):
        subprocess.run(["cc", "-shared", source, "-o", source.with_suffix(".so")], check=True)
    files = {str(path): path.read_bytes() for path in Path("fast").glob("*.[ps][yo]")}
    facts = ["Metadata-Version: 2.1", "Name: fast", "Version: 1"]
    facts += [f"Requires-Dist: {name}" for name in required]
    files["fast-1.dist-info/METADATA"] = "\n".join(facts) + "\n"
    files["fast-1.dist-info/WHEEL"] = "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n"
    files["fast-1.dist-info/RECORD"] = "".join(f"{name},,\n" for name in files)
    with zipfile.ZipFile(Path(wheel_directory, "fast-1-py3-none-any.whl"), "w") as wheel:
        for name, content in files.items():
            wheel.writestr(name, content)
    return "fast-1-py3-none-any.whl"
