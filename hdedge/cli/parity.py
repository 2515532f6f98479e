import sys
from dataclasses import asdict
from pathlib import Path

import click

from hdedge.cli.common import note, print_json, print_table
from hdedge.cli.on_targets import read_rows, target_options


@click.command("parity")
@target_options
@click.option("--port", metavar="SERIAL", help="Check the board on this serial port.")
@click.option(
    "--rows",
    "most_rows",
    type=click.IntRange(1),
    metavar="N",
    help="Rows for each target. By default all, or an even spread of what it runs in about a minute.",
)
def command(
    folder: Path,
    data: Path | None,
    names: tuple[str, ...],
    cc: str | None,
    python: str | None,
    as_json: bool,
    port: str | None,
    most_rows: int | None,
) -> None:
    """Prove that a bundle's files give the reference's bits.

    Runs your rows, and made-up ones that reach every weight and edge case, on the host, in onnxruntime
    and on four emulated cores. Exits with 1 on any mismatch, or if a target cannot run.

    \b
    Example:
      hdedge parity out --data test.csv --target cortex-m4
    """
    from hdedge.backends.bundle import open_bundle
    from hdedge.targets.catalog import choose_targets
    from hdedge.targets.runs import check
    from hdedge.targets.target import Tools

    bundle, tools = open_bundle(folder), Tools(cc, python, port)
    targets = choose_targets(names, bundle, tools)
    rows, verdicts = read_rows(bundle.model, data, made_up=True), []
    for target in targets:
        note(f"Checking {target.name}")
        verdicts.append(check(target, bundle, rows, tools, most_rows))
    ok = all(verdict.ok for verdict in verdicts)
    if as_json:
        print_json(
            {"ok": ok, "rows": len(rows), "targets": [asdict(one) | {"ok": one.ok} for one in verdicts]}
        )
    else:
        print_table(
            ("target", "kernel", f"rows of {len(rows):,}", "mismatches", "parity"),
            (
                (one.name, one.kernel, one.rows, one.mismatches, "ok" if one.ok else "FAILED")
                for one in verdicts
            ),
        )
    for verdict in verdicts:
        if not verdict.ok:
            note(f"{verdict.name}: {verdict.error or verdict.first_mismatch or 'no row fits its buffer'}")
    sys.exit(0 if ok else 1)
