import click

from hdedge.cli.common import json_option, print_json, print_table


@click.command("targets")
@json_option
def command(as_json: bool) -> None:
    """List what can run here, and how to install the rest.

    \b
    Example:
      hdedge targets --json
    """
    from hdedge.targets.catalog import TARGETS
    from hdedge.targets.target import Tools

    found = [(target.name, target.description, target.missing(Tools())) for target in TARGETS.values()]
    if as_json:
        keyed = [{"name": n, "description": d, "available": not fix, "install": fix} for n, d, fix in found]
        print_json({"targets": keyed})
    else:
        print_table(("target", "what it is", "here"), ((n, d, fix or "ready") for n, d, fix in found))
