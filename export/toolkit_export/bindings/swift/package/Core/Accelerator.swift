/// Where the model may run. Core ML leaves to the CPU whatever the other unit does not take.
public enum Accelerator: String, CaseIterable, Encodable, Sendable {
  case cpu
  case gpu
  case neuralEngine = "neural-engine"
}
