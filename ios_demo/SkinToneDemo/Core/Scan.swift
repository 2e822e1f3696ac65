import SkinToneKit

private let warmUp = 1.0  // seconds for the camera's exposure and white balance to settle
private let interval = 0.25  // seconds; neighbouring frames are all but the same picture

/// One visit to the camera: frames go in until their colour has settled. The colour so far is
/// offered only beside a frame that joined it, since any other may show somebody else.
struct Scan {
  private let shades: [Shade]
  private var session = Session()
  private var due: Double?

  init(shades: [Shade]) { self.shades = shades }

  /// What to show for the frame of this time, or nil if it is passed over.
  mutating func next(seconds: Double, estimate: () throws -> Outcome) rethrows -> Screen? {
    due = due ?? seconds + warmUp
    guard let earliest = due, seconds >= earliest else { return nil }
    due = seconds + interval
    switch try estimate() {
    case .failure(let refusal):
      return .camera(.init(advice: [refusal.message]))
    case .success(let frame) where frame.facesFound > 1:
      // The largest of several faces may be another person's in each frame.
      return .camera(.init(severalFaces: true))
    case .success(let frame):
      let colour = Screen.Colour(estimate: session.add(frame), shades: shades)
      if colour.estimate.settled { return .colour(colour) }
      return .camera(.init(advice: frame.advice.map(\.message), soFar: colour))
    }
  }
}
