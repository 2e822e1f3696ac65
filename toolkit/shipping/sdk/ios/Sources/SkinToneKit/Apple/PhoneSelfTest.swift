import CoreGraphics
import CoreML
import Foundation

extension SkinTone {
  /// Runs `inputs`, the bundle's `verify/inputs.npy`, on each accelerator. Takes some seconds.
  public static func selfTest(inputs: URL) async throws -> Results {
    #if targetEnvironment(simulator)
      let execution = "emulated"
    #else
      let execution = "device"
    #endif
    // An ML Program is typed: no unit runs a tensor coarser than the file declares it.
    let arithmetic = Bundled.precision == "float32" ? "float32" : "float16"
    let test = SelfTest(
      lane: "ios", device: hardware(),
      runtime: "Core ML, \(ProcessInfo.processInfo.operatingSystemVersionString)",
      execution: execution, arithmetic: arithmetic, sha256: sha256, picture: { try image(rgb: $0) })
    let model = try await CompiledModel()
    return try test.run(inputs: Data(contentsOf: inputs), model: model.source) { accelerator in
      // Core ML would fall back to the CPU without a word, and the run would carry a false name.
      guard execution == "device" || accelerator == .cpu else {
        throw AcceleratorAbsent(reason: "A simulator has no such unit.")
      }
      if accelerator == .neuralEngine, lacksNeuralEngine() {
        throw AcceleratorAbsent(reason: "Core ML lists no Neural Engine on this device.")
      }
      return try model.engine(on: accelerator)
    }
  }
}

/// Before iOS 17, Core ML does not tell.
private func lacksNeuralEngine() -> Bool {
  guard #available(iOS 17, macOS 14, *) else { return false }
  for case .neuralEngine in MLModel.availableComputeDevices { return false }
  return true
}

/// The model's identifier, such as "iPhone16,1".
private func hardware() -> String {
  var system = utsname()
  uname(&system)
  return withUnsafeBytes(of: system.machine) { bytes in
    String(decoding: bytes.prefix { $0 != 0 }, as: UTF8.self)
  }
}

private func image(rgb: Data) throws -> CGImage {
  guard let provider = CGDataProvider(data: rgb as CFData),
    let srgb = CGColorSpace(name: CGColorSpace.sRGB),
    let image = CGImage(
      width: Rules.size, height: Rules.size, bitsPerComponent: 8, bitsPerPixel: 24,
      bytesPerRow: Rules.size * 3, space: srgb,
      bitmapInfo: CGBitmapInfo(rawValue: CGImageAlphaInfo.none.rawValue), provider: provider,
      decode: nil, shouldInterpolate: false, intent: .defaultIntent)
  else { throw ModelError("Core Graphics cannot hold a reference case.") }
  return image
}
