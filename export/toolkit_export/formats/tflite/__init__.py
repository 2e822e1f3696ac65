"""TFLite: converting, running and inspecting a `.tflite` file."""
