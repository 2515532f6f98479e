from pathlib import Path
from typing import Any

import click

from hdedge.cli.common import FILE, json_option, print_json, print_table

_MOST_LABELS_SHOWN = 60


@click.command("inspect")
@click.argument("model_path", metavar="MODEL", type=FILE)
@json_option
def command(model_path: Path, as_json: bool) -> None:
    """Show a model's stages, size, labels and thresholds.

    \b
    Example:
      hdedge inspect scene.hdm --json
    """
    from hdedge.model.file import read_model
    from hdedge.model.summary import summarize

    summary: dict[str, Any] = summarize(read_model(model_path))
    if as_json:
        print_json(summary)
        return
    click.echo(
        "{method} ({recipe} recipe), {dim} dimensions, {model_bytes:,} bytes, identity {identity}\n".format(
            **summary
        )
    )
    if "classes" in summary:
        click.echo(
            f"Scenes of up to {summary['max_objects']}, with the classes {', '.join(summary['classes'])}\n"
        )
    keys = ("kind", "takes", "gives", "bytes")
    print_table(("stage", *keys[1:]), ([stage[key] for key in keys] for stage in summary["stages"]))
    click.echo()
    if "window" in summary:
        groups = ", ".join(summary["groups"]) or "no column"
        click.echo(f"Windows of {summary['window']} samples, every {summary['hop']}, grouped by {groups}\n")
        print_table(
            ("column", "statistics"), ((key, ", ".join(own)) for key, own in summary["statistics"].items())
        )
        click.echo()
    labels, thresholds = summary["labels"][:_MOST_LABELS_SHOWN], summary.get("thresholds")
    if thresholds:
        print_table(("label", "threshold"), zip(labels, thresholds, strict=False))
    else:
        print_table(("label",), zip(labels, strict=True))
    if len(labels) < len(summary["labels"]):
        click.echo(f"and {len(summary['labels']) - len(labels):,} more, which --json lists")
