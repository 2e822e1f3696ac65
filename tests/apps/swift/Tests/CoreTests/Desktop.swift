import Foundation
import LiteRT

@testable import SkinToneKit

/// LiteRT's C library, where a phone has Core ML. It keeps the last input.
final class DesktopEngine: Engine {
  private let session = litert_open("model.tflite")
  private(set) var rgb: [UInt8] = []

  deinit { litert_close(session) }

  func write(_ input: ModelInput, to name: String) throws {
    guard case .image(let rgb) = input else { throw ModelError("The model takes an image.") }
    self.rgb = rgb
    litert_write(session, rgb.map { Float($0) }, Int32(rgb.count))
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

struct RGBPicture: Picture {
  let rgb: [UInt8]
  let width: Int
  var height: Int { rgb.count / 3 / width }

  func rgbx(in region: Region) -> [UInt8] {
    precondition(region.left >= 0 && region.left + region.width <= width)
    var pixels: [UInt8] = []
    for index in 0..<region.width * region.height {
      let (row, column) = index.quotientAndRemainder(dividingBy: region.width)
      let start = ((region.top + row) * width + region.left + column) * 3
      pixels += [rgb[start], rgb[start + 1], rgb[start + 2], 0]
    }
    return pixels
  }
}

func realEstimate(advice: [Advice] = [], with replaced: [String: [Float]] = [:]) throws -> Estimate
{
  let engine = DesktopEngine()
  try engine.write(.image([UInt8](repeating: 128, count: SkinToneModel.inputSize)), to: "image")
  let tensors = Tensors(floats: engine.run().floats.merging(replaced) { $1 })
  return Estimate(outputs: try SkinToneOutputs(tensors), advice: advice)
}

func desktopSelfTest(execution: String, cases: String) -> SelfTest {
  SelfTest(
    lane: "swift", device: "Linux", runtime: "LiteRT's C library", execution: execution,
    arithmetic: { _ in "float32" }, sha256: sha256sum,
    routes: photoRoutes { RGBPicture(rgb: Array($0), width: 128) },
    cases: { try contents(of: $0 == "inputs.npy" ? cases : $0) })
}

func desktopModel(_ file: PackagedFile) -> URL { URL(fileURLWithPath: "model.tflite") }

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
