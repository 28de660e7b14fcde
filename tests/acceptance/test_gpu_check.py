import json
import subprocess
import sys
from pathlib import Path

ABSENT = [
    "sentence_transformers",
    "onnxruntime",
    "openvino",
    "pydantic",
    "celery",
    "psycopg",
    "sqlalchemy",
    "pydantic_settings",
    "lxml",
    "lightgbm",
    "pnrelabel.models.vectors.features",
    "pnrelabel.models.recipe",
]


def test_the_gpu_check_passes_on_a_cpu_without_the_other_libraries():
    script = f"import sys; sys.modules.update(dict.fromkeys({ABSENT})); from benchmarks.gpu_check import main; main()"
    arguments = [sys.executable, "-c", script, "--device", "cpu", "--small"]
    figures = json.loads(subprocess.check_output(arguments, cwd=Path(__file__).parents[2]))
    assert (figures["device"], figures["steps_repeated_after_checkpoint"]) == ("cpu", 0)
