import Foundation

/// In pixels from the upright picture's top left corner; the first pixel's centre is (0.5, 0.5).
public struct Point: Equatable, Sendable {
  public let x: Double
  public let y: Double

  public init(x: Double, y: Double) {
    self.x = x
    self.y = y
  }

  var length: Double { hypot(x, y) }

  func plus(_ other: Point) -> Point { Point(x: x + other.x, y: y + other.y) }

  func minus(_ other: Point) -> Point { Point(x: x - other.x, y: y - other.y) }

  func over(_ divisor: Double) -> Point { Point(x: x / divisor, y: y / divisor) }

  /// As complex numbers, x + iy: one turns and scales the other.
  func times(_ other: Point) -> Point {
    Point(x: x * other.x - y * other.y, y: x * other.y + y * other.x)
  }
}
