/// What is wrong with an aligned crop. Darkness is judged by the brightest parts of the face,
/// never by its mean, which would take dark skin for a bad photo.
func retakeAdvice(crop: [UInt8], eyeDistance: Double) -> [Advice] {
  typealias Levels = (lowest: UInt8, highest: UInt8)
  let face = Rules.faceRows.flatMap { row in
    Rules.faceColumns.map { column -> Levels in
      let start = (row * Rules.size + column) * 3
      let (red, green, blue) = (crop[start], crop[start + 1], crop[start + 2])
      return (min(red, green, blue), max(red, green, blue))
    }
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
    case .noColour: return grey && !dark && !clipped
    case .tooSmall: return eyeDistance < Rules.minEyeDistance
    }
  }
}
