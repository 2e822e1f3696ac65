/// A round of the search, for pictures whose longer side is above `leastSide`.
struct Stage {
  let zoom: Double
  let turn: Point
  let leastSide: Int
}

struct Face {
  let eyes: Eyes
  var covered = false
  /// The finder's, that this is an upright face.
  var belief: Float = 1
}

/// The search for faces, around the finder's graph. It follows the toolkit's photos/finding.py.
final class Finder {
  private let model: FaceFinderModel
  private var rgb = [UInt8](repeating: 0, count: FaceFinderModel.inputSize)

  init(engine: any Engine) {
    model = FaceFinderModel(engine: engine)
  }

  /// The faces of the first stage that finds any, and their company.
  func search(_ picture: Picture<some Pixels>) throws -> [Face] {
    let longest = max(picture.width, picture.height)
    for stage in Rules.stages where longest > stage.leastSide {
      let side = Double(longest) / stage.zoom
      let found = try sweep(picture, side: side, turn: stage.turn, known: [])
      if found.isEmpty { continue }
      return try found + company(picture, side: side, turn: stage.turn, of: found)
    }
    return []
  }

  /// The faces that a stage missed because its tiles, of this side, showed them too small.
  private func company(_ picture: Picture<some Pixels>, side: Double, turn: Point, of found: [Face])
    throws -> [Face]
  {
    let shortest = Double(min(picture.width, picture.height))
    let longest = Double(max(picture.width, picture.height))
    let largest = found.map(\.eyes.distance).reduce(0, max)
    var closer = max(Rules.companySide * largest, longest / Rules.mostZoom, Double(Rules.leastSide))
    if closer < shortest, shortest < Rules.oneRow * closer { closer = shortest }
    guard closer < Rules.worthASweep * side else { return [] }
    return try sweep(picture, side: closer, turn: turn, known: found)
      .filter { !$0.covered || Double($0.belief) >= Rules.minCoveredCompany }
  }

  /// The faces that tiles of this side show, apart from the known ones.
  private func sweep(_ picture: Picture<some Pixels>, side: Double, turn: Point, known: [Face])
    throws -> [Face]
  {
    let tiles = middles(picture.height, side: side).flatMap { y in
      middles(picture.width, side: side).map { x in Point(x: x, y: y) }
    }
    let step = turn.times(Point(x: side / Double(Rules.view), y: 0))
    var found = known
    var tries = 0
    func isNew(_ eyes: Eyes) -> Bool {
      !found.contains { eyes.middle.minus($0.eyes.middle).length < $0.eyes.distance }
    }
    let guesses = try proposals(picture, tiles: tiles, step: step)
    for guess in guesses where tries < Rules.mostTries && isNew(guess) {
      tries += 1
      if let face = try examine(picture, guess), isNew(face.eyes) {
        found.append(try rightWayUp(picture, face))
      }
    }
    return Array(found.dropFirst(known.count))
  }

  /// Guesses from all the tiles, the likeliest first.
  private func proposals(_ picture: Picture<some Pixels>, tiles: [Point], step: Point) throws
    -> [Eyes]
  {
    let half = Double(Rules.view) / 2
    var guesses: [(score: Float, order: Int, eyes: Eyes)] = []
    for middle in tiles {
      let origin = middle.minus(step.times(Point(x: half, y: half)))
      let view = View(origin: origin, step: step, size: Rules.view)
      let outputs = try look(picture, view)
      for (cell, score) in outputs.scores.enumerated() where Double(score) >= Rules.minScore {
        guesses.append((score, guesses.count, eyes(cell, of: outputs.proposals, in: view)))
      }
    }
    return guesses.sorted { ($1.score, $0.order) < ($0.score, $1.order) }.map(\.eyes)
  }

  /// Upside down, eyes above a bare forehead can pass for a masked face, and the reverse.
  private func rightWayUp(_ picture: Picture<some Pixels>, _ face: Face) throws -> Face {
    let swapped = Eyes(left: face.eyes.right, right: face.eyes.left)
    guard face.covered, let turned = try examine(picture, swapped) else { return face }
    return turned.belief > face.belief ? turned : face
  }

  /// Looks closely at a guess, and then at each better guess, until the eyes stay put.
  func examine(_ picture: Picture<some Pixels>, _ first: Eyes) throws -> Face? {
    var guess = first
    for earlier in 0..<Rules.mostCloseUps {
      let view = View(guess, at: Rules.viewEyes, size: Rules.view)
      let outputs = try look(picture, view)
      guard Double(outputs.face) >= Rules.minHope else { return nil }
      let next = eyes(0, of: outputs.eyes, in: view)
      if earlier > 0, next.moved(from: guess) < Rules.settled {
        guard Double(outputs.face) >= Rules.minFace else { return nil }
        let covered = Double(outputs.covered) > Rules.maxCovered
        return Face(eyes: next, covered: covered, belief: outputs.face)
      }
      guess = next
    }
    return nil
  }

  private func look(_ picture: Picture<some Pixels>, _ view: View) throws -> FaceFinderOutputs {
    picture.resample(view, most: Rules.viewSamples, into: &rgb)
    let outputs = try model.run(rgb)
    try outputs.byName.checkFinite()
    return outputs
  }
}

/// Where tiles lie along one side of the picture: evenly from end to end, or one in the middle.
private func middles(_ pixels: Int, side: Double) -> [Double] {
  let length = Double(pixels)
  let gaps = ((length - side) / (Rules.tileStride * side) - 1e-6).rounded(.up)
  guard gaps >= 1 else { return [length / 2] }
  return (0...Int(gaps)).map { (index: Int) in side / 2 + (length - side) * Double(index) / gaps }
}

/// One of a view's pairs of eyes, in the picture.
private func eyes(_ pair: Int, of values: [Float], in view: View) -> Eyes {
  func point(_ x: Int) -> Point {
    view.origin.plus(view.step.times(Point(x: Double(values[x]), y: Double(values[x + 1]))))
  }
  return Eyes(left: point(4 * pair), right: point(4 * pair + 2))
}
