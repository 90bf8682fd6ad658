"""Runs lit tests with `mlir-opt` standing for spirvane.

--param host=plugin   stock mlir-opt with the plugin loaded (the default)
--param host=opt      `spirvane opt`
--param host=stock    mlir-opt alone, to compare with
--param tests=DIR     any folder of upstream tests, in place of this one
--param mlir_opt=PATH, --param plugin=PATH   another host, and the plugin built for it
--param valgrind=DIR  run spirvane under valgrind, and put its reports there
"""

import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent / "support"))

from lit_setup import configure

configure(config, lit_config)  # noqa: F821
