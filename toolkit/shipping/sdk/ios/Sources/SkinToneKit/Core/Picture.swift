/// In pixels from the picture's top left corner; the first pixel's centre is (0.5, 0.5).
public struct Point: Equatable, Sendable {
  public let x: Double
  public let y: Double

  public init(x: Double, y: Double) {
    self.x = x
    self.y = y
  }
}

struct Region {
  let left: Int
  let top: Int
  let width: Int
  let height: Int
}

/// An upright photo. Only the region around the face is read, however large the rest.
protocol Picture {
  var width: Int { get }
  var height: Int { get }

  /// sRGB pixels as red, green, blue and one unused byte, row by row from the top.
  func rgbx(in region: Region) throws -> [UInt8]
}
