"""sentence-transformers on each of its CPU back ends, with one thread. `encoders.py --backends` runs this.

The back ends pin an older transformers than shoreup needs, so they get an environment of their own. Without
openvino-telemetry, OpenVINO and NNCF send nothing.

    pip install "sentence-transformers[onnx,openvino]" && pip uninstall openvino-telemetry
"""

import json
import os
import sys
import time
from collections.abc import Iterator
from pathlib import Path

os.environ |= {"ORT_DISABLE_TELEMETRY": "1", "HF_HUB_DISABLE_TELEMETRY": "1", "OMP_NUM_THREADS": "1"}

import nncf
import numpy as np
import onnxruntime
from sentence_transformers import SentenceTransformer, export_dynamic_quantized_onnx_model

TURNS = 2


def models(name: str, calibration: list[str], folder: Path) -> Iterator[tuple[str, SentenceTransformer]]:
    """The first is the reference for the cosines."""
    (model := SentenceTransformer(name, device="cpu")).save(saved := str(folder / "model"))
    yield "torch, float32", model

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    settings = {"session_options": options, "provider": "CPUExecutionProvider"}
    yield "ONNX, float32", (model := SentenceTransformer(saved, backend="onnx", model_kwargs=dict(settings)))
    export_dynamic_quantized_onnx_model(model, "avx2", saved, file_suffix="int8")
    settings["file_name"] = "onnx/model_int8.onnx"
    yield "ONNX, int8", SentenceTransformer(saved, backend="onnx", model_kwargs=settings)

    settings = {"ov_config": {"INFERENCE_NUM_THREADS": 1, "INFERENCE_PRECISION_HINT": "f32"}}
    yield "OpenVINO, float32", (model := SentenceTransformer(saved, backend="openvino", model_kwargs=settings))
    # As export_static_quantized_openvino_model does, but calibrated on texts like those that are timed.
    network = model.transformers_model
    samples = [dict(model.tokenizer([text], return_tensors="np", truncation=True)) for text in calibration]
    network.model = nncf.quantize(network.model, nncf.Dataset(samples), model_type=nncf.ModelType.TRANSFORMER)
    network.clear_requests()
    yield "OpenVINO, int8", model


def main(folder: Path) -> None:
    """Reads job.json, and writes the seconds and the vectors of each back end."""
    job, seconds, vectors = json.loads((folder / "job.json").read_bytes()), {}, {}
    for backend, model in models(job["name"], job["calibration"], folder):
        model.encode(job["texts"][:8])
        for _ in range(TURNS):
            start = time.process_time()
            vectors[backend] = model.encode(job["texts"])
            seconds[backend] = min(seconds.get(backend, np.inf), time.process_time() - start)
    (folder / "seconds.json").write_text(json.dumps(seconds))
    np.savez(folder / "vectors.npz", **vectors)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
