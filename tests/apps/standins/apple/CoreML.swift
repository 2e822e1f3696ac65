// Signatures: developer.apple.com/documentation/coreml.
// A test supplies the model. Array rows are padded, as on the Neural Engine. No class is `Sendable`.

@_exported @_spi(StandIn) import CoreVideo

public enum MLComputeUnits: Int, Sendable {
  case cpuOnly, cpuAndGPU, all, cpuAndNeuralEngine
}

public final class MLCPUComputeDevice: Sendable {}
public final class MLGPUComputeDevice: Sendable {}
public final class MLNeuralEngineComputeDevice: Sendable {}

public enum MLComputeDevice: Sendable {
  case cpu(MLCPUComputeDevice)
  case gpu(MLGPUComputeDevice)
  case neuralEngine(MLNeuralEngineComputeDevice)
}

public final class MLModelConfiguration {
  public var computeUnits = MLComputeUnits.all

  public init() {}
}

public final class MLPredictionOptions {
  public var outputBackings: [String: Any] = [:]

  public init() {}
}

public enum MLMultiArrayDataType: Int, Sendable {
  case float16 = 0x10010
  case float32 = 0x10020
  case int32 = 0x20020
}

public protocol MLShapedArrayScalar {}

extension Float: MLShapedArrayScalar {}

extension Int32: MLShapedArrayScalar {}

public final class MLMultiArray {
  public let shape: [NSNumber]
  public let strides: [NSNumber]
  public let dataType: MLMultiArrayDataType
  public var count: Int { offsets.count }
  private var storage: [Float]
  private let offsets: [Int]

  public init(shape: [NSNumber], dataType: MLMultiArrayDataType) throws {
    precondition(dataType != .float16)
    let sizes = shape.map(\.intValue)
    let (columns, count) = (sizes.last!, sizes.reduce(1, *))
    let padded = sizes.dropLast() + [columns + 5]
    (self.shape, self.dataType) = (shape, dataType)
    strides = padded.indices.map { NSNumber(value: padded[($0 + 1)...].reduce(1, *)) }
    storage = Array(repeating: .nan, count: padded.reduce(1, *))
    offsets = (0..<count).map { $0 + $0 / columns * 5 }
  }

  public func withUnsafeBytes<R>(_ body: (UnsafeRawBufferPointer) throws -> R) rethrows -> R {
    try storage.withUnsafeBytes(body)
  }

  public func withUnsafeMutableBufferPointer<S: MLShapedArrayScalar, R>(
    ofType type: S.Type, _ body: (UnsafeMutableBufferPointer<S>, [Int]) throws -> R
  ) rethrows -> R {
    try storage.withUnsafeMutableBytes {
      try body($0.bindMemory(to: type), strides.map(\.intValue))
    }
  }

  var values: [Float] {
    get {
      let stored = offsets.map { storage[$0] }
      return dataType == .int32 ? stored.map { Float(Int32(bitPattern: $0.bitPattern)) } : stored
    }
    set {
      precondition(newValue.count == count)
      for (offset, value) in zip(offsets, newValue) {
        storage[offset] =
          dataType == .int32 ? Float(bitPattern: UInt32(bitPattern: Int32(value))) : value
      }
    }
  }
}

public final class MLFeatureValue {
  public private(set) var multiArrayValue: MLMultiArray?
  public private(set) var imageBufferValue: CVPixelBuffer?

  public init(multiArray value: MLMultiArray) { multiArrayValue = value }

  public init(pixelBuffer value: CVPixelBuffer) { imageBufferValue = value }

  /// An array's elements, or an image's red, green and blue.
  var values: [Float] {
    guard let buffer = imageBufferValue else { return multiArrayValue!.values }
    precondition(CVPixelBufferGetPixelFormatType(buffer) == kCVPixelFormatType_32BGRA)
    precondition(buffer.locks.isEmpty, "The model was given a locked pixel buffer.")
    CVPixelBufferLockBaseAddress(buffer, .readOnly)
    defer { CVPixelBufferUnlockBaseAddress(buffer, .readOnly) }
    let base = CVPixelBufferGetBaseAddress(buffer)!.assumingMemoryBound(to: UInt8.self)
    var rgb: [Float] = []
    for row in 0..<CVPixelBufferGetHeight(buffer) {
      for column in 0..<CVPixelBufferGetWidth(buffer) {
        let pixel = base + row * CVPixelBufferGetBytesPerRow(buffer) + column * 4
        rgb += [Float(pixel[2]), Float(pixel[1]), Float(pixel[0])]
      }
    }
    return rgb
  }
}

public protocol MLFeatureProvider: AnyObject {
  var featureNames: Set<String> { get }

  func featureValue(for featureName: String) -> MLFeatureValue?
}

public final class MLDictionaryFeatureProvider: MLFeatureProvider {
  private let dictionary: [String: MLFeatureValue]
  public var featureNames: Set<String> { Set(dictionary.keys) }

  public init(dictionary: [String: Any]) throws {
    self.dictionary = dictionary.mapValues { $0 as! MLFeatureValue }
  }

  public func featureValue(for featureName: String) -> MLFeatureValue? { dictionary[featureName] }
}

public final class MLImageConstraint: Decodable {
  public let pixelsWide: Int
  public let pixelsHigh: Int
}

public final class MLMultiArrayConstraint: Decodable {
  private let sizes: [Int]
  private let code: Int
  public var dataType: MLMultiArrayDataType { MLMultiArrayDataType(rawValue: code)! }
  public var shape: [NSNumber] { sizes.map { NSNumber(value: $0) } }
}

public final class MLFeatureDescription: Decodable {
  public let imageConstraint: MLImageConstraint?
  public let multiArrayConstraint: MLMultiArrayConstraint?
}

/// Only the stand-in is `Decodable`.
public final class MLModelDescription: Decodable {
  public let inputDescriptionsByName: [String: MLFeatureDescription]
  public let outputDescriptionsByName: [String: MLFeatureDescription]
}

public final class MLModel {
  @_spi(StandIn) public typealias Function = ([String: [Float]]) throws -> [String: [Float]]
  /// Gives the model for a package's name, such as "SkinTone".
  @_spi(StandIn) nonisolated(unsafe) public static var standIn:
    ((String) throws -> (MLModelDescription, Function))!

  public static var availableComputeDevices: [MLComputeDevice] {
    [.cpu(MLCPUComputeDevice()), .gpu(MLGPUComputeDevice())]
  }

  public let modelDescription: MLModelDescription
  private let function: Function

  public static func compileModel(at modelURL: URL) async throws -> URL {
    let compiled = URL.temporaryDirectory.appendingPathComponent("\(UUID()).mlmodelc")
    try Data(modelURL.deletingPathExtension().lastPathComponent.utf8).write(to: compiled)
    return compiled
  }

  public init(contentsOf url: URL, configuration: MLModelConfiguration) throws {
    (modelDescription, function) = try Self.standIn(String(contentsOf: url, encoding: .utf8))
  }

  public func prediction(
    from input: any MLFeatureProvider, options: MLPredictionOptions
  ) throws -> any MLFeatureProvider {
    let names = modelDescription.inputDescriptionsByName.keys
    let inputs = names.map { ($0, input.featureValue(for: $0)!.values) }
    let results = try function(Dictionary(uniqueKeysWithValues: inputs))
    var outputs: [String: Any] = [:]
    for (name, description) in modelDescription.outputDescriptionsByName {
      let constraint = description.multiArrayConstraint!
      let array =
        try options.outputBackings[name].map { $0 as! MLMultiArray }
        ?? MLMultiArray(shape: constraint.shape, dataType: constraint.dataType)
      array.values = results[name]!
      outputs[name] = MLFeatureValue(multiArray: array)
    }
    return try MLDictionaryFeatureProvider(dictionary: outputs)
  }
}
