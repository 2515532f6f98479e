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
@click.option("--learn", is_flag=True, help="Let the C go on learning on the device.")
@click.option("--spare", type=click.IntRange(0), default=0, metavar="N", help="And learn up to N new labels.")
@click.option("--board", metavar="BOARD", help="Also build firmware for this board: a name, or a folder.")
@click.option("--cc", metavar="COMPILER", help="Build that firmware with your own GCC.")
@json_option
def command(
    model_path: Path,
    folder: Path,
    name: str | None,
    formats: str | None,
    learn: bool,
    spare: int,
    board: str | None,
    cc: str | None,
    as_json: bool,
) -> None:
    """Write a model as a C library, ONNX and TFLite.

    Files in DIR that export did not write are left alone.

    \b
    Example:
      hdedge export scene.hdm -o out --name scene
    """
    from hdedge.backends.bundle import obstacles, write_bundle
    from hdedge.backends.c.identifiers import check_library_name, library_name
    from hdedge.model.file import read_model
    from hdedge.model.learner import for_export

    model, name = for_export(read_model(model_path), learn, spare), name or library_name(model_path.stem)
    chosen = None if formats is None else [form.strip().lower() for form in formats.split(",")]
    firmware = None
    if board:
        from hdedge.targets.boards import find_board, firmware_for_model

        check_library_name(name)
        firmware = firmware_for_model(model, name, find_board(board), cc)
        chosen = chosen and [*chosen, "c"]  # parity builds the firmware again, from the C
    bundle = write_bundle(model, folder, name, chosen, firmware.files(name) if firmware else None)
    skipped = obstacles(model) if chosen is None else {}
    for form, reason in skipped.items():
        note(f"No {form}: {reason}")
    if as_json:
        result = {"folder": str(folder), "name": name, "formats": bundle.formats, "skipped": skipped}
        print_json(result | {"model_bytes": model.model_bytes, "board": firmware and firmware.sizes()})
    else:
        click.echo(f"Wrote {name} to {folder} as {', '.join(bundle.formats)}: {model.model_bytes:,} bytes")
        if firmware:
            click.echo(firmware.summary())
