"""Script: `conda_install.py SPEC PREFIX` installs a conda-forge package and its dependencies."""

import asyncio
import os
import sys
from pathlib import Path
from tempfile import TemporaryDirectory


async def install(spec: str, prefix: Path) -> None:
    import rattler

    prefix.mkdir()
    with TemporaryDirectory(dir=prefix) as downloads:
        records = await rattler.solve(
            ["conda-forge"],
            [spec],
            gateway=rattler.Gateway(cache_dir=Path(downloads, "index")),
            virtual_packages=rattler.VirtualPackage.detect(),
        )
        await rattler.install(records, prefix, cache_dir=Path(downloads, "packages"), show_progress=False)


if __name__ == "__main__":
    try:
        asyncio.run(install(sys.argv[1], Path(sys.argv[2])))
    except Exception as error:
        sys.exit(str(error))
    # Rattler's threads can crash an interpreter that is shutting down.
    os._exit(0)
