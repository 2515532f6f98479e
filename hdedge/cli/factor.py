"""`hdedge factor`."""

import io
import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from hdedge.cli.common import FILE, json_option, print_json
from hdedge.errors import InputError

if TYPE_CHECKING:
    from hdedge.factor.runner import FactorRunner, Scene
    from hdedge.model.stage import Array

_OUTPUT = click.Path(dir_okay=False, path_type=Path)


@click.group("factor")
def command() -> None:
    """Encode scenes of hierarchical objects as vectors, and factorize them again.

    \b
    Example:
      hdedge factor init taxonomy.json -o shelf.hdm --max-objects 4
      hdedge factor encode shelf.hdm scenes.jsonl -o vectors.npy
      hdedge factor decode shelf.hdm vectors.npy --json
    """


@command.command()
@click.argument("taxonomy", type=FILE)
@click.option("-o", "--output", metavar="MODEL", required=True, type=_OUTPUT, help="The .hdm file to write.")
@click.option("--dim", type=int, help="Dimensions of a hypervector.  [default: chosen by trials]")
@click.option("--max-objects", type=int, default=1, show_default=True, help="The most objects in a scene.")
@click.option("--seed", type=int, default=0, show_default=True, help="Decides the item vectors.")
@click.option(
    "--store/--derive",
    default=None,
    help="Keep the item vectors in flash, or hash them as needed.  [default: keep up to 8 KB]",
)
@json_option
def init(
    taxonomy: Path,
    output: Path,
    dim: int | None,
    max_objects: int,
    seed: int,
    store: bool | None,
    as_json: bool,
) -> None:
    """Make a model for a taxonomy, which maps each class to a list of items, or to a mapping for more levels.

    \b
    Example:
      echo '{"animal": {"dog": ["pug", "spaniel"]}, "colour": ["red", "white"]}' > pets.json
      hdedge factor init pets.json -o pets.hdm --max-objects 3
    """
    from hdedge.factorhd import FactorHD

    _spare(output, taxonomy)
    codec = FactorHD(taxonomy, dim, max_objects=max_objects, seed=seed, store=store)
    codec.save(output)
    size = codec.model_.integer.model_bytes
    if as_json:
        print_json({"model": str(output), "dim": codec.dim, "max_objects": max_objects, "model_bytes": size})
    else:
        click.echo(f"Wrote {output}: {codec.dim} dimensions, scenes of up to {max_objects}, {size:,} bytes")


@command.command()
@click.argument("model_path", metavar="MODEL", type=FILE)
@click.argument("scenes", type=FILE)
@click.option(
    "-o", "--output", metavar="VECTORS.npy", required=True, type=_OUTPUT, help="Int8, a row a scene."
)
@json_option
def encode(model_path: Path, scenes: Path, output: Path, as_json: bool) -> None:
    """Turn scenes, one line of JSON each, into vectors.

    \b
    Example:
      echo '{"objects": [{"animal": ["dog", "pug"], "colour": ["red"]}]}' > scenes.jsonl
      hdedge factor encode pets.hdm scenes.jsonl -o vectors.npy
    """
    import numpy as np

    from hdedge.data.factor.json import read_lines
    from hdedge.storage import write_atomically

    _spare(output, model_path, scenes)
    vectors, content = _runner(model_path).encode(read_lines(scenes)), io.BytesIO()
    if not len(vectors):
        raise InputError(f"{scenes}: there is no scene")
    np.save(content, vectors)
    write_atomically(output, content.getvalue())
    if as_json:
        print_json({"vectors": str(output), "rows": len(vectors), "dim": vectors.shape[1]})
    else:
        click.echo(f"Wrote {output}: {len(vectors):,} by {vectors.shape[1]}")


@command.command()
@click.argument("model_path", metavar="MODEL", type=FILE)
@click.argument("vectors", type=FILE)
@click.option("--only", metavar="CLASS", multiple=True, help="Find this class alone. Repeatable.")
@click.option(
    "--decoder",
    type=click.Choice(("refined", "paper")),
    default="refined",
    show_default=True,
    help="The paper's needs several times the dimensions.",
)
@json_option
def decode(model_path: Path, vectors: Path, only: tuple[str, ...], decoder: str, as_json: bool) -> None:
    """Print each vector's objects, and the share of it that they explain, one vector a line.

    \b
    Example:
      hdedge factor decode pets.hdm vectors.npy --only colour --json
    """
    from hdedge.data.factor.json import at

    runner = _runner(model_path)
    runner.class_mask(only)  # so that a wrong name is not blamed on the file
    with at(str(vectors)):
        scenes = runner.decode(_read_vectors(vectors), only, decoder)
    sys.stdout.writelines((json.dumps(scene) if as_json else _sentence(scene)) + "\n" for scene in scenes)


def _spare(output: Path, *inputs: Path) -> None:
    if output.exists() and any(map(output.samefile, inputs)):
        raise InputError(f"{output}: the output would replace an input")


def _runner(path: Path) -> "FactorRunner":
    from hdedge.api import load

    model = load(path)
    if model.factor is None:
        raise InputError(f"{path}: this is a {model.integer.method} model, and has no taxonomy")
    return model.factor


def _read_vectors(path: Path) -> "Array":
    import tokenize

    import numpy as np

    try:  # mapped, so that a header that promises more than the file holds allocates nothing
        return np.atleast_2d(np.lib.format.open_memmap(path, "r"))
    except (ValueError, EOFError, OverflowError, SyntaxError, TypeError, tokenize.TokenError):
        raise InputError("it is not a whole .npy file of numbers, as numpy.save writes one") from None


def _sentence(scene: "Scene") -> str:
    from hdedge.model.factor.taxonomy import label_of

    objects = (
        ", ".join(label_of([name, *path]) for name, path in one.items()) or "{}" for one in scene["objects"]
    )
    return " ".join(f"{scene['explained']:.1%} explained: {'; '.join(objects) or 'no object'}".splitlines())
