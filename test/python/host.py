"""The bindings that $SPIRVANE_HOST names."""

import importlib
import os
from pathlib import Path

ROOT = Path(__file__).parents[2]
HOST = os.environ["SPIRVANE_HOST"]
ir = importlib.import_module(f"{HOST}.ir")
PassManager = importlib.import_module(f"{HOST}.passmanager").PassManager
IS_RELEASE_19 = not ir.Context().is_registered_operation("spirv.ImageFetch")
IS_AFTER_RELEASE_22 = ir.Context().is_registered_operation("spirv.Tosa.ArgMax")


def parse(text):
    return ir.Module.parse(text, ir.Context())
