/// What is known of the person in view. It follows the toolkit's predict/following.py.
final class Track {
  /// Of the last frame, unless that was refused.
  private var eyes: Eyes?
  /// Of this person's last frame without advice.
  private var lab: Lab?
  private var untilSearch = 0
  private var person = 0

  /// `read` judges the frame's face near given eyes, or else searches the whole frame.
  func next(read: (Eyes?) throws -> Outcome) rethrows -> Outcome {
    let last = eyes
    eyes = nil
    if last != nil, untilSearch > 0, case .success(let near) = try read(last), isSame(last, near) {
      return .success(keep(near, untilSearch: untilSearch - 1))
    }
    return try read(nil).map { seen in
      if !isSame(last, seen) { (person, lab) = (person + 1, nil) }
      return keep(seen, untilSearch: seen.facesFound == 1 ? Rules.mostFollowed : 0)
    }
  }

  private func isSame(_ last: Eyes?, _ seen: Estimate) -> Bool {
    guard let last, seen.eyes.moved(from: last) < Rules.samePlace else { return false }
    guard let lab, seen.advice.isEmpty else { return true }
    return seen.lab.minus(lab).length < Rules.sameColour
  }

  private func keep(_ seen: Estimate, untilSearch: Int) -> Estimate {
    (eyes, self.untilSearch) = (seen.eyes, untilSearch)
    if seen.advice.isEmpty { lab = seen.lab }
    var numbered = seen
    numbered.person = person
    return numbered
  }
}
