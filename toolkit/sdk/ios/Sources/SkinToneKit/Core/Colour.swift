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

private func encoded(_ light: Double) -> Double {
  let linear = min(max(light, 0), 1)
  return linear <= 0.0031308 ? 12.92 * linear : 1.055 * pow(linear, 1 / 2.4) - 0.055
}

private let lightOfLevel = (0...255).map { (level: Int) -> Double in
  let value = Double(level) / 255
  return value <= 0.04045 ? value / 12.92 : pow((value + 0.055) / 1.055, 2.4)
}

/// In steps of light so fine that the darkest is a fifth of a level.
private let levelOfLight = (0...0x4000).map { UInt8(255 * encoded(Double($0) / 0x4000) + 0.5) }

/// RGB bytes from Display P3, which has sRGB's curve and wider primaries, to sRGB.
func convertDisplayP3(_ rgb: inout [UInt8]) {
  func level(_ light: Double) -> UInt8 {
    levelOfLight[clamp(Int(light * 0x4000 + 0.5), to: 0x4000)]
  }
  for start in stride(from: 0, to: rgb.count, by: 3) {
    func light(_ channel: Int) -> Double { lightOfLevel[Int(rgb[start + channel])] }
    let (red, green, blue) = (light(0), light(1), light(2))
    rgb[start] = level(1.2249 * red - 0.2249 * green)
    rgb[start + 1] = level(1.0421 * green - 0.0421 * red)
    rgb[start + 2] = level(1.0983 * blue - 0.0196 * red - 0.0787 * green)
  }
}
