"""The templates in `export/`, and the filters that keep users' text as text in them."""

import json
import re
import textwrap
from functools import cache
from importlib.resources import files

import jinja2


def c_string(text: str) -> str:
    """A C string literal of the UTF-8 bytes. Octal escapes end after three digits, and hex ones never."""
    escaped = re.sub(rb'[^ -~]|["\\?]', lambda match: b"\\%03o" % match[0][0], text.encode())
    return f'"{escaped.decode()}"'


def c_comment(text: str) -> str:
    """The text, quoted, in ASCII that can neither end a comment, open one, nor form a trigraph."""
    return re.sub(r"[*?]", lambda match: f"\\u{ord(match[0]):04x}", json.dumps(text))


def c_doc(text: str) -> str:
    """Our own prose as a comment."""
    return "/* " + "\n * ".join(textwrap.wrap(text, 104)) + " */"


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FunctionLoader(lambda name: files("hdedge.export").joinpath(name).read_text("utf-8")),
        autoescape=jinja2.select_autoescape(["html.j2"]),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters.update(c_string=c_string, c_comment=c_comment, c_doc=c_doc)
    return environment


def render(template: str, /, **context: object) -> str:
    return _environment().get_template(template).render(**context)
