"""The entry point: turns errors into one sentence and an exit status."""

import gc
import importlib
import io
import logging
import pkgutil
import sys

from fieldmap.cli import commands
from fieldmap.cli.app import app
from fieldmap.core.errors import FieldmapError

TRAINING_PACKAGES = {"torch", "onnx", "onnxruntime", "nncf", "sklearn", "safetensors", "huggingface_hub"}
CTRL_C = 130

for module in pkgutil.iter_modules(commands.__path__):
    importlib.import_module(f"{commands.__name__}.{module.name}")


def main() -> None:
    gc.set_threshold(100_000)  # imports make many objects and little garbage
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # a Windows pipe may have no code for a field's name
    log = logging.getLogger("fieldmap")
    log.addHandler(logging.StreamHandler())
    log.setLevel(logging.INFO)
    try:
        app()
    except SystemExit as stop:
        if stop.code == CTRL_C:
            print("Stopped. Give the same command again: finished photos and training steps are kept.", file=sys.stderr)
        raise
    except FieldmapError as error:
        sys.exit(f"Error: {error}")
    except ModuleNotFoundError as error:
        if error.name not in TRAINING_PACKAGES:
            raise
        sys.exit(f'Error: {error.name} is missing. In fieldmap\'s folder, run: pip install ".[train]"')
    except OSError as error:
        sys.exit(f"Error: {error.filename or 'a file'}: {error.strerror or error}. Check the path and the disk.")
    finally:
        gc.freeze()  # nothing is gained by collecting on the way out
