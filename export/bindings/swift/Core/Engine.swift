import Foundation

/// A loaded model file. Not safe to share between threads.
public protocol Engine: AnyObject {
  func write(_ input: ModelInput) throws

  /// Runs the last input and waits for the outputs: by name, flat, row by row.
  func run() throws -> [String: [Float]]
}

public enum ModelInput {
  /// Red, green and blue of each pixel, row by row from the top.
  case image([UInt8])
  case features([Float])
}

public struct ModelError: LocalizedError {
  public let errorDescription: String?

  public init(_ message: String) {
    errorDescription = message
  }
}

extension Dictionary where Key == String, Value == [Float] {
  func tensor(_ name: String, size: Int) throws -> [Float] {
    let values = self[name] ?? []
    guard values.count == size else {
      throw ModelError(
        "The model gave \(values.count) values of \(name), and its contract has \(size). "
          + "Take the model and this code from one bundle.")
    }
    return values
  }
}
