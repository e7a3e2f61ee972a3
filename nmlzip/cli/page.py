"""Where `--html` may write, for `report` and `compare`."""

import os
from collections.abc import Sequence

import click

from nmlzip.cli.streams import STDIN, STDOUT, descriptor_named


def is_stdout(page: str | None) -> bool:
    return page is not None and (page == "-" or descriptor_named(page) == STDOUT)


def check_page(page: str, operands: Sequence[str]) -> None:
    """`--html a.txt b.txt`, typed as if the option were a flag, must not destroy a.txt."""
    from nmlzip.rendering.drawing import require_matplotlib

    require_matplotlib()
    if page == "-" or descriptor_named(page) is not None or not os.path.isfile(page):
        return
    status = os.stat(page)
    inputs = [
        os.fstat(STDIN) if path == "-" else os.stat(path) for path in operands if path == "-" or os.path.exists(path)
    ]
    if any(os.path.samestat(status, other) for other in inputs):
        raise click.UsageError(f"--html would replace the input '{page}'")
    if status.st_size and not page.lower().endswith((".html", ".htm")):
        raise click.UsageError(f"--html names the page to write, and would replace '{page}'; end its name in .html")
