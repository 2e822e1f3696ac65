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
  var bar: [SRGB] { get }
  /// Whether to show the slider.
  var uncertain: Bool { get }
  /// Empty for a usable photo. Otherwise ask for another before trusting the colour.
  var advice: [Advice] { get }
}

extension SkinColour {
  public var modelId: String { Bundled.modelId }

  /// The colour at a position of the slider, from -1 to 1; 0 is `lab`.
  public func lab(at sliderPosition: Double) -> Lab {
    precondition(abs(sliderPosition) <= 1, "Give a slider position from -1 to 1.")
    return lab.plus(axis.times(sliderPosition * Rules.barLength / 2))
  }
}

/// What the model made of the largest face in one photo.
public struct Estimate: SkinColour, Equatable {
  /// Every output of the contract, the optional ones included.
  public let outputs: SkinToneOutputs
  public let advice: [Advice]
  public let eyes: Eyes
  public let facesFound: Int

  public init(outputs: SkinToneOutputs, advice: [Advice], eyes: Eyes, facesFound: Int) {
    self.outputs = outputs
    self.advice = advice
    self.eyes = eyes
    self.facesFound = facesFound
  }

  public var lab: Lab { triples(outputs.lab, Lab.init(l:a:b:))[0] }
  public var srgb: SRGB { triples(outputs.srgb, SRGB.init)[0] }
  public var covariance: [Double] { outputs.covariance.map(Double.init) }
  public var axis: Lab { triples(outputs.axis, Lab.init(l:a:b:))[0] }
  public var bar: [SRGB] { triples(outputs.barSrgb, SRGB.init) }
  public var uncertain: Bool { outputs.uncertain > 0.5 }
}

private func triples<T>(_ values: [Float], _ make: (Double, Double, Double) -> T) -> [T] {
  stride(from: 0, to: values.count, by: 3).map { (start: Int) in
    make(Double(values[start]), Double(values[start + 1]), Double(values[start + 2]))
  }
}
