import Foundation

/// The phone has no such accelerator. Unlike a refusal, that lets the check pass.
struct AcceleratorAbsent: Error {
  let reason: String
}

/// Sends the reference cases down the path that a photo takes, so that a fault in reading pixels
/// or binding outputs shows like one in the model.
struct SelfTest {
  let lane: String
  let device: String
  let runtime: String
  /// "device", "native" or "emulated".
  let execution: String
  let arithmetic: String
  let sha256: (Data) throws -> String
  /// Wraps a case's RGB bytes.
  let picture: (Data) throws -> any Picture

  /// `model` is the file that `load` opens: the check refuses results from any other. A failure on
  /// the CPU is thrown. Any other is recorded, whether it comes while loading or while running.
  func run(inputs: Data, model: URL, load: (Accelerator) throws -> any Engine) throws -> Results {
    let cases = try ReferenceCases(npy: inputs)
    let modelSha256 = try checksum(of: model, sha256: sha256)
    var runs: [Results.Run] = []
    var notRun: [String: String] = [:]
    var absent: [String: String] = [:]
    for accelerator in Accelerator.allCases {
      do {
        let engine = try TimedEngine { try load(accelerator) }
        let outputs = try run(cases, on: engine)
        runs.append(
          Results.Run(
            lane: lane, device: device, runtime: runtime, execution: execution,
            accelerator: accelerator, arithmetic: arithmetic, modelSha256: modelSha256,
            outputs: outputs, timings: execution == "emulated" ? nil : engine.timings))
      } catch let lack as AcceleratorAbsent where accelerator != .cpu {
        absent[accelerator.rawValue] = lack.reason
      } catch  where accelerator != .cpu {
        notRun[accelerator.rawValue] = error.localizedDescription
      }
    }
    return Results(
      modelId: Bundled.modelId, inputsSha256: try sha256(inputs), runs: runs, notRun: notRun,
      absent: absent)
  }

  private func run(_ cases: ReferenceCases, on engine: any Engine) throws -> CaseOutputs {
    let estimator = Estimator(engine: engine)
    func estimate(_ index: Int) throws -> Estimate {
      try estimator.unchecked(
        picture(cases.rgb(index)), leftEye: Rules.leftEye, rightEye: Rules.rightEye)
    }
    _ = try estimate(0)  // cold, for the first inference's time
    return CaseOutputs(cases: try (0..<cases.count).map { try estimate($0).outputs.byName })
  }
}

private final class TimedEngine: Engine {
  private let engine: any Engine
  private let loadMs: Double
  private var times: [Double] = []

  var timings: Results.Timings {
    Results.Timings(loadMs: loadMs, firstMs: times[0], inferenceMs: Array(times.dropFirst()))
  }

  init(load: () throws -> any Engine) rethrows {
    let start = ContinuousClock.now
    engine = try load()
    loadMs = start.duration(to: .now) / .milliseconds(1)
  }

  func write(_ input: ModelInput, to name: String) throws {
    try engine.write(input, to: name)
  }

  func run() throws -> Tensors {
    let start = ContinuousClock.now
    defer { times.append(start.duration(to: .now) / .milliseconds(1)) }
    return try engine.run()
  }
}
