import Foundation
import LiteRT

@testable import SkinToneKit

/// A model file as a function, by LiteRT's C library, where a phone has Core ML.
func liteRT(_ path: String) -> ([String: [Float]]) -> [String: [Float]] {
  let session = litert_open(path)
  return { inputs in
    for (name, values) in inputs { litert_write(session, name, values, Int32(values.count)) }
    litert_run(session)
    var outputs: [String: [Float]] = [:]
    for index in 0..<litert_output_count(session) {
      var values = [Float](repeating: 0, count: Int(litert_output_size(session, index)))
      litert_read(session, index, &values)
      outputs[String(cString: litert_output_name(session, index))] = values
    }
    return outputs
  }
}

/// Gives `answer`'s outputs for the last inputs.
final class FakeEngine: Engine {
  let answer: ([String: [Float]]) throws -> Tensors
  var written: [String: [Float]] = [:]

  init(_ answer: @escaping ([String: [Float]]) throws -> Tensors) { self.answer = answer }

  func write(_ input: ModelInput, to name: String) {
    switch input {
    case .image(let rgb): written[name] = rgb.map { Float($0) }
    case .features(let numbers): written[name] = numbers
    case .integers(let numbers): written[name] = numbers.map { Float($0) }
    }
  }

  func run() throws -> Tensors { try answer(written) }
}

func desktop(_ file: PackagedFile) -> FakeEngine {
  let model = liteRT(desktopModel(file).path)
  return FakeEngine { Tensors(floats: model($0)) }
}

struct RGBPixels: Pixels {
  let rgb: [UInt8]
  let width: Int

  func bits(column: Int, row: Int) -> Int32 {
    precondition(column >= 0 && column < width)
    let start = (row * width + column) * 3
    return Int32(rgb[start]) &* 65536 &+ Int32(rgb[start + 1]) &* 256 &+ Int32(rgb[start + 2])
  }
}

func picture(_ rgb: Data, width: Int) -> Picture<RGBPixels> {
  Picture(
    pixels: RGBPixels(rgb: Array(rgb), width: width), columns: width, rows: rgb.count / 3 / width)
}

func crop(_ picture: Picture<RGBPixels>, eyes: Eyes) -> [UInt8] {
  var rgb = [UInt8](repeating: 0, count: SkinToneModel.inputSize)
  picture.align(eyes, into: &rgb)
  return rgb
}

func unwanted() throws -> any Engine {
  throw ModelError("No surface was marked, and yet its graph was loaded.")
}

let someEyes = Eyes(left: Point(x: 30, y: 40), right: Point(x: 70, y: 40))

private let greyCrop = [Float](repeating: 128, count: SkinToneModel.inputSize)
private let realOutputs = liteRT("SkinTone.tflite")(["image": greyCrop])

func realEstimate(advice: [Advice] = [], faces: Int = 1, with replaced: [String: [Float]] = [:])
  throws -> Estimate
{
  let outputs = try SkinToneOutputs(Tensors(floats: realOutputs.merging(replaced) { $1 }))
  return Estimate(outputs: outputs, advice: advice, eyes: someEyes, facesFound: faces)
}

/// With `skinCases`, the skin model runs alone on that file.
func desktopSelfTest(execution: String, skinCases: String? = nil) -> SelfTest {
  SelfTest(
    lane: "swift", device: "Linux", runtime: "LiteRT's C library", execution: execution,
    arithmetic: { _ in "float32" }, sha256: sha256sum,
    route: { crop(picture(Data($0), width: 128), eyes: Rules.cropEyes) },
    files: skinCases == nil ? Packaged.allFiles : [Packaged.skinTone],
    cases: {
      try contents(of: skinCases == nil ? "verify/\($0)" : $0 == "inputs.npy" ? skinCases! : $0)
    })
}

func desktopModel(_ file: PackagedFile) -> URL {
  URL(fileURLWithPath: file.name.replacingOccurrences(of: ".mlpackage", with: ".tflite"))
}

/// Linux has no CryptoKit.
func sha256sum(_ data: Data) throws -> String {
  let (process, input, output) = (Process(), Pipe(), Pipe())
  process.executableURL = URL(fileURLWithPath: "/usr/bin/sha256sum")
  process.standardInput = input
  process.standardOutput = output
  try process.run()
  try input.fileHandleForWriting.write(contentsOf: data)
  try input.fileHandleForWriting.close()
  return String(
    decoding: output.fileHandleForReading.readDataToEndOfFile().prefix(64), as: UTF8.self)
}

func contents(of path: String) throws -> Data {
  try Data(contentsOf: URL(fileURLWithPath: path))
}
