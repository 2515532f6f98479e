import click

from hdedge.cli.common import json_option, note, print_json


@click.command("setup-pi")
@click.option("--again", is_flag=True, help="Replace the one in the cache, to get the newest onnxruntime.")
@json_option
def command(again: bool, as_json: bool) -> None:
    """Build the emulated Raspberry Pi for `parity --target raspberry-pi`.

    It downloads Debian's arm64 Python and the aarch64 onnxruntime wheel into the cache, about 200 MB, and
    changes nothing else. It needs a Debian host with qemu-user, and no root.

    \b
    Example:
      hdedge setup-pi
      hdedge parity out --target raspberry-pi
    """
    from hdedge.targets.raspberry_pi_sysroot import build_sysroot

    sysroot = build_sysroot(note, again)
    if as_json:
        print_json({"sysroot": str(sysroot)})
    else:
        click.echo(f"The emulated Raspberry Pi is ready in {sysroot}")
