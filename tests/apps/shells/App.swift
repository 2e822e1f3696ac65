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
  return (description, liteRT("\(name).tflite"))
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
    let skinTone = try await SkinTone()
    try write(await frameAnswers(skinTone), to: "answers.txt")
    try write(bufferErrors(skinTone), to: "errors.txt")
    try await JSONEncoder().encode(doubled()).write(to: URL(fileURLWithPath: "doubled.json"))
    try await JSONEncoder().encode(differences()).write(to: URL(fileURLWithPath: "minus.json"))
    let results = try await SkinTone.selfTest(cases: URL(fileURLWithPath: "verify"))
    try results.json().write(to: URL(fileURLWithPath: "results.json"))
    let alone = try await SkinTone.selfTest(inputs: URL(fileURLWithPath: "verify/inputs.npy"))
    try alone.json().write(to: URL(fileURLWithPath: "skin-alone.json"))
  }
}
