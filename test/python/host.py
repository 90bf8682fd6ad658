"""The bindings that $SPIRVANE_HOST names."""

import importlib
import os
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
HOST = os.environ["SPIRVANE_HOST"]
ir = importlib.import_module(f"{HOST}.ir")
PassManager = importlib.import_module(f"{HOST}.passmanager").PassManager
IS_RELEASE_19 = not ir.Context().is_registered_operation("spirv.ImageFetch")
IS_AFTER_RELEASE_22 = ir.Context().is_registered_operation("spirv.Tosa.ArgMax")


def parse(text):
    return ir.Module.parse(text, ir.Context())


def parse_or_skip(path):
    try:
        return parse(path.read_text())
    except ir.MLIRError:
        if IS_RELEASE_19 or IS_AFTER_RELEASE_22:
            pytest.skip("it has ops or spellings of MLIR 22 that this host lacks")
        raise
