"""A cross-encoder exported to ONNX Runtime and OpenVINO, in the batches that CrossEncoder makes.

CrossEncoder's own backends of these names need optimum, which does not install beside transformers 5.
"""

import os
import sys
import warnings

import numpy as np
import torch
from transformers import AutoModelForSequenceClassification, AutoTokenizer

# Both runtimes send usage data unless they are stopped before their import.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
sys.modules["openvino_telemetry"] = None

INPUTS = ["input_ids", "attention_mask", "token_type_ids"]


class Exported:
    def __init__(self, folder, max_tokens):
        self._folder, self._max_tokens = folder, max_tokens
        self._tokenizer = AutoTokenizer.from_pretrained(folder)

    def onnx_runtime(self, int8):
        """int8 is dynamic, as in sentence-transformers' export_dynamic_quantized_onnx_model."""
        import onnxruntime
        from onnxruntime.quantization import quantize_dynamic

        path = self._onnx()
        if int8:
            rounded = path.with_stem("int8")
            quantize_dynamic(path, rounded, per_channel=True, reduce_range=not torch.cpu._is_vnni_supported())
            path = rounded
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = torch.get_num_threads()
        session = onnxruntime.InferenceSession(path, options)
        return self._batched(lambda inputs: session.run(None, inputs)[0])

    def openvino(self, calibration=None):
        """In the precision that OpenVINO picks, or with calibration pairs in static int8, as optimum does it."""
        import openvino

        core = openvino.Core()
        model = core.read_model(self._onnx())
        if calibration:
            import nncf

            samples = nncf.Dataset([self._inputs([pair]) for pair in calibration])
            model = nncf.quantize(model, samples, model_type=nncf.ModelType.TRANSFORMER, subset_size=len(calibration))
        compiled = core.compile_model(model, "CPU", {"INFERENCE_NUM_THREADS": torch.get_num_threads()})
        return self._batched(lambda inputs: compiled(inputs)[0])

    def _onnx(self):
        import onnx  # noqa: F401 (so that its absence is an ImportError, which torch would hide)

        path = self._folder / "model.onnx"
        if not path.exists():
            model = _Traceable(AutoModelForSequenceClassification.from_pretrained(self._folder)).eval()
            inputs = self._inputs([("a label", "a text"), ("a label", "a longer text")])
            example = tuple(torch.from_numpy(inputs[name]) for name in INPUTS)
            axes = {name: {0: "pairs", 1: "tokens"} for name in INPUTS}
            with warnings.catch_warnings(action="ignore"):
                torch.onnx.export(model, example, path, input_names=INPUTS, dynamic_axes=axes, dynamo=False)
        return path

    def _inputs(self, pairs):
        return dict(
            self._tokenizer(pairs, padding=True, truncation=True, max_length=self._max_tokens, return_tensors="np")
        )

    def _batched(self, run):
        def logits(pairs, batch_size):
            order = np.argsort([-len(label) - len(text) for label, text in pairs])
            batches = (order[start : start + batch_size] for start in range(0, len(pairs), batch_size))
            parts = [run(self._inputs([pairs[i] for i in batch]))[:, 0] for batch in batches]
            return np.concatenate(parts)[np.argsort(order)]

        return logits


class _Traceable(torch.nn.Module):
    """With the plain attention and additive mask that both runtimes recognise and fuse."""

    def __init__(self, model):
        super().__init__()
        model.set_attn_implementation("eager")
        self.model = model

    def forward(self, ids, mask, segments):
        additive = (1.0 - mask[:, None, None, :].float()) * -10000.0
        return self.model(input_ids=ids, attention_mask=additive, token_type_ids=segments).logits
