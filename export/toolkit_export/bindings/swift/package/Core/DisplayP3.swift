import Foundation

/// sRGB's curve, from linear light. Both are 0-1.
func encoded(_ light: Double) -> Double {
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
