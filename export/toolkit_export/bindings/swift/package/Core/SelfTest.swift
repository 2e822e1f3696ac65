import Foundation

/// The phone has no such accelerator. Unlike a refusal, that lets the check pass.
struct AcceleratorAbsent: Error {
  let reason: String
}

/// Gives, for an engine, the function that runs one picture's RGB bytes as the app would.
typealias Route = (any Engine) -> (Data) throws -> Tensors

/// Runs every model's reference cases on each accelerator.
struct SelfTest {
  let lane: String
  let device: String
  let runtime: String
  /// "device", "native" or "emulated".
  let execution: String
  let arithmetic: (PackagedFile) -> String
  let sha256: (Data) throws -> String
  /// A file named here gets its cases that way, so that a fault in reading pixels shows like one
  /// in the model.
  var routes: [String: Route] = [:]
  var files = Packaged.allFiles
  /// Reads a path below the bundle's `verify` folder.
  let cases: (String) throws -> Data

  /// `location` gives the file that `load` opens: the check refuses results from any other. A
  /// failure on the CPU is thrown. Any other is recorded, whether in loading or in running.
  func run(
    location: (PackagedFile) throws -> URL, load: (PackagedFile, Accelerator) throws -> any Engine
  ) throws -> Results {
    let all = try files.map { file in try test(file, at: location(file)) { try load(file, $0) } }
    var results = all[0]
    results.otherModels = Array(all.dropFirst())
    return results
  }

  private func test(
    _ file: PackagedFile, at location: URL, load: (Accelerator) throws -> any Engine
  ) throws -> Results {
    let inputs = try file.inputs.map { try ReferenceCases(npy: cases($0.cases), of: $0) }
    let modelSha256 = try checksum(of: location, sha256: sha256)
    var runs: [Results.Run] = []
    var notRun: [String: String] = [:]
    var absent: [String: String] = [:]
    for accelerator in Accelerator.allCases {
      do {
        let engine = try TimedEngine { try load(accelerator) }
        let outputs = try run(inputs, on: engine, by: routes[file.name]?(engine))
        runs.append(
          Results.Run(
            lane: lane, device: device, runtime: runtime, execution: execution,
            accelerator: accelerator, arithmetic: arithmetic(file), modelSha256: modelSha256,
            outputs: outputs, timings: execution == "emulated" ? nil : engine.timings))
      } catch let lack as AcceleratorAbsent where accelerator != .cpu {
        absent[accelerator.rawValue] = lack.reason
      } catch  where accelerator != .cpu {
        notRun[accelerator.rawValue] = error.localizedDescription
      }
    }
    let inputsSha256 = try inputs.map { try sha256($0.npy) }.joined(separator: ",")
    return Results(
      modelId: file.modelId, inputsSha256: inputsSha256, runs: runs, notRun: notRun, absent: absent)
  }

  private func run(
    _ inputs: [ReferenceCases], on engine: any Engine, by route: ((Data) throws -> Tensors)?
  ) throws -> CaseOutputs {
    func answer(_ index: Int) throws -> Tensors {
      if let route { return try route(inputs[0].bytes(index)) }
      for input in inputs { try input.write(index, to: engine) }
      return try engine.run()
    }
    _ = try answer(0)  // cold, for the first inference's time
    return CaseOutputs(cases: try (0..<(inputs.map(\.count).min() ?? 0)).map(answer))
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
