/// What is wrong with an aligned crop. Darkness is judged by the brightest parts of the face,
/// never by its mean, which would take dark skin for a bad photo.
func retakeAdvice(crop: [UInt8], eyeDistance: Double) -> [Advice] {
  typealias Levels = (lowest: UInt8, highest: UInt8)
  let face = pixelsIn(Rules.faceRows, Rules.faceColumns).map { pixel -> Levels in
    let (red, green, blue) = (crop[pixel * 3], crop[pixel * 3 + 1], crop[pixel * 3 + 2])
    return (min(red, green, blue), max(red, green, blue))
  }
  func share(_ test: (Levels) -> Bool) -> Double {
    Double(face.filter(test).count) / Double(face.count)
  }
  let dark = share { $0.highest >= Rules.litLevel } < Rules.minLitShare
  let clipped = share { $0.highest >= Rules.clippedLevel } > Rules.maxClippedShare
  let grey = share { $0.highest - $0.lowest >= Rules.colouredSpread } < Rules.minColouredShare
  return Advice.allCases.filter { advice in
    switch advice {
    case .tooDark: return dark
    case .clipped: return clipped
    case .noColour: return !dark && (grey ? !clipped : isToned(crop))
    case .tooSmall: return eyeDistance < Rules.minEyeDistance
    }
  }
}

/// Whether the crop has next to no colour beyond what its brightness explains, as in sepia.
private func isToned(_ crop: [UInt8]) -> Bool {
  func level(_ pixel: Int, _ channel: Int) -> Int { Int(crop[pixel * 3 + channel]) }
  let brightness = (0..<Rules.size * Rules.size).map { pixel -> Int in
    let (red, green, blue) = (level(pixel, 0), level(pixel, 1), level(pixel, 2))
    return (299 * red + 587 * green + 114 * blue) / 1000
  }
  let tones = Dictionary(grouping: brightness.indices) { brightness[$0] }.values
  let own = [0, 2].map { channel -> [Double] in
    var tint = brightness.indices.map { Double(level($0, channel) - brightness[$0]) }
    for pixels in tones {
      let usual = mean(pixels.map { tint[$0] })
      for pixel in pixels { tint[pixel] -= usual }
    }
    return tint
  }
  let face = mean(pixelsIn(Rules.faceRows, Rules.faceColumns).map { Double(brightness[$0]) })
  let limit = min(Rules.minOwnColour, Rules.minOwnColourShare * face)
  let whole = 0..<Rules.size
  return tones.count >= Rules.minTones
    && strength(own, whole, whole, block: Rules.cropBlock) < limit
    && strength(own, Rules.faceRows, Rules.faceColumns, block: Rules.faceBlock) < Rules.minOwnColour
}

/// The root mean square of the tints in a region, once averaged over squares.
private func strength(
  _ tints: [[Double]], _ rows: Range<Int>, _ columns: Range<Int>, block: Int
) -> Double {
  var squares: [Double] = []
  for top in stride(from: rows.lowerBound, to: rows.upperBound, by: block) {
    for left in stride(from: columns.lowerBound, to: columns.upperBound, by: block) {
      let square = pixelsIn(top..<top + block, left..<left + block)
      let means = tints.map { tint in mean(square.map { tint[$0] }) }
      squares.append(means.map { $0 * $0 }.reduce(0, +))
    }
  }
  return mean(squares).squareRoot()
}

private func pixelsIn(_ rows: Range<Int>, _ columns: Range<Int>) -> [Int] {
  rows.flatMap { row in columns.map { row * Rules.size + $0 } }
}

private func mean(_ values: [Double]) -> Double { values.reduce(0, +) / Double(values.count) }
