import CoreML
import CoreVideo

/// Owns a Core ML model and one set of buffers. It bypasses Vision, which would crop and scale.
public final class CoreMLEngine: Engine {
  private let model: MLModel
  private let inputs: [String: MLFeatureValue]
  private let features: MLDictionaryFeatureProvider
  private let options = MLPredictionOptions()

  public convenience init(compiled: URL, inputName: String, computeUnits: MLComputeUnits) throws {
    try self.init(compiled: compiled, inputNames: [inputName], computeUnits: computeUnits)
  }

  public init(compiled url: URL, inputNames: [String], computeUnits: MLComputeUnits) throws {
    let configuration = MLModelConfiguration()
    configuration.computeUnits = computeUnits
    model = try MLModel(contentsOf: url, configuration: configuration)
    let descriptions = model.modelDescription.inputDescriptionsByName
    var byName: [String: MLFeatureValue] = [:]
    var byFeature: [String: MLFeatureValue] = [:]
    for name in inputNames {
      let feature = descriptions.keys.first { Self.contractName($0) == name } ?? name
      byName[name] = try Self.allocate(descriptions[feature])
      byFeature[feature] = byName[name]
    }
    inputs = byName
    features = try MLDictionaryFeatureProvider(dictionary: byFeature)
    for (name, description) in model.modelDescription.outputDescriptionsByName {
      options.outputBackings[name] = try Self.allocate(description).multiArrayValue
    }
  }

  public func write(_ values: ModelInput, to name: String) throws {
    switch (values, inputs[name]?.imageBufferValue, inputs[name]?.multiArrayValue) {
    case (.image(let rgb), let buffer?, _)
    where rgb.count == CVPixelBufferGetWidth(buffer) * CVPixelBufferGetHeight(buffer) * 3:
      CVPixelBufferLockBaseAddress(buffer, [])
      defer { CVPixelBufferUnlockBaseAddress(buffer, []) }
      guard let base = CVPixelBufferGetBaseAddress(buffer) else {
        throw ModelError("Core Video could not lock the model's input.")
      }
      Layout.writeBGRA(
        rgb, width: CVPixelBufferGetWidth(buffer), bytesPerRow: CVPixelBufferGetBytesPerRow(buffer),
        to: base.assumingMemoryBound(to: UInt8.self))
    case (.features(let numbers), _, let array?)
    where numbers.count == array.count && array.dataType == .float32:
      Self.write(numbers, into: array)
    case (.integers(let numbers), _, let array?)
    where numbers.count == array.count && array.dataType == .int32:
      Self.write(numbers, into: array)
    default:
      throw ModelError("The model takes another input. Take it and this code from one bundle.")
    }
  }

  public func run() throws -> Tensors {
    let prediction = try model.prediction(from: features, options: options)
    var outputs = Tensors()
    for feature in prediction.featureNames {
      let name = Self.contractName(feature)
      switch prediction.featureValue(for: feature)?.multiArrayValue {
      case let array? where array.dataType == .float32: outputs.floats[name] = Self.read(array)
      case let array? where array.dataType == .int32: outputs.integers[name] = Self.read(array)
      default: throw ModelError("The model's output \(name) is no float32 or int32 array.")
      }
    }
    return outputs
  }

  /// Core ML reserves words such as `state`, so a package spells them with this suffix.
  private static func contractName(_ feature: String) -> String {
    let suffix = "_workaround"
    return feature.hasSuffix(suffix) ? String(feature.dropLast(suffix.count)) : feature
  }

  private static func write<Number: MLShapedArrayScalar>(
    _ numbers: [Number], into array: MLMultiArray
  ) {
    let shape = array.shape.map(\.intValue)
    array.withUnsafeMutableBufferPointer(ofType: Number.self) { storage, strides in
      for (offset, number) in zip(Layout.offsets(shape: shape, strides: strides), numbers) {
        storage[offset] = number
      }
    }
  }

  private static func read<Number>(_ array: MLMultiArray) -> [Number] {
    let offsets = Layout.offsets(
      shape: array.shape.map(\.intValue), strides: array.strides.map(\.intValue))
    return array.withUnsafeBytes { storage in
      offsets.map { storage.load(fromByteOffset: $0 * MemoryLayout<Number>.size, as: Number.self) }
    }
  }

  private static func allocate(_ description: MLFeatureDescription?) throws -> MLFeatureValue {
    if let array = description?.multiArrayConstraint {
      let buffer = try MLMultiArray(shape: array.shape, dataType: array.dataType)
      return MLFeatureValue(multiArray: buffer)
    }
    guard let image = description?.imageConstraint else {
      throw ModelError("The model lacks a tensor of its contract. Take both from one bundle.")
    }
    // An IOSurface lets the GPU and the Neural Engine read the pixels without a copy.
    let attributes = [kCVPixelBufferIOSurfacePropertiesKey: [String: Any]()] as CFDictionary
    var buffer: CVPixelBuffer?
    let status = CVPixelBufferCreate(
      nil, image.pixelsWide, image.pixelsHigh, kCVPixelFormatType_32BGRA, attributes, &buffer)
    guard let buffer else { throw ModelError("Core Video gave no pixel buffer (\(status)).") }
    return MLFeatureValue(pixelBuffer: buffer)
  }
}
