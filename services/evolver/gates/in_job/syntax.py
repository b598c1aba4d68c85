"""Prints why the given files do not parse, and exits with 1 if there are any."""

import ast
import io
import json
import sys
import tokenize
import tomllib
import traceback
from pathlib import Path

_OLDEST_PYTHON = (3, 11)  # a soul and its history may move to another machine


def parse(path: Path) -> None:
    content = path.read_bytes()
    match path.suffix:
        case ".py":
            # In another encoding, the code that runs is not the code that the owner read.
            if not tokenize.detect_encoding(io.BytesIO(content).readline)[0].startswith("utf-8"):
                raise ValueError("it declares an encoding other than UTF-8")
            compile(ast.parse(content, path, feature_version=_OLDEST_PYTHON), path, "exec")
        case ".json":
            json.loads(content.decode())
        case ".toml":
            tomllib.loads(content.decode())


def main(paths: list[str]) -> int:
    status = 0
    for path in paths:
        try:
            parse(Path(path))
        except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
            print(f"{path}:\n{''.join(traceback.format_exception_only(error))}")
            status = 1
    return status


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
