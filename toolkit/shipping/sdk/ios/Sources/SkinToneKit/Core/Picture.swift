/// Pixels that are read where they lie.
protocol Pixels {
  /// As 0xAARRGGBB. Alpha is ignored.
  func argb(column: Int, row: Int) -> Int
}

/// Rows of bytes that somebody else owns.
struct Plane {
  let start: UnsafeRawPointer
  let bytesPerRow: Int
}

struct BGRAPixels: Pixels {
  let plane: Plane

  @inline(__always) func argb(column: Int, row: Int) -> Int {
    let offset = row &* plane.bytesPerRow &+ column &* 4
    return Int(plane.start.loadUnaligned(fromByteOffset: offset, as: UInt32.self).littleEndian)
  }
}

/// 4:2:0 in two planes: luma, and a pair of Cb and Cr for every four pixels.
struct YCbCrPixels: Pixels {
  /// Red's and blue's share of luma.
  typealias Matrix = (red: Double, blue: Double)
  static let bt601: Matrix = (0.299, 0.114)
  static let bt709: Matrix = (0.2126, 0.0722)

  private let luma, chroma: Plane
  private let black: Int
  private let gain, redOfCr, greenOfCr, greenOfCb, blueOfCb: Int  // times 65,536

  init(luma: Plane, chroma: Plane, matrix: Matrix, videoRange: Bool) {
    func fixed(_ factor: Double, span: Double = 224) -> Int {
      Int((factor * 65536 * (videoRange ? 255 / span : 1)).rounded())
    }
    let (red, blue) = (2 - 2 * matrix.red, 2 - 2 * matrix.blue)
    let green = 1 - matrix.red - matrix.blue
    self.luma = luma
    self.chroma = chroma
    black = videoRange ? 16 : 0
    gain = fixed(1, span: 219)
    redOfCr = fixed(red)
    greenOfCr = fixed(red * matrix.red / green)
    greenOfCb = fixed(blue * matrix.blue / green)
    blueOfCb = fixed(blue)
  }

  @inline(__always) func argb(column: Int, row: Int) -> Int {
    let own = luma.start + (row &* luma.bytesPerRow &+ column)
    let pair = chroma.start + ((row &>> 1) &* chroma.bytesPerRow &+ (column & ~1))
    let y = (Int(own.load(as: UInt8.self)) &- black) &* gain &+ 32768
    let cb = Int(pair.load(as: UInt8.self)) &- 128
    let cr = Int((pair + 1).load(as: UInt8.self)) &- 128
    let red = level(y &+ redOfCr &* cr)
    let green = level(y &- greenOfCb &* cb &- greenOfCr &* cr)
    return red &<< 16 | green &<< 8 | level(y &+ blueOfCb &* cb)
  }

  @inline(__always) private func level(_ scaled: Int) -> Int { clamp(scaled &>> 16, to: 255) }
}

/// Unlike `min` and `max`, this is quick in a debug build too.
@inline(__always) func clamp(_ value: Int, to last: Int) -> Int {
  let positive = value < 0 ? 0 : value
  return positive > last ? last : positive
}

/// Stored pixels, and how to make them upright.
struct Picture<Stored: Pixels> {
  let pixels: Stored
  let columns: Int
  let rows: Int
  /// EXIF's, from 1 to 8.
  var orientation: UInt32 = 1
  /// Otherwise the pixels are sRGB.
  var isDisplayP3 = false

  var width: Int { orientation > 4 ? rows : columns }
  var height: Int { orientation > 4 ? columns : rows }

  private var flipsColumns: Bool { [2, 3, 7, 8].contains(orientation) }
  private var flipsRows: Bool { [3, 4, 6, 7].contains(orientation) }

  /// The stored column and row of the upright picture's column and row.
  func stored(_ upright: Point) -> Point {
    let corner = Point(
      x: flipsColumns ? Double(columns - 1) : 0, y: flipsRows ? Double(rows - 1) : 0)
    return corner.plus(storedStep(upright))
  }

  func storedStep(_ upright: Point) -> Point {
    let (x, y) = orientation > 4 ? (upright.y, upright.x) : (upright.x, upright.y)
    return Point(x: flipsColumns ? -x : x, y: flipsRows ? -y : y)
  }

  func holds(_ point: Point) -> Bool {
    (0...Double(width)).contains(point.x) && (0...Double(height)).contains(point.y)
  }
}
