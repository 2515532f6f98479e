import sys
from pathlib import Path

import click

from hdedge.cli.common import note, print_json, print_table
from hdedge.cli.on_targets import read_rows, target_options

_HEADERS = {
    "name": "target",
    "instructions": "instructions",
    "instructions_from_raw": "from raw input",
    "instructions_top_5": "top 5",
    "cycles": "cycles",
    "cycles_from_raw": "cycles from raw input",
    "flash_bytes": "flash",
    "ram_bytes": "RAM",
    "us_per_row": "µs a row",
}


@click.command("bench")
@target_options
def command(
    folder: Path, data: Path | None, names: tuple[str, ...], cc: str | None, python: str | None, as_json: bool
) -> None:
    """Measure a bundle: instructions, flash and RAM, or time.

    Instructions are the mean for a row under emulation, and are not cycles. Sparse and text models cost
    more on longer rows, so give them --data.

    \b
    Example:
      hdedge bench out --data test.csv --target cortex-m0 --cc arm-none-eabi-gcc
    """
    from hdedge.backends.bundle import open_bundle
    from hdedge.targets.catalog import choose_targets
    from hdedge.targets.runs import measure
    from hdedge.targets.target import Tools

    bundle, tools = open_bundle(folder), Tools(cc, python)
    targets = choose_targets(names, bundle, tools)
    rows, results = read_rows(bundle.model, data, made_up=False), []
    for target in targets:
        note(f"Measuring {target.name}")
        results.append(measure(target, bundle, rows, tools))
    if as_json:
        print_json({"targets": results})
    else:
        keys = [key for key in _HEADERS if any(key in result for result in results)]
        print_table(
            [_HEADERS[key] for key in keys], ([result.get(key) for key in keys] for result in results)
        )
    failures = [result for result in results if "error" in result]
    for failure in failures:
        note(f"{failure['name']}: {failure['error']}")
    sys.exit(1 if failures else 0)
