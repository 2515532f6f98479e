"""`hdedge train`."""

import os
import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from hdedge.cli.common import DATA, FILE, json_option, note, print_json, print_table
from hdedge.errors import InputError

if TYPE_CHECKING:
    from hdedge.data import Dataset
    from hdedge.training import Training

_NAMES_SHOWN = 8
_ALWAYS_SHOWN = ("method", "dim", "inputs", "model_bytes")
_UNITS = {"": 1, "k": 2**10, "m": 2**20, "g": 2**30}


def _size(text: str) -> int:
    match = re.fullmatch(r"(\d+(?:\.\d+)?) *(?:([kmg])i?)?b?", text.strip().lower())
    if match is None:
        raise ValueError(f"{text!r} is not a size such as 4096, 16KB or 1.5MB")
    return int(float(match[1]) * _UNITS[match[2] or ""])


def _choice(flag: str, choices: Sequence[str], description: str) -> Callable:
    """The first choice is the default."""
    return click.option(
        flag, type=click.Choice(choices), default=choices[0], show_default=True, help=description
    )


@click.command("train")
@click.argument("data", type=DATA)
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
@click.option(
    "--ignore",
    metavar="COLUMNS",
    help="Columns that are neither features nor labels. !NAME keeps one that would be left out.",
)
@click.option(
    "--group", metavar="COLUMNS", help="Keep each group's rows on one side of the validation split."
)
@click.option("--window", type=int, metavar="N", help="Rows are a sensor's samples: decide on N at a time.")
@click.option("--hop", type=int, metavar="N", help="Samples between decisions.  [default: half a window]")
@_choice(
    "--method",
    ("auto", "ova", "powerset", "tinyxml", "factorhd"),
    "How the model ends. auto chooses on validation rows.",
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
@click.option("--taxonomy", type=FILE, help="For factorhd: the classes and their items, as JSON.")
@click.option("--superpose", type=int, metavar="N", help="For images: also learn from blends of up to N.")
@click.option(
    "--image-size", type=int, metavar="PIXELS", help="The side that the ResNet sees.  [default: 160]"
)
@click.option("--max-flash", metavar="SIZE", type=_size, help="For the constants and code, such as 16KB.")
@click.option("--max-ram", metavar="SIZE", type=_size, help="For the workspace and stack.")
@click.option("--max-instructions", type=int, help="For a row, on average, as bench counts them.")
@click.option("--target", help="The core or board for those limits.  [default: cortex-m4]")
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
    window: int | None,
    hop: int | None,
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
    from hdedge.data.factor.images import training_images

    images = flags["taxonomy"] and training_images(data, flags["taxonomy"], flags["image_size"])
    dataset = images or read_training(data, labels=labels, ignore=ignore, group=group, window=window, hop=hop)

    # torch then asks Linux for huge pages. Page faults otherwise take half of a large model's step.
    os.environ.setdefault("THP_MEM_ALLOC_ENABLE", "1")
    from hdedge.model.file import write_model
    from hdedge.training import Options, train

    options = Options(progress=True, **flags)
    leads = os.environ.get("RANK", "0") == "0"  # under torchrun, one process speaks and writes
    if leads:
        _describe(dataset, are_images=dataset is images)
    training = train(dataset, options)
    if not leads:
        return
    write_model(training.model, output)
    _report(training, dataset, options.optimize, output, as_json)


def _report(training: "Training", dataset: "Dataset", metric: str, output: Path, as_json: bool) -> None:
    from hdedge.model.footprint import constant_bytes

    model = training.model
    trials = [trial.summary(metric) | {"chosen": trial is training.winner} for trial in training.trials]
    if as_json:
        shape = {"method": model.method, "dim": model.dim, "blocks": len(model.blocks)}
        columns = {"features": _feature_names(dataset), "left_out": dict(dataset.left_out)}
        sizes = {"rows": len(dataset), "model_bytes": model.model_bytes, **training.costs}
        print_json({"model": str(output), **shape, **sizes, **columns, "trials": trials})
        return
    if trials:
        click.echo("Tried briefly, and scored on validation rows:")
        shown = [
            key
            for key in trials[0]
            if key in _ALWAYS_SHOWN or key == metric or len({one.get(key) for one in trials}) > 1
        ]
        print_table(shown, ([_cell(trial.get(key)) for key in shown] for trial in trials))
    click.echo(f"Wrote {output}: {model.method}, {model.dim} dimensions, {model.model_bytes:,} bytes")
    if model.backbone:
        click.echo(f"It also holds the ResNet: {constant_bytes(model.backbone):,} bytes")
    if training.costs:
        click.echo("Linked and run: " + ", ".join(f"{key} {cost:,}" for key, cost in training.costs.items()))


def _cell(value: object) -> object:
    if isinstance(value, bool):
        return "yes" if value else ""
    return f"{value:.4f}" if isinstance(value, float) else value


def _check_output(output: Path, data: Path) -> None:
    """Before training, so that no finished run is lost."""
    if not output.parent.is_dir():
        raise InputError(f"{output}: the folder {output.parent} does not exist")
    if not os.access(output.parent, os.W_OK):
        raise InputError(f"{output}: the folder {output.parent} is not writable")
    if output.exists() and output.samefile(data):
        raise InputError(f"{output}: the model would replace its own data")
    if output.exists() and output.suffix.lower() != ".hdm":
        raise InputError(f"{output}: it exists and is no .hdm file, so it will not be replaced")


def _feature_names(dataset: "Dataset") -> list[str]:
    return [*dataset.schema.text_columns] or [column.name for column in dataset.schema.columns]


def _describe(dataset: "Dataset", are_images: bool) -> None:
    schema = dataset.schema
    features = "Text" if isinstance(dataset.features, list) else f"Features ({schema.n_features:,})"
    if are_images:
        note(f"Images: {len(dataset):,}")
    else:
        note(f"{'Windows' if schema.window else 'Rows'}: {len(dataset):,}")
        note(f"{features}: {_some(_feature_names(dataset)) or 'by position'}")
    note(f"{'Classes' if schema.single_label else 'Labels'} ({len(schema.labels):,}): {_some(schema.labels)}")
    if schema.label_columns and schema.label_form != "columns":
        note(f"Labels come from: {_some(schema.label_columns)}")
    for reason in dict.fromkeys(dataset.left_out.values()):
        note(
            f"Left out, {reason}: {_some([name for name, why in dataset.left_out.items() if why == reason])}"
        )


def _some(names: Sequence[str]) -> str:
    return ", ".join(names if len(names) <= _NAMES_SHOWN else [*names[: _NAMES_SHOWN - 2], "...", names[-1]])
