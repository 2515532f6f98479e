"""`hdedge train`."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from hdedge.cli.common import FILE, json_option, note, print_json, print_table
from hdedge.errors import InputError

if TYPE_CHECKING:
    from hdedge.data import Dataset

_NAMES_SHOWN = 8


def _choice(flag: str, choices: Sequence[str], description: str) -> Callable:
    """The first choice is the default."""
    return click.option(
        flag, type=click.Choice(choices), default=choices[0], show_default=True, help=description
    )


@click.command("train")
@click.argument("data", type=FILE)
@click.option(
    "-o",
    "--output",
    required=True,
    type=click.Path(dir_okay=False, path_type=Path),
    help="The .hdm file to write.",
)
@click.option(
    "--labels", metavar="XML|COLUMNS", help="The label columns, by names or globs, or a Mulan XML file."
)
@click.option("--ignore", metavar="COLUMNS", help="Columns that are neither features nor labels.")
@click.option(
    "--group", metavar="COLUMNS", help="Keep each group's rows on one side of the validation split."
)
@_choice(
    "--method", ("auto", "ova", "powerset", "tinyxml"), "How the model ends. auto chooses on validation rows."
)
@_choice("--recipe", ("learned", "paper"), "paper is each method as published.")
@click.option(
    "--optimize", metavar="METRIC", default="micro_f1", show_default=True, help="One of eval's metrics."
)
@click.option("--dim", type=int, help="Dimensions of a hypervector.  [default: chosen]")
@click.option("--bits", type=int, help="Bits of a query's dimension, 1 to 7.  [default: 7]")
@click.option("--max-inputs", type=int, help="Keep at most this many of the most useful features or words.")
@_choice("--label-vectors", ("auto", "stored", "seeded"), "Seeded label vectors take no flash.")
@click.option("--blocks", type=int, help="ConvHD blocks.  [default: 1 for tinyxml]")
@click.option("--channels", type=int, help="A block's channels.")
@click.option("--taps", type=int, help="A block's kernel size.")
@click.option("--dilation", type=int, help="A block's dilation.")
@click.option(
    "--embeddings", metavar="FILE|train", help="Word vectors for text, or train to make them by Word2Vec."
)
@click.option("--epochs", type=int, help="Passes over the rows.  [default: by the size of the data]")
@click.option(
    "--checkpoint",
    type=click.Path(file_okay=False, path_type=Path),
    help="Save progress in this folder, and resume from it.",
)
@_choice("--device", ("auto", "cpu", "cuda"), "Where to train.")
@click.option("--seed", type=int, default=0, show_default=True, help="One seed gives one model on a CPU.")
@json_option
def command(
    data: Path,
    output: Path,
    labels: str | None,
    ignore: str | None,
    group: str | None,
    as_json: bool,
    **flags: Any,
) -> None:
    """Train a model on a labelled data file.

    \b
    Example:
      hdedge train train.csv --labels 'label:*' -o model.hdm
    """
    _check_output(output, data)
    from hdedge.data import read_training

    dataset = read_training(data, labels=labels, ignore=ignore, group=group)

    from hdedge.model.file import write_model
    from hdedge.training import Options, train

    options = Options(progress=True, **flags)
    leads = os.environ.get("RANK", "0") == "0"  # under torchrun, one process speaks and writes
    if leads:
        _describe(dataset)
    training = train(dataset, options)
    if not leads:
        return
    model = training.model
    write_model(model, output)
    trials = [trial.summary(options.optimize) for trial in training.trials]
    summary = {
        "method": model.method,
        "dim": model.dim,
        "blocks": len(model.blocks),
        "model_bytes": model.model_bytes,
    }
    if as_json:
        print_json(
            {
                "model": str(output),
                **summary,
                "rows": len(dataset),
                "features": _feature_names(dataset),
                "left_out": dict(dataset.left_out),
                "trials": trials,
            }
        )
        return
    if trials:
        click.echo("On validation rows:")
        print_table(
            list(trials[0]),
            (
                [f"{cell:.3f}" if isinstance(cell, float) else cell for cell in trial.values()]
                for trial in trials
            ),
        )
    click.echo(f"Wrote {output}: {model.method}, {model.dim} dimensions, {model.model_bytes:,} bytes")


def _check_output(output: Path, data: Path) -> None:
    """Before training, so that no finished run is lost."""
    if not output.parent.is_dir():
        raise InputError(f"{output}: the folder {output.parent} does not exist")
    if not os.access(output.parent, os.W_OK):
        raise InputError(f"{output}: the folder {output.parent} is not writable")
    if output.exists() and output.samefile(data):
        raise InputError(f"{output}: the model would replace its own data")


def _feature_names(dataset: "Dataset") -> list[str]:
    return [*dataset.schema.text_columns] or [column.name for column in dataset.schema.columns]


def _describe(dataset: "Dataset") -> None:
    schema = dataset.schema
    features = "Text" if isinstance(dataset.features, list) else f"Features ({schema.n_features:,})"
    note(f"Rows: {len(dataset):,}")
    note(f"{features}: {_some(_feature_names(dataset)) or 'by position'}")
    note(f"{'Classes' if schema.single_label else 'Labels'} ({len(schema.labels):,}): {_some(schema.labels)}")
    for reason in dict.fromkeys(dataset.left_out.values()):
        note(
            f"Left out, {reason}: {_some([name for name, why in dataset.left_out.items() if why == reason])}"
        )


def _some(names: Sequence[str]) -> str:
    return ", ".join(names if len(names) <= _NAMES_SHOWN else [*names[: _NAMES_SHOWN - 2], "...", names[-1]])
