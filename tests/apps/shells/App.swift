// Uses SkinToneKit as an app does, in the folder that test_ios.py prepares.

@_spi(StandIn) import CoreML
@_spi(StandIn) import CryptoKit
import Foundation
import SkinToneKit

/// The TFLite file stands in for the skin model, "Doubler" doubles an array, and "Minus" subtracts.
private func standIn(_ name: String) throws -> (MLModelDescription, MLModel.Function) {
  let description = try JSONDecoder().decode(
    MLModelDescription.self, from: contents(of: "\(name).json"))
  if name == "Doubler" { return (description, { ["twice": $0["numbers"]!.map { 2 * $0 }] }) }
  if name == "Minus" {
    return (description, { ["whole_workaround": zip($0["a"]!, $0["b_workaround"]!).map(-)] })
  }
  let engine = DesktopEngine()
  func run(_ inputs: [String: [Float]]) throws -> [String: [Float]] {
    try engine.write(.image(inputs["image"]!.map { UInt8($0) }), to: "image")
    return engine.run().floats
  }
  return (description, run)
}

private func colours() async throws -> [Lab] {
  let numbers = try String(contentsOfFile: "photo.txt", encoding: .utf8)
    .split(separator: "\n").map { Double($0)! }
  let (rgb, width) = (try contents(of: "photo.rgb"), Int(numbers[0]))
  let photo = CGImage(
    width: width, height: rgb.count / 3 / width, bitsPerComponent: 8, bitsPerPixel: 24,
    bytesPerRow: width * 3, space: CGColorSpace(name: CGColorSpace.sRGB)!, bitmapInfo: [],
    provider: CGDataProvider(data: rgb as CFData)!, decode: nil, shouldInterpolate: false,
    intent: .defaultIntent)!
  var colours: [Lab] = []
  for _ in ["compiles the model", "finds it in the caches"] {
    let result = try await SkinTone().estimate(
      image: photo, leftEye: CGPoint(x: numbers[1], y: numbers[2]),
      rightEye: CGPoint(x: numbers[3], y: numbers[4]))
    colours.append(result.lab)
  }
  return colours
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
    let lines = try await colours().map { "\($0.l) \($0.a) \($0.b)\n" }
    try Data(lines.joined().utf8).write(to: URL(fileURLWithPath: "colours.txt"))
    try await JSONEncoder().encode(doubled()).write(to: URL(fileURLWithPath: "doubled.json"))
    try await JSONEncoder().encode(differences()).write(to: URL(fileURLWithPath: "minus.json"))
    let results = try await SkinTone.selfTest(inputs: URL(fileURLWithPath: "inputs.npy"))
    try results.json().write(to: URL(fileURLWithPath: "results.json"))
  }
}
