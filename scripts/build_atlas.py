"""Adds new releases to the atlas, from the package index. See docs/atlas.md."""

import argparse
import logging
from pathlib import Path

from atlas_builder.build import Builder
from atlas_builder.cache import Cache
from atlas_builder.index import Index
from atlas_builder.packages import listed
from envtriage.atlas._files import DATA


def main() -> None:
    packages = listed()
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("only", nargs="*", metavar="PACKAGE", help="update only these packages")
    parser.add_argument("--cache", type=Path, help="a folder that keeps what was read from each wheel")
    arguments = parser.parse_args()
    if unlisted := set(arguments.only) - {package.name for package in packages}:
        parser.error(f"packages.toml does not list {', '.join(sorted(unlisted))}")

    logging.basicConfig(format="%(message)s")
    logging.getLogger("atlas_builder").setLevel(logging.INFO)
    builder = Builder(Index(), Cache(arguments.cache), DATA)
    for package in packages:
        if not arguments.only or package.name in arguments.only:
            builder.update(package)
    builder.write_contents(packages)


if __name__ == "__main__":
    main()
