import Foundation

/// One input's values, from its `.npy` file in a bundle's `verify` folder.
struct ReferenceCases {
  let npy: Data
  let count: Int
  private let input: PackagedFile.Input
  private let values: Data
  private let length: Int

  init(npy: Data, of input: PackagedFile.Input) throws {
    self.npy = npy
    self.input = input
    let line = npy.prefix { $0 != UInt8(ascii: "\n") }  // the header is one line
    values = npy.dropFirst(line.count + 1)
    length = input.shape.reduce(input.type == .image ? 1 : 4, *)
    count = values.count / length
    let header = String(decoding: line, as: UTF8.self)
    let shape = "(\(count), \(input.shape.map(String.init).joined(separator: ", ")))"
    let marks = [input.type.rawValue, "False", shape]
    guard count > 0, marks.allSatisfy({ header.contains($0) }) else {
      throw ModelError(
        "These are not whole reference cases. Use the bundle's verify/\(input.cases).")
    }
  }

  func write(_ index: Int, to engine: any Engine, by route: Route?) throws {
    switch input.type {
    case .image: try engine.write(.image(route?(numbers(index)) ?? numbers(index)), to: input.name)
    case .float32: try engine.write(.features(numbers(index)), to: input.name)
    case .int32: try engine.write(.integers(numbers(index)), to: input.name)
    }
  }

  private func numbers<Number: Numeric>(_ index: Int) -> [Number] {
    var numbers = [Number](repeating: 0, count: length / MemoryLayout<Number>.size)
    let bytes = Data(values.dropFirst(index * length).prefix(length))
    numbers.withUnsafeMutableBytes { $0.copyBytes(from: bytes) }
    return numbers
  }
}
