import Foundation
import SkinToneKit

struct Eyes: Equatable {
  let left: Point
  let right: Point

  var distance: Double { hypot(right.x - left.x, right.y - left.y) }
}

/// Everything that the app can show.
enum Screen: Equatable {
  case start
  case cameraDenied
  case working
  case noFace
  case retake([Advice])
  case failed(String)
  case tested(summary: String, file: URL)
  case colour(Colour)

  struct Colour: Equatable {
    let estimate: Estimate
    let shades: [Shade]
    let severalFaces: Bool
    var sliderRequested = false
    var sliderPosition = 0.0

    var showsSlider: Bool { sliderRequested || estimate.uncertain || !estimate.advice.isEmpty }
    var ranking: Ranking { estimate.rank(shades, sliderPosition: sliderPosition) }
  }

  /// What to show for a photo in which the detector found `faces`. The largest one counts.
  static func showing(
    _ faces: [Eyes], shades: [Shade], estimate: (Eyes) async throws -> Estimate
  ) async rethrows -> Screen {
    guard let largest = faces.max(by: { $0.distance < $1.distance }) else { return .noFace }
    let result = try await estimate(largest)
    // No slider can mend these two, so they get no colour at all.
    if result.advice.contains(.noColour) || result.advice.contains(.tooSmall) {
      return .retake(result.advice)
    }
    return .colour(Colour(estimate: result, shades: shades, severalFaces: faces.count > 1))
  }
}
