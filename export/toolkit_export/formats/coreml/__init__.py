"""Core ML: converting, running and inspecting an `.mlpackage`."""
