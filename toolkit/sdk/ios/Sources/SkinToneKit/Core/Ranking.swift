import Foundation

public struct Shade: Codable, Equatable, Sendable {
  public let name: String
  public let lab: Lab
  private let others: [String: String]?  // optional, so that JSON without them still decodes

  /// The catalogue's other columns, such as `sku`, by their headings.
  public var columns: [String: String] { others ?? [:] }

  private enum CodingKeys: String, CodingKey {
    case name, lab
    case others = "columns"
  }

  public init(name: String, lab: Lab, columns: [String: String] = [:]) {
    precondition((lab.l + lab.a + lab.b).isFinite, "The shade \(name) has no colour: \(lab).")
    self.name = name
    self.lab = lab
    others = columns.isEmpty ? nil : columns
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
  /// Nearest first; ties keep the catalogue's order.
  public let matches: [Match]

  public var nothingClose: Bool { !matches.contains(where: \.close) }
  /// The nearest shade that is as deep as the best match, and yellower.
  public var warmer: Match? { neighbour(side: 1) }
  /// The same, but pinker.
  public var cooler: Match? { neighbour(side: -1) }

  private func neighbour(side: Double) -> Match? {
    func hue(_ lab: Lab) -> Double { atan2(lab.b, lab.a) * 180 / .pi }
    return matches.first { match in
      let (best, other) = (matches[0].shade.lab, match.shade.lab)
      let asDeep = abs(other.l - best.l) <= Rules.sameDepth
      return asDeep && side * (hue(other) - hue(best)) >= Rules.otherHue
    }
  }
}

extension SkinColour {
  /// Orders `shades` by their distance from the colour at `sliderPosition`, from -1 to 1.
  public func rank(_ shades: [Shade], sliderPosition: Double = 0) -> Ranking {
    let centre = lab(at: sliderPosition)
    let lower = cholesky(covariance)
    let whitening = lower.inverse
    let logPeak: Double = -log(lower.determinant) - 1.5 * log(2 * Double.pi)
    let matches = shades.enumerated().map { index, shade in
      let offset = shade.lab.minus(centre)
      let (white, deltaE) = (whitening.times(offset), offset.length)
      let squared = white.dot(white)
      let plausible = squared <= Rules.plausible && deltaE <= Rules.neverClose
      return Match(
        shade: shade, index: index, score: logPeak - squared / 2, deltaE: deltaE,
        close: plausible || deltaE <= Rules.alwaysClose)
    }
    let order = matches.sorted { ($0.deltaE, $0.index) < ($1.deltaE, $1.index) }
    return Ranking(lab: centre, matches: order)
  }
}
