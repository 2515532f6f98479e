import sys
from pathlib import Path

import click

from hdedge.cli.common import json_option, note, print_json, print_table

_LIT_SEGMENTS = ("abcdef", "bc", "abdeg", "abcdg", "bcfg", "acdfg", "acdefg", "abc", "abcdefg", "abcdfg")
_FIGURES = ("flash_bytes", "ram_bytes", "instructions", "us_per_row")


@click.command("demo")
@click.option(
    "-o",
    "--output",
    "folder",
    metavar="DIR",
    default="demo",
    show_default=True,
    type=click.Path(file_okay=False, path_type=Path),
)
@json_option
def command(folder: Path, as_json: bool) -> None:
    """Train, export and prove parity on handwritten digits.

    The labels are the segments that a seven-segment display lights for each digit.

    \b
    Example:
      hdedge demo -o demo
    """
    from hdedge.api import Model
    from hdedge.backends.bundle import write_bundle
    from hdedge.backends.folder import update_folder
    from hdedge.data import read_matching, read_training
    from hdedge.metrics import evaluate
    from hdedge.model.file import model_to_bytes
    from hdedge.targets.catalog import choose_targets
    from hdedge.targets.rows import rows_for
    from hdedge.targets.runs import check, measure
    from hdedge.targets.target import Tools
    from hdedge.training import Options, train

    files = _digit_files()
    update_folder(folder, "demo", files)
    note(f"$ hdedge train {folder / 'train.csv'} --labels 'segment:*' -o {folder / 'digits.hdm'}")
    model = train(read_training(folder / "train.csv", labels="segment:*"), Options()).model
    update_folder(folder, "demo", files | {"digits.hdm": model_to_bytes(model)})
    note(f"$ hdedge export {folder / 'digits.hdm'} -o {folder / 'bundle'}")
    bundle = write_bundle(model, folder / "bundle", "digits")
    note(f"$ hdedge parity {folder / 'bundle'} --data {folder / 'test.csv'}")
    test = read_matching(folder / "test.csv", model.schema, labelled=True)
    metrics, rows, results = evaluate(model, test, Model(model).scores), rows_for(model, test.features), []
    for target in choose_targets((), bundle, Tools()):
        verdict = check(target, bundle, rows, Tools())
        figures = measure(target, bundle, rows_for(model, test.features, made_up=False), Tools())
        if problem := verdict.error or verdict.first_mismatch or figures.get("error"):
            note(f"{target.name}: {problem}")
        results.append(
            figures
            | {"ok": verdict.ok and not problem, "rows": verdict.rows, "mismatches": verdict.mismatches}
        )
    ok = all(result["ok"] for result in results)
    if as_json:
        print_json({"ok": ok, **metrics, "model_bytes": model.model_bytes, "targets": results})
    else:
        # A target has the reference's accuracy exactly when it has the reference's bits.
        print_table(
            ("target", "micro-F1", "flash", "RAM", "instructions", "µs a row", "parity"),
            (
                (
                    one["name"],
                    100 * metrics["micro_f1"] if one["ok"] else None,
                    *map(one.get, _FIGURES),
                    f"{one['rows']} rows exact" if one["ok"] else "FAILED",
                )
                for one in results
            ),
        )
    sys.exit(0 if ok else 1)


def _digit_files() -> dict[str, bytes]:
    """scikit-learn's copy of Alpaydin and Kaynak's optical digits, with every third row for testing."""
    from sklearn.datasets import load_digits

    digits = load_digits()
    lines = [
        ",".join(
            str(int(cell)) for cell in (*pixels, *(segment in _LIT_SEGMENTS[digit] for segment in "abcdefg"))
        )
        for pixels, digit in zip(digits.data, digits.target, strict=True)
    ]
    header = ",".join([*digits.feature_names, *(f"segment:{segment}" for segment in "abcdefg")])
    parts = {"train.csv": [line for n, line in enumerate(lines) if n % 3], "test.csv": lines[::3]}
    return {name: "\n".join([header, *part, ""]).encode() for name, part in parts.items()}
