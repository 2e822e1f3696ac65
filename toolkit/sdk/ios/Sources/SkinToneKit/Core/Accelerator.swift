/// Where the model may run. Core ML leaves to the CPU whatever the other unit does not take.
public enum Accelerator: String, CaseIterable, Encodable, Sendable {
  case cpu
  case gpu
  case neuralEngine = "neural-engine"

  /// The CPU and the GPU honour the file's own types; the Neural Engine has only half precision.
  var arithmetic: String { self == .neuralEngine ? "float16" : "float32" }
}
