/// Core ML's memory layouts. The Neural Engine pads array rows, and Core Video pads pixel rows.
enum Layout {
  /// Where each element of an array lies in its storage, row by row.
  static func offsets(shape: [Int], strides: [Int]) -> [Int] {
    zip(shape, strides).reduce([0]) { starts, axis in
      starts.flatMap { start in (0..<axis.0).map { start + $0 * axis.1 } }
    }
  }

  static func writeBGRA(
    _ rgb: [UInt8], width: Int, bytesPerRow: Int, to bgra: UnsafeMutablePointer<UInt8>
  ) {
    for index in 0..<rgb.count / 3 {
      let (row, column) = index.quotientAndRemainder(dividingBy: width)
      let pixel = bgra + row * bytesPerRow + column * 4
      pixel[0] = rgb[index * 3 + 2]
      pixel[1] = rgb[index * 3 + 1]
      pixel[2] = rgb[index * 3]
      pixel[3] = 255
    }
  }
}
