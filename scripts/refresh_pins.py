"""Adds new releases to pins.toml, from the package metadata that pip finds on the index that it is set up for."""

import argparse
import json
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import tomli
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from packaging.version import Version

TABLE = Path(__file__).parents[1] / "bot/envtriage/diagnosis/tables/pins.toml"
HEADER = "# What each release requires. Written by scripts/refresh_pins.py; a release that is missing is unknown.\n"
LINUX = {"sys_platform": "linux", "platform_system": "Linux", "platform_machine": "x86_64"}
PLATFORMS = ["linux_x86_64", "manylinux2014_x86_64", *(f"manylinux_2_{minor}_x86_64" for minor in range(24, 40))]
PYTHONS = ("3.12", "3.10", "3.8")

Pip = Callable[..., str]


def run_pip(*arguments: str) -> str:
    """Returns nothing where pip finds no such wheel."""
    targets = [f"--platform={platform}" for platform in PLATFORMS]
    command = [sys.executable, "-m", "pip", "--no-cache-dir", *arguments, "--only-binary=:all:", *targets]
    return subprocess.run(command, capture_output=True, text=True, check=False).stdout


def releases(pip: Pip, name: str) -> dict[str, str]:
    """Every release with a Linux wheel, and a Python for which it has one."""
    listings = {python: pip("index", "versions", "--json", f"--python-version={python}", name) for python in PYTHONS}
    if not any(listings.values()):
        sys.exit(f"pip lists no release of {name}")
    return {
        release: python
        for python, listing in reversed(listings.items())
        for release in (json.loads(listing)["versions"] if listing else ())
        if "+" not in release
    }


def pins(pip: Pip, release: str, python: str, tracked: list[str]) -> list[str] | None:
    with tempfile.TemporaryDirectory() as unused:
        report = pip(
            *("install", "--quiet", "--dry-run", "--no-deps", "--use-feature=fast-deps", "--report=-"),
            *(f"--target={unused}", f"--python-version={python}", release),
        )
    if not report:
        return None
    declared = map(Requirement, json.loads(report)["install"][0]["metadata"].get("requires_dist", ()))
    # SGLang's server keeps its pins in the extra `srt`.
    machines = [{**LINUX, "extra": extra} for extra in ("", "srt")]
    return sorted(
        {
            f"{canonicalize_name(wanted.name)}{wanted.specifier}"
            for wanted in declared
            if canonicalize_name(wanted.name) in tracked and wanted.specifier
            if not wanted.marker or any(map(wanted.marker.evaluate, machines))
        }
    )


def refresh(text: str, pip: Pip) -> str:
    sections = []
    for name, table in tomli.loads(text).items():
        known = table["releases"]
        for release, python in releases(pip, name).items():
            if release not in known and Version(release) >= Version(table["since"]):
                found = pins(pip, f"{name}=={release}", python, table["tracks"])
                print(name, release, "could not be read" if found is None else found, file=sys.stderr)
                if found is not None:
                    known[release] = found
        head = "".join(f"{key} = {json.dumps(table[key])}\n" for key in ("source", "since", "tracks"))
        rows = "".join(f'"{release}" = {json.dumps(known[release])}\n' for release in sorted(known, key=Version))
        sections.append(f"\n[{name}]\n{head}\n[{name}.releases]\n{rows}")
    return HEADER + "".join(sections)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", nargs="?", type=Path, default=TABLE)
    path = parser.parse_args().table
    path.write_text(refresh(path.read_text(encoding="utf-8"), run_pip), encoding="utf-8")
