import Foundation

/// What the model would give for this mean and covariance.
struct Gaussian: Equatable, Sendable {
  let lab: Lab
  let spread: Matrix
  let axis: Lab
  let barLab: [Lab]

  var logDet: Double { log(spread.determinant) }
  var uncertain: Bool { logDet > Rules.threshold + Rules.thresholdOffsets.y(at: lab.l) }

  init(lab: Lab, spread: Matrix) {
    (self.lab, self.spread, axis) = (lab, spread, spread.longestAxis)
    let sigma = axis.dot(spread.times(axis)).squareRoot()
    barLab = colourBar(lab, axis: axis, sigma: sigma, length: Rules.fixedBar)
  }
}

/// With a `length`, a straight bar. The toolkit's domain/bar.py explains the method.
func colourBar(_ lab: Lab, axis: Lab, sigma: Double, length: Double?) -> [Lab] {
  let shortest = (length ?? Rules.barLength) / 2
  func half(_ direction: Lab, sigmas: Double) -> Lab {
    let least = direction.times(shortest)
    guard length == nil else { return least }
    let most = direction.times(max(sigmas * sigma, shortest))
    return least.plus(withinSkin(lab.plus(most))).minus(withinSkin(lab.plus(least)))
  }
  let darker = half(axis.times(-1), sigmas: Rules.darkerSigmas.y(at: lab.l))
  let lighter = half(axis, sigmas: Rules.barSigmas)
  return (0..<Rules.barSteps).map { (step: Int) in
    let position: Double = 2 * Double(step) / Double(Rules.barSteps - 1) - 1
    return lab.plus((position < 0 ? darker : lighter).times(abs(position)))
  }
}

private func withinSkin(_ lab: Lab) -> Lab {
  Lab(
    l: lab.l.held(from: Rules.skinLeastA.first!.x, to: Rules.skinLeastA.last!.x),
    a: lab.a.held(from: Rules.skinLeastA.y(at: lab.l), to: Rules.skinMostA.y(at: lab.l)),
    b: lab.b.held(from: Rules.skinLeastB.y(at: lab.l), to: Rules.skinMostB.y(at: lab.l)))
}

extension Double {
  func held(from least: Double, to most: Double) -> Double { min(max(self, least), most) }
}

extension [Point] {
  /// Straight lines between the points, and level beyond the ends.
  fileprivate func y(at x: Double) -> Double {
    guard let below = last(where: { $0.x <= x }) else { return self[0].y }
    guard let above = first(where: { $0.x > x }) else { return below.y }
    return below.y + (above.y - below.y) * (x - below.x) / (above.x - below.x)
  }
}
