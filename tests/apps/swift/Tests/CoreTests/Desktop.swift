import Foundation
import LiteRT

@testable import SkinToneKit

/// LiteRT's C library, where a phone has Core ML.
final class DesktopEngine: Engine {
  private let session: OpaquePointer?

  init(_ file: String = "SkinTone.tflite") { session = litert_open(file) }

  deinit { litert_close(session) }

  func write(_ input: ModelInput, to name: String) throws {
    switch input {
    case .image(let rgb): litert_write(session, name, rgb.map { Float($0) }, Int32(rgb.count))
    case .features(let numbers): litert_write(session, name, numbers, Int32(numbers.count))
    case .integers: throw ModelError("No skin model takes whole numbers.")
    }
  }

  func run() -> Tensors {
    litert_run(session)
    var outputs: [String: [Float]] = [:]
    for index in 0..<litert_output_count(session) {
      var values = [Float](repeating: 0, count: Int(litert_output_size(session, index)))
      litert_read(session, index, &values)
      outputs[String(cString: litert_output_name(session, index))] = values
    }
    return Tensors(floats: outputs)
  }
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

func unwanted() throws -> any Engine {
  throw ModelError("No surface was marked, and yet its graph was loaded.")
}

let someEyes = Eyes(left: Point(x: 30, y: 40), right: Point(x: 70, y: 40))

private let realOutputs = {
  let engine = DesktopEngine()
  try? engine.write(.image([UInt8](repeating: 128, count: SkinToneModel.inputSize)), to: "image")
  return engine.run().floats
}()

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
    routes: photoRoutes { picture($0, width: 128).align(Rules.cropEyes, into: &$1) },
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
