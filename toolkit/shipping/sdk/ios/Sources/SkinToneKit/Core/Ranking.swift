import Foundation

public struct Shade: Codable, Equatable, Sendable {
  public let name: String
  public let lab: Lab

  public init(name: String, lab: Lab) {
    precondition((lab.l + lab.a + lab.b).isFinite, "The shade \(name) has no colour: \(lab).")
    self.name = name
    self.lab = lab
  }
}

public struct Match: Equatable, Sendable {
  public let shade: Shade
  /// In the catalogue.
  public let index: Int
  /// Log density around the slider's colour.
  public let score: Double
  /// To the slider's colour.
  public let deltaE: Double
  public let close: Bool
}

public struct Ranking: Equatable, Sendable {
  /// The slider's colour.
  public let lab: Lab
  /// Likeliest first; ties keep the catalogue's order.
  public let matches: [Match]

  public var nothingClose: Bool { !matches.contains(where: \.close) }
}

extension Estimate {
  /// Orders `shades` by likelihood around the colour at `sliderPosition`, from -1 to 1.
  public func rank(_ shades: [Shade], sliderPosition: Double = 0) -> Ranking {
    let centre = lab(at: sliderPosition)
    let gaussian = Gaussian(covariance: outputs.covariance.map(Double.init))
    let matches = shades.enumerated().map { index, shade in
      let (l, a, b) = (shade.lab.l - centre.l, shade.lab.a - centre.a, shade.lab.b - centre.b)
      let squared = gaussian.squaredDistance(l: l, a: a, b: b)
      let deltaE = hypot(l, hypot(a, b))
      let plausible = squared <= Rules.plausible && deltaE <= Rules.neverClose
      return Match(
        shade: shade, index: index, score: gaussian.logPeak - squared / 2, deltaE: deltaE,
        close: plausible || deltaE <= Rules.alwaysClose)
    }
    let order = matches.sorted { ($1.score, $0.index) < ($0.score, $1.index) }
    return Ranking(lab: centre, matches: order)
  }
}

/// A covariance as its lower Cholesky factor.
private struct Gaussian {
  private let ll, al, aa, bl, ba, bb: Double
  var logPeak: Double { -log(ll * aa * bb) - 1.5 * log(2 * Double.pi) }

  init(covariance: [Double]) {
    // Only a long, thin covariance that was rounded to half precision meets the floor.
    func pivot(_ variance: Double) -> Double {
      max(variance, Rules.sigmaFloor * Rules.sigmaFloor).squareRoot()
    }
    ll = pivot(covariance[0])
    al = covariance[3] / ll
    aa = pivot(covariance[4] - al * al)
    bl = covariance[6] / ll
    ba = (covariance[7] - bl * al) / aa
    bb = pivot(covariance[8] - bl * bl - ba * ba)
  }

  func squaredDistance(l: Double, a: Double, b: Double) -> Double {
    let x = l / ll
    let y = (a - al * x) / aa
    let z = (b - bl * x - ba * y) / bb
    return x * x + y * y + z * z
  }
}
