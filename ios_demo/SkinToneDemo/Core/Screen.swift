import Foundation
import SkinToneKit

/// Everything that the app can show.
enum Screen: Equatable {
  case start
  case camera(Camera)
  case cameraDenied
  case working
  case refused(Refusal)
  case failed(String)
  case tested(summary: String, file: URL)
  case colour(Colour)

  struct Camera: Equatable {
    /// For the latest frame.
    var advice: [String] = []
    var severalFaces = false
    /// The user may take it before it has settled.
    var soFar: Colour?
  }

  struct Colour: Equatable {
    let estimate: Combined
    let shades: [Shade]
    var severalFaces = false
    var sliderRequested = false
    var sliderPosition = 0.0
    var allShadesRequested = false

    var showsSlider: Bool { sliderRequested || estimate.uncertain || !estimate.advice.isEmpty }
    var ranking: Ranking { estimate.rank(shades, sliderPosition: sliderPosition) }

    /// The best five, or on request all, from light to deep.
    var listed: [Match] {
      guard allShadesRequested else { return Array(ranking.matches.prefix(5)) }
      return ranking.matches.sorted { ($1.shade.lab.l, $0.index) < ($0.shade.lab.l, $1.index) }
    }
  }

  /// What to show for a picked photo, which is a session of one frame.
  static func showing(_ photo: Outcome, shades: [Shade]) -> Screen {
    switch photo {
    case .failure(let reason):
      return .refused(reason)
    case .success(let face):
      var session = Session()
      let answer = session.add(face)
      return .colour(Colour(estimate: answer, shades: shades, severalFaces: face.facesFound > 1))
    }
  }
}
