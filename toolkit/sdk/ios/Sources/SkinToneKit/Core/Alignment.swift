/// `left` is the eye on the picture's left once the face is upright.
public struct Eyes: Equatable, Sendable {
  public let left: Point
  public let right: Point

  public init(left: Point, right: Point) {
    self.left = left
    self.right = right
  }

  public var distance: Double { right.minus(left).length }

  var middle: Point { left.plus(right).over(2) }

  /// How far the eye that moved more has gone, in the earlier face's eye distances.
  func moved(from earlier: Eyes) -> Double {
    max(left.minus(earlier.left).length, right.minus(earlier.right).length) / earlier.distance
  }
}

extension View {
  /// The view in which a picture's `eyes` lie at `places`, which are level.
  init(_ eyes: Eyes, at places: Eyes, size: Int) {
    let step = eyes.right.minus(eyes.left).over(places.distance)
    self.init(origin: eyes.left.minus(step.times(places.left)), step: step, size: size)
  }
}

extension Picture {
  /// The contract's crop, as sRGB bytes, within the model's window. No graph reads the rest.
  func align(_ eyes: Eyes, most: Int = Rules.maxSamples, into rgb: inout [UInt8]) {
    let window = Part(rows: Rules.windowRows, columns: Rules.windowColumns, most: most)
    resample(View(eyes, at: Rules.cropEyes, size: Rules.size), window, into: &rgb)
    if isDisplayP3 { convertDisplayP3(&rgb) }
  }
}
