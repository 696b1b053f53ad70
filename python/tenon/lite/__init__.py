"""A drop-in for `ai_edge_litert.interpreter`, `tflite_runtime.interpreter` and `tf.lite`."""

from tenon.lite import experimental
from tenon.lite._interpreter import Interpreter, SignatureRunner
from tenon.lite.experimental import OpResolverType, load_delegate

__all__ = ["Interpreter", "OpResolverType", "SignatureRunner", "experimental", "load_delegate"]
