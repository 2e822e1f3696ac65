import CoreML
import CoreVideo

/// Owns a Core ML model and one set of buffers. It bypasses Vision, which would crop and scale.
public final class CoreMLEngine: Engine {
  private let model: MLModel
  private let input: MLFeatureValue
  private let features: MLDictionaryFeatureProvider
  private let options = MLPredictionOptions()

  public init(compiled url: URL, inputName: String, computeUnits: MLComputeUnits) throws {
    let configuration = MLModelConfiguration()
    configuration.computeUnits = computeUnits
    model = try MLModel(contentsOf: url, configuration: configuration)
    input = try Self.allocate(model.modelDescription.inputDescriptionsByName[inputName])
    features = try MLDictionaryFeatureProvider(dictionary: [inputName: input])
    for (name, description) in model.modelDescription.outputDescriptionsByName {
      options.outputBackings[name] = try Self.allocate(description).multiArrayValue
    }
  }

  public func write(_ values: ModelInput) throws {
    switch (values, input.imageBufferValue, input.multiArrayValue) {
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
    case (.features(let numbers), _, let array?) where numbers.count == array.count:
      let shape = array.shape.map(\.intValue)
      array.withUnsafeMutableBufferPointer(ofType: Float.self) { storage, strides in
        for (offset, number) in zip(Layout.offsets(shape: shape, strides: strides), numbers) {
          storage[offset] = number
        }
      }
    default:
      throw ModelError("The model takes another input. Take it and this code from one bundle.")
    }
  }

  public func run() throws -> [String: [Float]] {
    let prediction = try model.prediction(from: features, options: options)
    var outputs: [String: [Float]] = [:]
    for name in prediction.featureNames {
      guard let array = prediction.featureValue(for: name)?.multiArrayValue,
        array.dataType == .float32
      else { throw ModelError("The model's output \(name) is not a float32 array.") }
      let offsets = Layout.offsets(
        shape: array.shape.map(\.intValue), strides: array.strides.map(\.intValue))
      outputs[name] = array.withUnsafeBytes { storage in
        offsets.map { storage.load(fromByteOffset: $0 * MemoryLayout<Float>.size, as: Float.self) }
      }
    }
    return outputs
  }

  private static func allocate(_ description: MLFeatureDescription?) throws -> MLFeatureValue {
    if let array = description?.multiArrayConstraint {
      return MLFeatureValue(multiArray: try MLMultiArray(shape: array.shape, dataType: .float32))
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
