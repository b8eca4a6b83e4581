"""Restate TOSA text from another version of MLIR in the spelling that the installed one reads.

| | MLIR 21 | MLIR 22 and later |
| a mode | `"IGNORE"` | `IGNORE`, or `#tosa.nan_mode<IGNORE>` |
| `cond_if` | `%c -> (T) {` | `%c : tensor<1xi1> -> T {`, with operands if it has any |
| a variable's name | `name` | `sym_name` |

Tools that follow LLVM's main branch also write a byte for each boolean, and a property of `tosa.cast`.
"""

import math
import re
from dataclasses import dataclass, field
from functools import cache

import numpy as np
from mlir import ir

from .text import STRING, Edited

_NAN = ("argmax", "clamp", "max_pool2d", "maximum", "minimum", "reduce_max", "reduce_min")
_KEYS = {
    **dict.fromkeys(_NAN, "nan_mode"),
    "apply_scale": "rounding_mode",
    "rescale": "rounding_mode",
    "resize": "mode",
}
_KINDS = "nan_mode|rounding_mode|resize_mode"

# Whatever is not named here is passed over, and so are strings and comments.
_TOKENS = re.compile(
    rf"""
      (?P<op>"tosa\.\w+"(?=\s*\() | tosa\.\w+(?=\s+[%@]))
    | (?P<booleans>dense<"0x(?P<digits>[01]+)">(?=\s*:\s*tensor<(?P<shape>(?:\d+x)*)i1>))
    | (?P<single>dense_resource<(?P<resource>[\w.$-]+|{STRING})>(?=\s*:\s*tensor<1x(?!i1>)[a-z]\w*>))
    | (?P<enum>\#tosa(?:\.(?:{_KINDS})<\s*(?P<pretty>\w+)\s*> | <(?:{_KINDS})\s*<\s*(?P<opaque>\w+)\s*>>))
    | (?P<target>\#tosa\.target_env<[^<>]*>)
    | (?P<alias>(?P<alias_name>\#[\w.$]+)\s*=\s*"(?P<alias_value>[A-Z_]+)")
    | (?P<mode>(?P<key>"?(?:nan_|rounding_|)mode"?)\s*=\s*(?P<value>"[A-Z_]+" | [A-Z_]+\b | \#(?!tosa\b)[\w.$]+))
    | (?P<name>(?:sym_)?name(?=\s*=))
    | (?P<property><\{{\s*(?P<sign>input_unsigned\s*=\s*\w+)\s*\}}>)
    | (?P<open>\{{) | (?P<close>\}}) | (?P<arrow>->)
    | {STRING} | dense<\[[^>"]*> | //[^\n]* | [%@\#^!]?[\w.$]+
    """,
    re.VERBOSE,
)
_GAP = r"(?:\s|//[^\n]*)*"
_HEAD = re.compile(
    rf"""{_GAP}(?P<condition>%[\w.$#-]+) (?:{_GAP}\((?P<operands>[^()]*)\))?
    (?:{_GAP}:\s*(?P<type>[^\s({{]+?(?=->|[\s({{])) (?:\s*\((?P<types>[^()]*)\))?)?
    (?:{_GAP}->(?P<results>[^{{]*))? {_GAP}(?=\{{)""",
    re.VERBOSE,
)
_ELSE = re.compile(rf"{_GAP}(else)\b")
_ATTRIBUTES = re.compile(rf"[ \t]*\{{(?:{STRING}|[^{{}}])*\}}")


@cache
def _has_enums() -> bool:
    try:
        ir.Attribute.parse("#tosa.nan_mode<IGNORE>", ir.Context())
    except ir.MLIRError:
        return False
    return True


@dataclass
class _Reader:
    text: Edited
    enums: bool
    op: str = ""
    """The TOSA op whose attributes may follow."""
    generic: bool = False
    aliases: dict[str, str] = field(default_factory=dict)
    braces: list[str] = field(default_factory=list)
    """For each open brace, the type of the `cond_if` that is being made generic, if it opens one of its regions."""
    pending: str = ""
    """The same for the next brace."""

    def on_op(self, token: re.Match[str]) -> None:
        self.op, self.generic = token[0].strip('"').removeprefix("tosa."), token[0].startswith('"')
        head = _HEAD.match(token.string, token.end()) if token[0] == "tosa.cond_if" else None
        if head and self.enums and not head["type"]:
            self.text.replace(head.end("condition"), head.end("condition"), " : tensor<i1>")
        elif head and not self.enums and head["type"]:
            # MLIR 21 can say this only in the generic form.
            operands = [head["condition"], *re.findall(r"=\s*(%[\w.$#-]+)", head["operands"] or "")]
            types = ", ".join(filter(None, (head["type"], head["types"])))
            self.pending = " ".join(re.sub("//.*", "", f" : ({types}) -> {head['results'] or '()'}").split())
            self.text.replace(token.start(), head.end(), f'"tosa.cond_if"({",".join(operands)})(')

    def on_open(self, token: re.Match[str]) -> None:
        self.braces.append(self.pending)
        self.pending = ""

    def on_close(self, token: re.Match[str]) -> None:
        if not (type := self.braces.pop() if self.braces else ""):
            return
        if other := _ELSE.match(token.string, token.end()):
            self.text.replace(*other.span(1), ",")
            self.pending = type
        else:
            attributes = _ATTRIBUTES.match(token.string, token.end())
            self.text.replace(token.end(), attributes.end() if attributes else token.end(), f"){type}")

    def on_arrow(self, token: re.Match[str]) -> None:
        self.op = ""

    def on_booleans(self, token: re.Match[str]) -> None:
        count = math.prod(map(int, token["shape"].split("x")[:-1]))
        if len(token["digits"]) == 2 * count > 2:
            packed = np.packbits(np.frombuffer(bytes.fromhex(token["digits"]), np.uint8), bitorder="little")
            self.text.replace(*token.span(), f'dense<"0x{packed.tobytes().hex()}">')

    def on_single(self, token: re.Match[str]) -> None:
        """A zero point or a shift may be a resource, on which upstream's verifiers crash."""
        if self.op == "const":
            blobs = re.compile(rf'[\s{{,]{re.escape(token["resource"])}\s*:\s*"0x\w{{8}}(\w*)"')
            blob = blobs.search(token.string, max(token.string.find("{-#", token.end()), token.end()))
            # Without data, the parser refuses the literal.
            self.text.replace(*token.span(), f'dense<"0x{blob[1] if blob else ""}">')

    def on_enum(self, token: re.Match[str]) -> None:
        if not self.enums:
            self.text.replace(*token.span(), f'"{token["pretty"] or token["opaque"]}"')

    def on_target(self, token: re.Match[str]) -> None:
        if not self.enums:
            self.text.replace(*token.span(), "unit")

    def on_alias(self, token: re.Match[str]) -> None:
        self.aliases[token["alias_name"]] = token["alias_value"]

    def on_mode(self, token: re.Match[str]) -> None:
        key, value = token["key"].strip('"'), token["value"]
        word = self.aliases.get(value, value.strip('"'))
        if key != _KEYS.get(self.op) or word.startswith("#"):
            return
        if not self.enums and word == value:
            self.text.replace(*token.span(), f'{key}="{word}"')
        elif self.enums and self.generic:
            self.text.replace(*token.span(), f"{key}=#tosa.{'resize_mode' if key == 'mode' else key}<{word}>")
        elif self.enums and word != value:
            self.text.replace(*token.span(), f"{key}={word}")

    def on_name(self, token: re.Match[str]) -> None:
        if self.op == "variable" and self.generic:
            self.text.replace(*token.span(), "sym_name" if self.enums else "name")

    def on_property(self, token: re.Match[str]) -> None:
        if self.op == "cast":
            self.text.replace(*token.span(), f"{{{token['sign']}}}")


def respell(source: str) -> Edited:
    reader = _Reader(Edited(source), _has_enums())
    if "tosa." in source or "i1>" in source:
        for token in _TOKENS.finditer(source):
            if token.lastgroup:
                getattr(reader, f"on_{token.lastgroup}")(token)
    return reader.text
