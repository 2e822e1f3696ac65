import Foundation

/// One run's outputs by name. Arrays are flat, row by row.
public struct Tensors: Equatable, Sendable {
  public var floats: [String: [Float]]
  public var integers: [String: [Int32]]

  public init(floats: [String: [Float]] = [:], integers: [String: [Int32]] = [:]) {
    self.floats = floats
    self.integers = integers
  }
}

extension Tensors {
  func checkFinite() throws {
    guard floats.values.joined().allSatisfy(\.isFinite) else {
      throw ModelError(
        "The model gave NaN or infinity. Use the CPU, and run the self-test on this phone.")
    }
  }
}

extension Dictionary where Key == String {
  func tensor<Number>(_ name: String, size: Int) throws -> Value where Value == [Number] {
    let values = self[name] ?? []
    guard values.count == size else {
      throw ModelError(
        "The model gave \(values.count) values of \(name), and its contract has \(size). "
          + "Take the model and this code from one bundle.")
    }
    return values
  }
}

/// The outputs of all cases. They are encoded by name, as a results file holds them.
public struct CaseOutputs: Encodable, Sendable {
  public let cases: [Tensors]

  private struct Packed: Encodable {
    let dtype: String
    let shape: [Int]
    /// Little-endian, as memory is on every Apple processor.
    var data = Data()

    init<Number>(_ dtype: String, _ rows: [[Number]]) {
      self.dtype = dtype
      shape = [rows.count, rows[0].count]
      for row in rows { row.withUnsafeBytes { data.append(contentsOf: $0) } }
    }
  }

  public func encode(to encoder: any Encoder) throws {
    var packed: [String: Packed] = [:]
    let first = cases.first ?? Tensors()
    for name in first.floats.keys {
      packed[name] = Packed("float32", cases.map { $0.floats[name] ?? [] })
    }
    for name in first.integers.keys {
      let rows = cases.map { $0.integers[name] ?? [] }
      let small = rows.joined().allSatisfy { UInt8(exactly: $0) != nil }
      packed[name] =
        small ? Packed("uint8", rows.map { $0.map { UInt8($0) } }) : Packed("int32", rows)
    }
    // Encoded as a dictionary, whose keys no strategy respells.
    var container = encoder.singleValueContainer()
    try container.encode(packed)
  }
}
