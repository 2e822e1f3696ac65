import Foundation

/// The phone has no such accelerator. Unlike a refusal, that lets the check pass.
struct AcceleratorAbsent: Error {
  let reason: String
}

/// Sends a picture's RGB bytes down the path that a photo takes, and gives the model's input.
typealias Route = ([UInt8]) throws -> [UInt8]

/// Runs every model's reference cases on each accelerator.
struct SelfTest {
  let lane: String
  let device: String
  let runtime: String
  /// "device", "native" or "emulated".
  let execution: String
  let arithmetic: (PackagedFile) -> String
  let sha256: (Data) throws -> String
  /// The first model's pictures take it, so that a fault in reading pixels shows in its outputs.
  var route: Route?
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
        let (engine, loadMs) = try timed { try load(accelerator) }
        let answers = try run(inputs, on: engine, by: file.name == files[0].name ? route : nil)
        let outputs = CaseOutputs(cases: answers.dropFirst().map { $0.value })
        let timings = Results.Timings(
          loadMs: loadMs, firstMs: answers[0].ms, inferenceMs: answers.dropFirst().map { $0.ms })
        runs.append(
          Results.Run(
            lane: lane, device: device, runtime: runtime, execution: execution,
            accelerator: accelerator, arithmetic: arithmetic(file), modelSha256: modelSha256,
            outputs: outputs, timings: execution == "emulated" ? nil : timings))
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

  /// The first case comes twice: once cold, for the first inference's time.
  private func run(
    _ inputs: [ReferenceCases], on engine: any Engine, by route: Route?
  ) throws -> [(value: Tensors, ms: Double)] {
    let count = inputs.map(\.count).min() ?? 0
    return try ([0] + Array(0..<count)).map { (index: Int) in
      for input in inputs { try input.write(index, to: engine, by: route) }
      return try timed { try engine.run() }
    }
  }
}

private func timed<Value>(_ work: () throws -> Value) rethrows -> (value: Value, ms: Double) {
  let start = ContinuousClock.now
  let value = try work()
  return (value, start.duration(to: .now) / .milliseconds(1))
}
