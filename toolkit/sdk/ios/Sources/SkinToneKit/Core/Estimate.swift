/// A photo gives a colour, or the reason why it gets none.
public typealias Outcome = Result<Estimate, Refusal>

/// A skin colour and how sure it is, from one photo or from several.
public protocol SkinColour: Sendable {
  var lab: Lab { get }
  var srgb: SRGB { get }
  /// Of `lab`: nine numbers, row by row.
  var covariance: [Double] { get }
  /// The likeliest direction of error, of unit length.
  var axis: Lab { get }
  /// The slider's track, from position -1 to 1.
  var barLab: [Lab] { get }
  /// The same for display.
  var bar: [SRGB] { get }
  /// Whether to show the slider.
  var uncertain: Bool { get }
  /// Empty for a usable photo. Otherwise ask for another before trusting the colour.
  var advice: [Advice] { get }
}

extension SkinColour {
  /// Store it with the colour: colours are comparable only where it is the same.
  public var colourId: String { Bundled.colourId }
  public var modelId: String { Bundled.modelId }

  /// The colour at a position of the slider, from -1 to 1; 0 is `lab`.
  public func lab(at sliderPosition: Double) -> Lab {
    precondition(abs(sliderPosition) <= 1, "Give a slider position from -1 to 1.")
    let track = barLab
    let place = (sliderPosition + 1) / 2 * Double(track.count - 1)
    let step = min(Int(place), track.count - 2)
    return track[step].plus(track[step + 1].minus(track[step]).times(place - Double(step)))
  }
}

/// What the model made of the largest face in one photo.
public struct Estimate: SkinColour, Equatable {
  /// Every output of the contract, the optional ones included. No `reference` corrects them.
  public let outputs: SkinToneOutputs
  public let advice: [Advice]
  public let eyes: Eyes
  public let facesFound: Int
  /// `follow` counts up from 1, whenever the face may be somebody else's. `estimate` gives 0.
  public internal(set) var person = 0
  /// The known surface by which the colour was corrected.
  public private(set) var reference: Reference?
  private var correction: Gaussian?

  public init(outputs: SkinToneOutputs, advice: [Advice], eyes: Eyes, facesFound: Int) {
    self.outputs = outputs
    self.advice = advice
    self.eyes = eyes
    self.facesFound = facesFound
  }

  public var lab: Lab { correction?.lab ?? triples(outputs.lab, Lab.init(l:a:b:))[0] }
  public var srgb: SRGB { correction?.lab.srgb ?? triples(outputs.srgb, SRGB.init)[0] }
  public var axis: Lab { correction?.axis ?? triples(outputs.axis, Lab.init(l:a:b:))[0] }
  public var barLab: [Lab] { correction?.barLab ?? triples(outputs.barLab, Lab.init(l:a:b:)) }
  public var bar: [SRGB] { correction?.barLab.map(\.srgb) ?? triples(outputs.barSrgb, SRGB.init) }
  public var uncertain: Bool { correction?.uncertain ?? (outputs.uncertain > 0.5) }
  public var covariance: [Double] {
    correction?.spread.values ?? outputs.covariance.map(Double.init)
  }

  func corrected(by reference: Reference, lab: [Float], covariance: [Float]) -> Estimate {
    var copy = self
    copy.reference = reference
    copy.correction = Gaussian(
      lab: triples(lab, Lab.init(l:a:b:))[0], spread: Matrix(covariance.map(Double.init)))
    return copy
  }
}

private func triples<T>(_ values: [Float], _ make: (Double, Double, Double) -> T) -> [T] {
  stride(from: 0, to: values.count, by: 3).map { (start: Int) in
    make(Double(values[start]), Double(values[start + 1]), Double(values[start + 2]))
  }
}
