import Foundation

/// The colour of all the frames that were used. `advice` holds what is wrong with every one.
public struct Combined: SkinColour, Equatable {
  public let lab: Lab
  let spread: Matrix
  public let advice: [Advice]
  /// How many were used.
  public let frames: Int
  /// The others, by the order in which they were added, from 0.
  public let leftOut: [Int]
  /// Whether more frames like these would move the colour by less than can be seen.
  public let settled: Bool

  public var srgb: SRGB { lab.srgb }
  public var covariance: [Double] { spread.values }
  public var axis: Lab { spread.longestAxis }
  public var logDet: Double { log(spread.determinant) }
  public var uncertain: Bool { logDet > Rules.threshold + thresholdOffset(at: lab.l) }

  public var bar: [SRGB] {
    let last = Double(Rules.barSteps - 1)
    return (0..<Rules.barSteps).map { (step: Int) in lab(at: 2 * Double(step) / last - 1).srgb }
  }
}

/// Several frames of one person, and one answer. It follows the toolkit's predict/session.py.
public struct Session: Sendable {
  private var kept: [(number: Int, frame: Estimate)] = []

  public init() {}

  /// The answer so far. Frames with advice count only while there are no others.
  @discardableResult
  public mutating func add(_ frame: Estimate) -> Combined {
    kept.append(((kept.last?.number ?? -1) + 1, frame))
    if kept.count > Rules.maxFrames { kept.removeFirst() }
    let faultless = kept.filter { $0.frame.advice.isEmpty }
    let sound = faultless.isEmpty ? kept : faultless
    let used = zip(sound, agreeing(sound.map { $0.frame.lab })).filter { $0.1 }.map { $0.0 }
    let (frames, numbers) = (used.map { $0.frame }, Set(used.map { $0.number }))
    let (lab, spread) = combine(frames)
    return Combined(
      lab: lab, spread: spread,
      advice: Advice.allCases.filter { advice in frames.allSatisfy { $0.advice.contains(advice) } },
      frames: frames.count, leftOut: kept.map { $0.number }.filter { !numbers.contains($0) },
      settled: !faultless.isEmpty && hasSettled(frames.map(\.lab), at: lab))
  }
}

private func agreeing(_ labs: [Lab]) -> [Bool] {
  let middle = Lab(l: median(labs.map(\.l)), a: median(labs.map(\.a)), b: median(labs.map(\.b)))
  let distances = labs.map { $0.minus(middle).length }
  let limit = max(Rules.strayDeltaE, Rules.strayFactor * median(distances))
  return distances.map { $0 <= limit }
}

private func median(_ values: [Double]) -> Double {
  let sorted = values.sorted()
  return (sorted[(values.count - 1) / 2] + sorted[values.count / 2]) / 2
}

/// The weighted mean and its covariance. The toolkit's domain/combining.py explains the method.
private func combine(_ frames: [Estimate]) -> (Lab, Matrix) {
  let (none, all) = (Lab(l: 0, a: 0, b: 0), Lab(l: 1, a: 1, b: 1))
  let (zero, own) = (Matrix(l: none, a: none, b: none), all.minus(Rules.sharedError))
  let (labs, lowers) = (frames.map(\.lab), frames.map { cholesky($0.covariance) })
  let weights = lowers.map { $0.spreading(own).inverse }
  let averaged = weights.reduce(zero) { $0.plus($1) }.inverse
  var (pull, common) = (none, zero)
  for (index, weight) in weights.enumerated() {
    pull = pull.plus(weight.times(labs[index]))
    common = common.plus(weight.times(lowers[index]))
  }
  let mean = averaged.times(pull)
  let offsets = labs.map { $0.minus(mean) }
  let scatter = zip(weights, offsets).map { $1.dot($0.times($1)) }.reduce(0, +)
  let independence = min(1, scatter / Double(max(3 * (frames.count - 1), 1)))
  let shared = averaged.times(common).spreading(all.minus(own.times(independence)))
  return (mean, shared.plus(averaged.times(independence)))
}

private func hasSettled(_ labs: [Lab], at mean: Lab) -> Bool {
  let scatter = labs.map { $0.minus(mean).dot($0.minus(mean)) }.reduce(0, +)
  let limit = Rules.settledDeltaE * Rules.settledDeltaE * Double(labs.count * (labs.count - 1))
  return labs.count >= Rules.settledFrames && scatter <= limit
}

/// Straight lines between the points, and level beyond the ends.
private func thresholdOffset(at lightness: Double) -> Double {
  let points = Rules.thresholdOffsets
  guard let below = points.last(where: { $0.x <= lightness }) else { return points[0].y }
  guard let above = points.first(where: { $0.x > lightness }) else { return below.y }
  return below.y + (above.y - below.y) * (lightness - below.x) / (above.x - below.x)
}
