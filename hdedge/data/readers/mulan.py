"""Mulan's XML files, which say which attributes of an ARFF file are labels."""

from pathlib import Path
from xml.etree import ElementTree

from hdedge.data.readers.source import open_source
from hdedge.data.table import Table
from hdedge.errors import InputError


def read_label_names(path: Path) -> list[str]:
    """The names in a Mulan label file, nested ones too."""
    source = open_source(path)
    try:
        root = ElementTree.fromstring(source.content)
    except (ElementTree.ParseError, LookupError, ValueError) as error:
        raise source.origin.error(f"it is not valid XML ({error})") from None
    names = [item.get("name", "").strip() for item in root.iter() if item.tag.rpartition("}")[2] == "label"]
    if not names:
        raise source.origin.error('it has no <label name="..."> element')
    return list(dict.fromkeys(names))


def labels_beside(path: Path, table: Table) -> list[str]:
    """The label columns of the XML file in the same folder that fits: its namesake, or else the only one."""
    fitting = {}
    for candidate in sorted(path.parent.glob("*.[xX][mM][lL]")):
        is_namesake = path.name.lower().startswith(candidate.stem.lower())
        try:
            names = [cells.name for cells in table.find(read_label_names(candidate))]
        except InputError as error:
            if is_namesake:
                table.origin.warn(f"{candidate.name} is not used: {str(error).removeprefix(f'{path}: ')}")
            continue
        fitting[is_namesake * len(candidate.stem), frozenset(names)] = names
    best = [names for (rank, _), names in fitting.items() if rank == max(fitting)[0]]
    return best[0] if len(best) == 1 else []
