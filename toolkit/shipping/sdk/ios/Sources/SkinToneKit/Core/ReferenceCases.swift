import Foundation

/// The pictures of a bundle's `verify/inputs.npy`.
struct ReferenceCases {
  let count: Int
  private let pixels: Data

  init(npy: Data) throws {
    let line = npy.prefix { $0 != UInt8(ascii: "\n") }  // the header is one line
    pixels = npy.dropFirst(line.count + 1)
    count = pixels.count / SkinToneModel.inputSize
    let header = String(decoding: line, as: UTF8.self)
    let shape = "(\(count), \(Rules.size), \(Rules.size), 3)"
    guard count > 0, ["'|u1'", "False", shape].allSatisfy({ header.contains($0) }) else {
      throw ModelError("These are not whole reference cases. Use the bundle's verify/inputs.npy.")
    }
  }

  func rgb(_ index: Int) -> Data {
    Data(pixels.dropFirst(index * SkinToneModel.inputSize).prefix(SkinToneModel.inputSize))
  }
}
