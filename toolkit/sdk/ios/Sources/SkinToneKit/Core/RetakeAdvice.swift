private let whole = 0..<Rules.size

/// What is wrong with an aligned crop. Darkness is judged by the brightest parts of the face,
/// never by its mean, which would take dark skin for a bad photo.
func retakeAdvice(crop: [UInt8]) -> [Advice] {
  var face = Levels()
  crop.forPixels(Rules.faceRows, Rules.faceColumns) { face.add($0, $1, $2) }
  let noColour = !face.isDark && (face.isGrey ? !face.isClipped : isToned(crop))
  let applies: [Advice: Bool] = [
    .tooDark: face.isDark, .clipped: face.isClipped, .noColour: noColour,
  ]
  return Advice.allCases.filter { applies[$0] == true }
}

func isGreyscale(crop: [UInt8]) -> Bool {
  var levels = Levels()
  let enough = Rules.minColouredShare * Double(whole.count * whole.count)
  for row in whole where Double(levels.coloured) < enough {
    crop.forPixels(row..<row + 1, whole) { levels.add($0, $1, $2) }
  }
  return levels.isGreyscale
}

extension Picture {
  var isGreyscale: Bool {
    var levels = Levels()
    for y in stride(from: 0, to: height, by: height / Rules.glance + 1) {
      for x in stride(from: 0, to: width, by: width / Rules.glance + 1) {
        let place = stored(Point(x: Double(x), y: Double(y)))
        let pixel = pixels.colour(of: pixels.bits(column: Int(place.x), row: Int(place.y)))
        levels.add(Int(pixel.red), Int(pixel.green), Int(pixel.blue))
      }
    }
    return levels.isGreyscale
  }
}

private struct Levels {
  private(set) var coloured = 0
  private var count = 0, lit = 0, clipped = 0, lowest = 255, highest = 0

  var isDark: Bool { share(lit) < Rules.minLitShare }
  var isClipped: Bool { share(clipped) > Rules.maxClippedShare }
  var isGrey: Bool { share(coloured) < Rules.minColouredShare }
  /// Grey, and not merely blank or dark.
  var isGreyscale: Bool { isGrey && highest - lowest > Rules.blank }

  @inline(__always) mutating func add(_ red: Int, _ green: Int, _ blue: Int) {
    let (low, high) = (min(red, green, blue), max(red, green, blue))
    count += 1
    lit += high >= Rules.litLevel ? 1 : 0
    clipped += high >= Rules.clippedLevel ? 1 : 0
    coloured += high - low >= Rules.colouredSpread ? 1 : 0
    (lowest, highest) = (min(lowest, low), max(highest, high))
  }

  private func share(_ part: Int) -> Double { Double(part) / Double(count) }
}

/// Whether the crop has next to no colour beyond what its brightness explains, as in sepia.
private func isToned(_ crop: [UInt8]) -> Bool {
  var tones = [(count: Int, red: Int, blue: Int)](repeating: (0, 0, 0), count: 256)
  crop.forPixels(whole, whole) { red, green, blue in
    let tone = brightness(red, green, blue)
    let sums = tones[tone]
    tones[tone] = (sums.count &+ 1, sums.red &+ red, sums.blue &+ blue)
  }

  // The root mean square of what brightness leaves unexplained, once averaged over squares.
  func ownColour(_ rows: Range<Int>, _ columns: Range<Int>, block: Int) -> Double {
    var squares = 0.0
    for top in stride(from: rows.lowerBound, to: rows.upperBound, by: block) {
      for left in stride(from: columns.lowerBound, to: columns.upperBound, by: block) {
        var (redder, bluer) = (0.0, 0.0)
        crop.forPixels(top..<top + block, left..<left + block) { red, green, blue in
          let sums = tones[brightness(red, green, blue)]
          redder += Double(red) - Double(sums.red) / Double(sums.count)
          bluer += Double(blue) - Double(sums.blue) / Double(sums.count)
        }
        squares += redder * redder + bluer * bluer
      }
    }
    return (squares / Double(rows.count * columns.count)).squareRoot() / Double(block)
  }

  let (rows, columns) = (Rules.faceRows, Rules.faceColumns)
  var total = 0
  crop.forPixels(rows, columns) { total += brightness($0, $1, $2) }
  let face = Double(total) / Double(rows.count * columns.count)
  let limit = min(Rules.minOwnColour, Rules.minOwnColourShare * face)
  return tones.filter { $0.count > 0 }.count >= Rules.minTones
    && ownColour(rows, columns, block: Rules.faceBlock) < Rules.minOwnColour
    && ownColour(whole, whole, block: Rules.cropBlock) < limit
}

private func brightness(_ red: Int, _ green: Int, _ blue: Int) -> Int {
  (299 * red + 587 * green + 114 * blue) / 1000
}

extension [UInt8] {
  @inline(__always)
  fileprivate func forPixels(
    _ rows: Range<Int>, _ columns: Range<Int>, visit: (Int, Int, Int) -> Void
  ) {
    withUnsafeBufferPointer { rgb in
      for row in rows {
        var next = rgb.baseAddress! + (row * Rules.size + columns.lowerBound) * 3
        let end = next + columns.count * 3
        while next != end {
          visit(Int(next[0]), Int(next[1]), Int(next[2]))
          next += 3
        }
      }
    }
  }
}
