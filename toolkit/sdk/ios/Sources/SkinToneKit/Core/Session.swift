/// The colour of all the frames that were used. `advice` holds what is wrong with every one.
public struct Combined: SkinColour, Equatable {
  let colour: Gaussian
  public let advice: [Advice]
  /// How many were used.
  public let frames: Int
  /// The others, by the order in which they were added, from 0.
  public let leftOut: [Int]
  /// Whether more frames like these would move the colour by less than can be seen.
  public let settled: Bool
  /// Whether the frames differ more than one person's do. The answer is then `uncertain`.
  public let disagree: Bool

  public var lab: Lab { colour.lab }
  public var srgb: SRGB { lab.srgb }
  public var covariance: [Double] { colour.spread.values }
  public var axis: Lab { colour.axis }
  public var barLab: [Lab] { colour.barLab }
  public var bar: [SRGB] { barLab.map(\.srgb) }
  public var logDet: Double { colour.logDet }
  public var uncertain: Bool { colour.uncertain || disagree }
}

/// Several frames of one person, and one answer. It follows the toolkit's predict/session.py.
public struct Session: Sendable {
  private var kept: [(number: Int, frame: Estimate)] = []

  public init() {}

  /// The answer so far. Frames with advice count only while there are no others, and so do those
  /// without a known surface. A frame of another `person` starts the session again.
  @discardableResult
  public mutating func add(_ frame: Estimate) -> Combined {
    kept.append(((kept.last?.number ?? -1) + 1, frame))
    kept.removeAll { $0.frame.person != frame.person }
    if kept.count > Rules.maxFrames { kept.removeFirst() }
    let sound = kept.preferring { $0.frame.advice.isEmpty }.preferring { $0.frame.reference != nil }
    let used = zip(sound, agreeing(sound.map { $0.frame.lab })).filter { $0.1 }.map { $0.0 }
    let (frames, numbers) = (used.map { $0.frame }, Set(used.map { $0.number }))
    let (lab, narrow) = combine(frames)
    let (spread, disagree) = widen(narrow, around: lab, by: sound.map { $0.frame })
    return Combined(
      colour: Gaussian(lab: lab, spread: spread),
      advice: Advice.allCases.filter { advice in frames.allSatisfy { $0.advice.contains(advice) } },
      frames: frames.count, leftOut: kept.map { $0.number }.filter { !numbers.contains($0) },
      settled: frames[0].advice.isEmpty && !disagree && hasSettled(frames.map(\.lab), at: lab),
      disagree: disagree)
  }
}

extension Array {
  fileprivate func preferring(_ wanted: (Element) -> Bool) -> Self {
    contains(where: wanted) ? filter(wanted) : self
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
  let own = all.minus(frames[0].reference == nil ? Rules.sharedError : Rules.unmeasured)
  let (labs, lowers) = (frames.map(\.lab), frames.map { cholesky($0.covariance) })
  let weights = lowers.map { $0.spreading(own).inverse }
  let averaged = sum(weights).inverse
  let pull = zip(weights, labs).map { $0.times($1) }.reduce(none) { $0.plus($1) }
  let common = sum(zip(weights, lowers).map { $0.times($1) })
  let mean = averaged.times(pull)
  let offsets = labs.map { $0.minus(mean) }
  let scatter = zip(weights, offsets).map { $1.dot($0.times($1)) }.reduce(0, +)
  let independence = min(1, scatter / Double(max(3 * (frames.count - 1), 1)))
  let shared = averaged.times(common).spreading(all.minus(own.times(independence)))
  return (mean, shared.plus(averaged.times(independence)))
}

/// The combined `spread`, widened if the frames scatter too far; and whether they disagree.
private func widen(_ spread: Matrix, around mean: Lab, by frames: [Estimate]) -> (Matrix, Bool) {
  func average(_ each: (Estimate) -> Matrix) -> Matrix {
    sum(frames.map(each)).times(1 / Double(frames.count))
  }
  let scatter = average { frame in
    let off = frame.lab.minus(mean)
    return Matrix(l: off.times(off.l), a: off.times(off.a), b: off.times(off.b))
  }
  let single = average { Matrix($0.covariance) }
  let limit = min(Rules.scatterDeltaE, Rules.scatterFactor * single.trace.squareRoot())
  let share = scatter.trace.squareRoot() / limit
  let doubt = ((share - Rules.doubtFrom) / (1 - Rules.doubtFrom)).held(from: 0, to: 1)
  return (spread.times(1 - doubt).plus(single.plus(scatter).times(doubt)), share >= 1)
}

private func hasSettled(_ labs: [Lab], at mean: Lab) -> Bool {
  let scatter = labs.map { $0.minus(mean).dot($0.minus(mean)) }.reduce(0, +)
  let limit = Rules.settledDeltaE * Rules.settledDeltaE * Double(labs.count * (labs.count - 1))
  return labs.count >= Rules.settledFrames && scatter <= limit
}
