"""How each engine converts and runs a model. An engine's package is imported only when it is used, since that is timed.

Usage, to convert: engines.py ENGINE SAVED_MODEL FOLDER
"""

from __future__ import annotations

import json
import os
import sys
import traceback
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from numpy.typing import NDArray

# In a model's folder.
SAVED_MODEL, INPUT, EXPECTED, NODE_NAMES = "saved_model", "input.npy", "expected.npy", "node_names.json"
# In a conversion's folder, if the converter refused.
REFUSAL = "refusal.txt"

Predict = Callable[[NDArray[Any]], Any]

# No peer may report home. OpenVINO does so on import, unless this package is missing.
sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]
os.environ["ORT_DISABLE_TELEMETRY"] = "1"


def load_tfc(folder: Path, threads: int) -> Predict:
    import tfc

    return tfc.load(folder / SAVED_MODEL, threads=threads).__call__


def load_libtensorflow(folder: Path, threads: int) -> Predict:
    from libtensorflow import Session

    feed, fetch = json.loads((folder / NODE_NAMES).read_text())
    return Session(folder / SAVED_MODEL, feed, fetch, threads).run


def convert_for_onnxruntime(saved_model: Path, folder: Path) -> None:
    from tf2onnx import convert

    sys.argv[1:] = ["--saved-model", str(saved_model), "--signature_def", "serving_default"]
    sys.argv += ["--output", str(folder / "model.onnx")]
    convert.main()
    load_onnxruntime(folder, 1)  # An op that the converter lacks shows only here.


def load_onnxruntime(folder: Path, threads: int) -> Predict:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    session = onnxruntime.InferenceSession(folder / "model.onnx", options, ["CPUExecutionProvider"])
    name = session.get_inputs()[0].name
    return lambda values: session.run(None, {name: values})[0]


def convert_for_litert(saved_model: Path, folder: Path) -> None:
    import tensorflow as tf

    converter = tf.lite.TFLiteConverter.from_saved_model(str(saved_model), signature_keys=["serving_default"])
    (folder / "model.tflite").write_bytes(converter.convert())


def load_litert(folder: Path, threads: int) -> Predict:
    from ai_edge_litert.interpreter import Interpreter

    interpreter = Interpreter(str(folder / "model.tflite"), num_threads=threads)
    interpreter.allocate_tensors()
    feed, fetch = interpreter.get_input_details()[0]["index"], interpreter.get_output_details()[0]["index"]

    def predict(values: NDArray[Any]) -> Any:
        interpreter.set_tensor(feed, values)
        interpreter.invoke()
        return interpreter.get_tensor(fetch)

    return predict


def convert_for_openvino(saved_model: Path, folder: Path) -> None:
    import openvino

    openvino.save_model(openvino.convert_model(str(saved_model)), folder / "model.xml", compress_to_fp16=False)


def load_openvino(folder: Path, threads: int) -> Predict:
    import openvino

    # Left alone, it computes in bfloat16 where it can, and leaves the second thread of each core idle.
    config = {"INFERENCE_PRECISION_HINT": "f32", "INFERENCE_NUM_THREADS": threads, "ENABLE_HYPER_THREADING": True}
    request = openvino.Core().compile_model(folder / "model.xml", "CPU", config).create_infer_request()
    return lambda values: request.infer([values], share_inputs=True, share_outputs=True)[0]


class Engine(NamedTuple):
    title: str
    packages: list[str]  # Its own, then its converter's.
    load: Callable[[Path, int], Predict]  # From its conversion's folder, or else the model's.
    convert: Callable[[Path, Path], None] | None = None


ENGINES = {
    "tfc": Engine("tfc", [], load_tfc),
    "libtensorflow": Engine("libtensorflow", ["tensorflow-cpu"], load_libtensorflow),
    "onnxruntime": Engine("ONNX Runtime", ["onnxruntime", "tf2onnx"], load_onnxruntime, convert_for_onnxruntime),
    "litert": Engine("LiteRT", ["ai-edge-litert", "tensorflow-cpu"], load_litert, convert_for_litert),
    "openvino": Engine("OpenVINO", ["openvino"], load_openvino, convert_for_openvino),
}


def main(name: str, saved_model: str, folder: str) -> None:
    convert = ENGINES[name].convert
    assert convert
    try:
        convert(Path(saved_model), Path(folder))
    except (ImportError, OSError, MemoryError):  # The machine's fault, not the converter's.
        raise
    except Exception:
        Path(folder, REFUSAL).write_text(traceback.format_exc())


if __name__ == "__main__":
    main(*sys.argv[1:])
