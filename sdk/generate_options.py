"""generate_options.py python|typescript DESCRIBE: prints a library's fields of `Policy`, one for each option of `run`.

scripts/generate runs this. DESCRIBE is the program built from packaging/describe.c.
"""
import json
import keyword
import subprocess
import sys
from typing import NamedTuple

NOTICE = "Written by scripts/generate from the table of options. Do not edit."


class Option(NamedTuple):
    name: str
    shape: str  # flag, single, optional or list
    value: str | None
    choices: str | None
    help: str
    number: bool
    path: bool

    @property
    def usage(self) -> str:
        return f"`--{self.name}{' ' + self.value if self.value else ''}`: {self.help}"

    @property
    def literals(self) -> list[str]:
        return [json.dumps(choice) for choice in (self.choices or "").split()]


def python_type(option: Option) -> str:
    if option.shape == "flag":
        return "bool = False"
    item = "str | PathLike[str]" if option.path else "str | float" if option.number else "str"
    if option.literals:
        item = f"Literal[{', '.join(option.literals)}]"
    whole = {"list": f"Sequence[{item}]", "optional": f"bool | {item}", "single": item}[option.shape]
    return f"{whole}{' | Mapping[str, str]' if option.name == 'env' else ''} | None = None"


def python_field(option: Option) -> str:
    name = option.name.replace("-", "_")
    name += "_" * keyword.iskeyword(name)
    return f'    {name}: {python_type(option)}\n    """{json.dumps(option.usage + ".")[1:-1]}"""\n'


def python_module(options: list[Option]) -> str:
    return f'''"""{NOTICE}"""
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from os import PathLike
from typing import Literal


@dataclass(frozen=True, kw_only=True, repr=False)
class Options:
{"".join(map(python_field, options))}

SHAPES = {{
{"".join(f"    {json.dumps(option.name)}: {json.dumps(option.shape)},{chr(10)}" for option in options)}}}
'''


def camel_case(option: Option) -> str:
    first, *rest = option.name.split("-")
    return first + "".join(word.capitalize() for word in rest)


def typescript_type(option: Option) -> str:
    item = " | ".join(option.literals) or ("string | number" if option.number else "string")
    items = f"readonly ({item})[]" if "|" in item else f"readonly {item}[]"
    whole = {"flag": "boolean", "list": items, "optional": f"boolean | {item}", "single": item}[option.shape]
    return f"{whole}{' | Readonly<Record<string, string>>' if option.name == 'env' else ''} | undefined"


def typescript_module(options: list[Option]) -> str:
    fields = "".join(f"  /** {option.usage.replace('*/', '* /')}. */\n  readonly {camel_case(option)}?: {typescript_type(option)};\n"
                     for option in options)
    rows = "".join(f'  {camel_case(option)}: {{ option: "--{option.name}", shape: "{option.shape}" }},\n' for option in options)
    return f"""// {NOTICE}

export interface Options {{
{fields}}}

export type Shape = "flag" | "single" | "optional" | "list";

export const OPTIONS: Readonly<Record<keyof Options, {{ option: string; shape: Shape }}>> = {{
{rows}}};
"""


def main(language: str, describe: str) -> None:
    rows = subprocess.check_output([describe, "options"], text=True).splitlines()
    module = {"python": python_module, "typescript": typescript_module}[language]
    sys.stdout.write(module([Option(**json.loads(row)) for row in rows]))


if __name__ == "__main__":
    main(*sys.argv[1:])
