// Uses SkinToneKit as an app does, in the folder that test_ios.py prepares.

@_spi(StandIn) import CoreML
@_spi(StandIn) import CryptoKit
import Foundation
import SkinToneKit

/// TFLite files stand in for the bundle's models, "Doubler" doubles an array, and "Minus" subtracts.
private func standIn(_ name: String) throws -> (MLModelDescription, MLModel.Function) {
  let description = try JSONDecoder().decode(
    MLModelDescription.self, from: contents(of: "\(name).json"))
  if name == "Doubler" { return (description, { ["twice": $0["numbers"]!.map { 2 * $0 }] }) }
  if name == "Minus" {
    return (description, { ["whole_workaround": zip($0["a"]!, $0["b_workaround"]!).map(-)] })
  }
  let engine = DesktopEngine("\(name).tflite")
  func run(_ inputs: [String: [Float]]) throws -> [String: [Float]] {
    for (input, values) in inputs { try engine.write(.features(values), to: input) }
    return engine.run().floats
  }
  return (description, run)
}

private func colours() async throws -> [Lab] {
  let numbers = try String(contentsOfFile: "photo.txt", encoding: .utf8)
    .split(separator: "\n").map { Double($0)! }
  let photo = image(rgb: try contents(of: "photo.rgb"), width: Int(numbers[0]))
  var colours: [Lab] = []
  for _ in ["compiles the model", "finds it in the caches"] {
    let result = try await SkinTone().estimate(
      image: photo, leftEye: CGPoint(x: numbers[1], y: numbers[2]),
      rightEye: CGPoint(x: numbers[3], y: numbers[4]))
    colours.append(result.lab)
  }
  return colours
}

private func refusal(_ skinTone: SkinTone, rightX: Double) async throws -> String {
  do {
    let estimate = try await skinTone.estimate(
      image: image(rgb: Data(count: 30_000), width: 100), leftEye: CGPoint(x: 3, y: 4),
      rightEye: CGPoint(x: rightX, y: 4), reference: Reference(x: 90, y: 0, width: 20, height: 20))
    return "\(estimate)"
  } catch let refusal as Refusal {
    return refusal.rawValue
  }
}

private func write(_ lines: [String], to name: String) throws {
  try Data(lines.joined(separator: "\n").utf8).write(to: URL(fileURLWithPath: name))
}

/// Two runs on one engine, read only after it is gone and the caller's inputs are overwritten.
private func doubled() async throws -> [[Float]?] {
  let compiled = try await MLModel.compileModel(at: URL(fileURLWithPath: "Doubler.mlpackage"))
  let engine = try CoreMLEngine(compiled: compiled, inputName: "numbers", computeUnits: .cpuOnly)
  return try [Float(1), 7].map { first in
    var numbers = (0..<6).map { first + Float($0) }
    try engine.write(.features(numbers), to: "numbers")
    numbers[0] = .nan
    return try engine.run().floats["twice"]
  }
}

private func differences() async throws -> [String: [Int32]] {
  let compiled = try await MLModel.compileModel(at: URL(fileURLWithPath: "Minus.mlpackage"))
  let engine = try CoreMLEngine(compiled: compiled, inputNames: ["a", "b"], computeUnits: .cpuOnly)
  try engine.write(.features([9, 1]), to: "b")
  try engine.write(.features([2, 5]), to: "a")
  return try engine.run().integers
}

@main
struct App {
  static func main() async throws {
    MLModel.standIn = standIn
    SHA256.standIn = sha256sum
    try write(await colours().map { "\($0.l) \($0.a) \($0.b)" }, to: "colours.txt")
    let skinTone = try await SkinTone()
    try write(await frameAnswers(skinTone), to: "answers.txt")
    let refusals = try await [refusal(skinTone, rightX: 6), refusal(skinTone, rightX: 60)]
    try write(refusals, to: "refusal.txt")
    try write(bufferErrors(skinTone), to: "errors.txt")
    try await JSONEncoder().encode(doubled()).write(to: URL(fileURLWithPath: "doubled.json"))
    try await JSONEncoder().encode(differences()).write(to: URL(fileURLWithPath: "minus.json"))
    let results = try await SkinTone.selfTest(cases: URL(fileURLWithPath: "verify"))
    try results.json().write(to: URL(fileURLWithPath: "results.json"))
    let alone = try await SkinTone.selfTest(inputs: URL(fileURLWithPath: "verify/inputs.npy"))
    try alone.json().write(to: URL(fileURLWithPath: "skin-alone.json"))
  }
}
