"""Follows a page of the manual as a reader would, and fails where the page is wrong.

    follow_page.py PAGE.md FOLDER

The page's fenced blocks are taken in order, in FOLDER:

- In a `console` block, each line that starts with `$ ` is run, and must print the lines below it.
  It must fail if and only if those have `error:` in them. `...` stands for any text. The amount of
  white space does not matter, and in JSON none of it does.
- A block that follows the words `NAME.EXTENSION`: is saved as that file.
- An `sh` block installs or builds something, and is not run. Any other block is an error, so that
  nothing on the page goes unchecked by mistake.
"""

import json
import re
import subprocess
import sys
from pathlib import Path

BLOCK = re.compile(
    r"(?:`(?P<file>\w+\.\w+)`:\n\n)?^```(?P<language>\w*)\n(?P<body>.*?)^```$", re.M | re.S
)
#: A command goes on past a line that ends with a backslash. Its output ends at the next command.
COMMAND = re.compile(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", re.M)
#: What the names that a reader types are called among lit's tools.
PRELUDE = """set -o pipefail
mlir-opt-22() { stock-mlir-opt "$@"; }
python3() { numpy-python "$@"; }
"""


def is_json(text):
    try:
        return isinstance(json.loads(text), dict)
    except ValueError:
        return False


def matches(shown, printed):
    separator = "" if is_json(printed) else " "
    parts = (re.escape(separator.join(part.split())) for part in shown.split("..."))
    return re.fullmatch(".*".join(parts), separator.join(printed.split())) is not None


def check(command, shown, folder):
    """Runs one command, and returns what is wrong with its outcome, if anything."""
    done = subprocess.run(
        ["bash", "-c", PRELUDE + command],
        cwd=folder,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )
    if not matches(shown, done.stdout):
        return f"the page shows:\n{shown}but it prints:\n{done.stdout}"
    if done.returncode != ("error:" in shown):
        return f"its exit status is {done.returncode}"
    return None


def main():
    page, folder = map(Path, sys.argv[1:])
    folder.mkdir(parents=True)
    text, count = page.read_text(), 0
    for block in BLOCK.finditer(text):
        line = text.count("\n", 0, block.start("body"))
        if block["language"] == "console" and block["body"].startswith("$ "):
            for command, shown in COMMAND.findall(block["body"]):
                if fault := check(command, shown, folder):
                    sys.exit(f"{page}:{line}: $ {command}\n{fault}")
                count += 1
        elif block["file"]:
            (folder / block["file"]).write_text(block["body"])
        elif block["language"] != "sh":
            sys.exit(f"{page}:{line}: this block is neither a file nor commands")
    if count == 0:
        sys.exit(f"{page} has no commands")
    print(f"{count} commands print what {page.name} shows")


if __name__ == "__main__":
    main()
