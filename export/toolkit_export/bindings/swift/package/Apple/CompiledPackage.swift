import CoreML
import CryptoKit
import Foundation

extension PackagedFile {
  func location() throws -> URL {
    guard let url = Bundle.module.url(forResource: name, withExtension: nil, subdirectory: "Model")
    else { throw ModelError("\(name) is missing from the app. Export it again.") }
    return url
  }
}

/// A packaged model, compiled for this phone on first use and then kept in the app's caches.
struct CompiledPackage {
  private let file: PackagedFile
  private let compiled: URL

  init(_ file: PackagedFile) async throws {
    let packaged = try file.location()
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
    self.file = file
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
      compiled: compiled, inputNames: file.inputs.map(\.name), computeUnits: units)
  }
}

func sha256(_ data: Data) -> String {
  SHA256.hash(data: data).map { String(format: "%02x", $0) }.joined()
}
