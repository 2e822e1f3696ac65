import CoreML
import Foundation

/// Runs `SelfTest` on this phone.
func testDevice(
  files: [PackagedFile] = Packaged.allFiles, cases: @escaping (String) throws -> Data,
  route: Route? = nil
) async throws -> Results {
  #if targetEnvironment(simulator)
    let execution = "emulated"
  #else
    let execution = "device"
  #endif
  var packages: [String: CompiledPackage] = [:]
  for file in files { packages[file.name] = try await CompiledPackage(file) }
  // An ML Program is typed: no unit runs a tensor coarser than the file declares it.
  let test = SelfTest(
    lane: "ios", device: hardware(),
    runtime: "Core ML, \(ProcessInfo.processInfo.operatingSystemVersionString)",
    execution: execution, arithmetic: { $0.precision == "float32" ? "float32" : "float16" },
    sha256: sha256, route: route, files: files, cases: cases)
  return try test.run { file in
    try file.location()
  } load: { file, accelerator in
    // Core ML would fall back to the CPU without a word, and the run would carry a false name.
    guard execution == "device" || accelerator == .cpu else {
      throw AcceleratorAbsent(reason: "A simulator has no such unit.")
    }
    if accelerator == .neuralEngine, lacksNeuralEngine() {
      throw AcceleratorAbsent(reason: "Core ML lists no Neural Engine on this device.")
    }
    return try packages[file.name]!.engine(on: accelerator)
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
