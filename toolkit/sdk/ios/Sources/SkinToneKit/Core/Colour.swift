import Foundation

/// sRGB for display, 0-1.
public struct SRGB: Equatable, Sendable {
  public let red: Double
  public let green: Double
  public let blue: Double
}

/// CIE L*a*b* under D65 with the 2° observer, or a direction in that space.
public struct Lab: Codable, Equatable, Sendable {
  public let l: Double
  public let a: Double
  public let b: Double

  public init(l: Double, a: Double, b: Double) {
    self.l = l
    self.a = a
    self.b = b
  }

  /// For a swatch. A colour outside sRGB is clipped.
  public var srgb: SRGB {
    let lightness = (l + 16) / 116
    let x = 0.95046 * expand(lightness + a / 500)
    let y = expand(lightness)
    let z = 1.08906 * expand(lightness - b / 200)
    func channel(_ ofX: Double, _ ofY: Double, _ ofZ: Double) -> Double {
      encoded(ofX * x + ofY * y + ofZ * z)
    }
    return SRGB(
      red: channel(3.2406, -1.5372, -0.4986),
      green: channel(-0.9689, 1.8758, 0.0415),
      blue: channel(0.0557, -0.2040, 1.0570))
  }
}

private func expand(_ t: Double) -> Double {
  if t > 6 / 29 { return t * t * t }
  return 108 / 841 * (t - 4 / 29)
}
