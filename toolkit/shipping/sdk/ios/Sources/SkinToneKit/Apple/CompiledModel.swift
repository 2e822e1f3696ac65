import CoreML
import CryptoKit
import Foundation

/// The packaged model, compiled for this phone on first use and then kept in the app's caches.
struct CompiledModel {
  let source: URL
  private let compiled: URL

  init() async throws {
    guard
      let packaged = Bundle.module.url(
        forResource: Bundled.modelFile, withExtension: nil, subdirectory: "Model")
    else { throw ModelError("\(Bundled.modelFile) is missing from the app. Export it again.") }
    let name = try checksum(of: packaged, sha256: sha256)
    let cached = URL.cachesDirectory.appendingPathComponent("\(name).mlmodelc")
    let files = FileManager.default
    if !files.fileExists(atPath: cached.path) {
      let temporary = try await MLModel.compileModel(at: packaged)
      do {
        try files.moveItem(at: temporary, to: cached)
      } catch CocoaError.fileWriteFileExists {
        // Another task compiled the same model meanwhile.
      }
    }
    source = packaged
    compiled = cached
  }

  func engine(on accelerator: Accelerator) throws -> any Engine {
    let units: MLComputeUnits
    switch accelerator {
    case .cpu: units = .cpuOnly
    case .gpu: units = .cpuAndGPU
    case .neuralEngine: units = .cpuAndNeuralEngine
    }
    return try CoreMLEngine(
      compiled: compiled, inputName: SkinToneModel.inputName, computeUnits: units)
  }
}

func sha256(_ data: Data) -> String {
  SHA256.hash(data: data).map { String(format: "%02x", $0) }.joined()
}
