import Foundation

/// The self-test's outcome. `toolkit check --results` judges the bytes of `json()`.
public struct Results: Encodable, Sendable {
  public struct Run: Encodable, Sendable {
    public let lane: String
    public let device: String
    public let runtime: String
    public let execution: String
    public let accelerator: Accelerator
    public let arithmetic: String
    public let modelSha256: String
    public let outputs: CaseOutputs
    /// Nil in a simulator, whose speed says nothing about a phone's.
    public let timings: Timings?
  }

  public struct Timings: Encodable, Sendable {
    public let loadMs: Double
    public let firstMs: Double
    public let inferenceMs: [Double]
  }

  let format = 2
  public let modelId: String
  public let inputsSha256: String
  public let runs: [Run]
  /// The accelerators that refused the model or stopped while running it, and why.
  public let notRun: [String: String]
  /// The accelerators that this phone lacks, and how that is known.
  public let absent: [String: String]
  /// Those of the bundle's other models.
  public internal(set) var otherModels: [Results] = []

  /// One line for each accelerator. It gives no verdict: only the check has the answers.
  public var summary: String {
    let ran = runs.map { run in
      let times = run.timings?.inferenceMs.sorted()
      let speed = times.map { String(format: "median %.2f ms", $0[$0.count / 2]) } ?? "not timed"
      return "\(run.accelerator.rawValue): \(run.outputs.cases.count) cases, \(speed)"
    }
    let refused = notRun.map { "\($0): not run (\($1))" }.sorted()
    let lacking = absent.map { "\($0): absent (\($1))" }.sorted()
    let others = otherModels.map { "Model \($0.modelId):\n\($0.summary)" }
    return (ran + refused + lacking + others).joined(separator: "\n")
  }

  public func json() throws -> Data {
    let encoder = JSONEncoder()
    encoder.keyEncodingStrategy = .convertToSnakeCase
    encoder.outputFormatting = .withoutEscapingSlashes
    return try encoder.encode(self)
  }
}
