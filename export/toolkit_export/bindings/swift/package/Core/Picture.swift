/// Pixels that are read where they lie.
protocol Pixels {
  /// A pixel as it is stored.
  func bits(column: Int, row: Int) -> Int32
  /// Its colour, in whole levels from 0 to 255.
  func colour(of bits: Int32) -> (red: Float, green: Float, blue: Float)
}

extension Pixels {
  /// For 0xAARRGGBB. Alpha is ignored.
  @inline(__always) func colour(of bits: Int32) -> (red: Float, green: Float, blue: Float) {
    (Float(bits &>> 16 & 0xFF), Float(bits &>> 8 & 0xFF), Float(bits & 0xFF))
  }
}

/// Rows of bytes that somebody else owns.
struct Plane {
  let start: UnsafeRawPointer
  let bytesPerRow: Int
}

struct BGRAPixels: Pixels {
  let plane: Plane

  @inline(__always) func bits(column: Int, row: Int) -> Int32 {
    let offset = row &* plane.bytesPerRow &+ column &* 4
    return (plane.start + offset).loadUnaligned(as: Int32.self).littleEndian
  }
}

/// 4:2:0 in two planes: luma, and a pair of Cb and Cr for every four pixels.
struct YCbCrPixels: Pixels {
  /// Red's and blue's share of luma.
  typealias Matrix = (red: Double, blue: Double)
  static let bt601: Matrix = (0.299, 0.114)
  static let bt709: Matrix = (0.2126, 0.0722)

  private let luma, chroma: Plane
  private let gain, black, redOfCr, greenOfCr, greenOfCb, blueOfCb: Float
  /// Not constants, for which the compiler picks slower instructions.
  private var lowest: Float = 0
  private var highest: Float = 255

  init(luma: Plane, chroma: Plane, matrix: Matrix, videoRange: Bool) {
    // With 16 binary places, as on Android.
    func factor(_ value: Double, span: Double = 224) -> Float {
      Float((value * 65536 * (videoRange ? 255 / span : 1)).rounded() / 65536)
    }
    let (red, blue) = (2 - 2 * matrix.red, 2 - 2 * matrix.blue)
    let green = 1 - matrix.red - matrix.blue
    self.luma = luma
    self.chroma = chroma
    gain = factor(1, span: 219)
    black = videoRange ? 16 : 0
    redOfCr = factor(red)
    greenOfCr = factor(red * matrix.red / green)
    greenOfCb = factor(blue * matrix.blue / green)
    blueOfCb = factor(blue)
  }

  /// Luma, Cr and Cb.
  @inline(__always) func bits(column: Int, row: Int) -> Int32 {
    let own = (luma.start + row &* luma.bytesPerRow + column).load(as: UInt8.self)
    let pair = chroma.start + (row &>> 1) &* chroma.bytesPerRow + (column & ~1)
    return Int32(own) &<< 16 | Int32(pair.loadUnaligned(as: UInt16.self).littleEndian)
  }

  @inline(__always) func colour(of bits: Int32) -> (red: Float, green: Float, blue: Float) {
    let y = (Float(bits &>> 16) - black) * gain
    let (cr, cb) = (Float(bits &>> 8 & 0xFF) - 128, Float(bits & 0xFF) - 128)
    let green = y - greenOfCb * cb - greenOfCr * cr
    return (level(y + redOfCr * cr), level(green), level(y + blueOfCb * cb))
  }

  /// A float of 2 to the 23rd has no fraction, so adding that rounds.
  @inline(__always) private func level(_ value: Float) -> Float {
    let positive = value > lowest ? value : lowest
    return (positive < highest ? positive : highest) + 0x1p23 - 0x1p23
  }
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
