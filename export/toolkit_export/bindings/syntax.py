"""Turns any text into a Kotlin or Swift literal, comment or name, so that it never becomes code."""

import re

from toolkit_export.contract import Tensor

# Keywords of either language, and the one member that every generated type has.
_RESERVED = re.compile(
    "as|associatedtype|await|break|byName|case|catch|class|continue|default|defer|deinit|do|else"
    "|enum|extension|fallthrough|false|fileprivate|for|fun|func|guard|if|import|in|init|inout"
    "|interface|internal|is|let|nil|null|object|operator|package|precedencegroup|private|protocol"
    "|public|repeat|rethrows|return|self|static|struct|subscript|super|switch|this|throw|throws"
    "|true|try|typealias|typeof|val|var|when|where|while"
)


def kotlin_string(text: str) -> str:
    def escape(match: re.Match[str]) -> str:
        units = match[0].encode("utf-16-be").hex(" ", 2).split()
        return "".join(f"\\u{unit}" for unit in units)

    return '"' + re.sub(r'[^ -~]|["\\$]', escape, text) + '"'


def swift_string(text: str) -> str:
    return '"' + re.sub(r'[^ -~]|["\\]', lambda match: f"\\u{{{ord(match[0]):x}}}", text) + '"'


def summary(tensor: Tensor) -> str:
    """A tensor's description and shape, as one line that can neither open nor close a comment."""
    line = "".join(c if c.isprintable() else " " for c in tensor.description or tensor.name)
    line = re.sub(r"(?<=/)(?=\*)|(?<=\*)(?=/)", " ", line)
    return line if tensor.size == 1 else f"{line} ({'x'.join(map(str, tensor.shape))})"


def property_name(name: str) -> str:
    """`log_det` gives `logDet`, and `class` gives `class_`."""
    camel = re.sub(r"_+(.)", lambda match: match[1].upper(), name[0].lower() + name[1:])
    return f"{camel}_" if _RESERVED.fullmatch(camel) else camel
