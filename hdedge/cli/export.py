from pathlib import Path

import click

from hdedge.cli.common import FILE, json_option, note, print_json


@click.command("export")
@click.argument("model_path", metavar="MODEL", type=FILE)
@click.option("-o", "--output", "folder", metavar="DIR", required=True, type=click.Path(path_type=Path))
@click.option("--name", help="Prefixes files and C symbols. By default, the model file's name.")
@click.option(
    "--format", "formats", metavar="c,onnx,tflite", help="By default, all that can express the model."
)
@json_option
def command(model_path: Path, folder: Path, name: str | None, formats: str | None, as_json: bool) -> None:
    """Write a model as a C library, ONNX and TFLite.

    Files in DIR that export did not write are left alone.

    \b
    Example:
      hdedge export scene.hdm -o out --name scene
    """
    from hdedge.backends.bundle import obstacles, write_bundle
    from hdedge.backends.c.identifiers import library_name
    from hdedge.model.file import read_model

    model, name = read_model(model_path), name or library_name(model_path.stem)
    chosen = None if formats is None else [form.strip().lower() for form in formats.split(",")]
    bundle = write_bundle(model, folder, name, chosen)
    skipped = obstacles(model) if chosen is None else {}
    for form, reason in skipped.items():
        note(f"No {form}: {reason}")
    if as_json:
        result = {"folder": str(folder), "name": name, "formats": bundle.formats, "skipped": skipped}
        print_json(result | {"model_bytes": model.model_bytes})
    else:
        click.echo(f"Wrote {name} to {folder} as {', '.join(bundle.formats)}: {model.model_bytes:,} bytes")
