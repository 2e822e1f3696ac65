import Foundation

/// A loaded model file. Not safe to share between threads.
public protocol Engine: AnyObject {
  func write(_ input: ModelInput, to name: String) throws

  /// Runs the last inputs and waits for the outputs.
  func run() throws -> Tensors
}

extension Engine {
  func write(_ input: ModelInput, to name: String, size: Int) throws {
    guard input.count == size else {
      throw ModelError("Got \(input.count) values of \(name); give \(size).")
    }
    try write(input, to: name)
  }
}

public enum ModelInput {
  /// Red, green and blue of each pixel, row by row from the top.
  case image([UInt8])
  case features([Float])
  case integers([Int32])

  var count: Int {
    switch self {
    case .image(let rgb): return rgb.count
    case .features(let numbers): return numbers.count
    case .integers(let numbers): return numbers.count
    }
  }
}

public struct ModelError: LocalizedError {
  public let errorDescription: String?

  public init(_ message: String) {
    errorDescription = message
  }
}
