"""ONNX: converting, running and inspecting an `.onnx` file."""
