/// What the model made of one photo.
public struct Estimate: Equatable, Sendable {
  /// Every output of the contract, the optional ones included.
  public let outputs: SkinToneOutputs
  /// Empty for a usable photo. Otherwise ask for another before trusting the colour.
  public let advice: [Advice]

  public init(outputs: SkinToneOutputs, advice: [Advice]) {
    self.outputs = outputs
    self.advice = advice
  }

  public var modelId: String { Bundled.modelId }
  public var lab: Lab { triples(outputs.lab, Lab.init(l:a:b:))[0] }
  public var srgb: SRGB { triples(outputs.srgb, SRGB.init)[0] }
  /// The likeliest direction of error, of unit length.
  public var axis: Lab { triples(outputs.axis, Lab.init(l:a:b:))[0] }
  /// The slider's track, from position -1 to 1.
  public var bar: [SRGB] { triples(outputs.barSrgb, SRGB.init) }
  /// Whether to show the slider.
  public var uncertain: Bool { outputs.uncertain > 0.5 }

  /// The colour at a position of the slider, from -1 to 1; 0 is `lab`.
  public func lab(at sliderPosition: Double) -> Lab {
    precondition(abs(sliderPosition) <= 1, "Give a slider position from -1 to 1.")
    let step = sliderPosition * Rules.barLength / 2
    return Lab(l: lab.l + step * axis.l, a: lab.a + step * axis.a, b: lab.b + step * axis.b)
  }
}

private func triples<T>(_ values: [Float], _ make: (Double, Double, Double) -> T) -> [T] {
  stride(from: 0, to: values.count, by: 3).map { (start: Int) in
    make(Double(values[start]), Double(values[start + 1]), Double(values[start + 2]))
  }
}
