import XCTest

@testable import SkinToneKit

final class Behaviours: XCTestCase {
  private let black = picture(Data(count: 30_000), width: 100)

  private func colour(_ estimate: Estimate, shades: [Shade] = []) throws -> Screen.Colour {
    guard case .colour(let colour) = Screen.showing(.success(estimate), shades: shades) else {
      throw ModelError("The screen shows no colour.")
    }
    return colour
  }

  private func estimate(variance: Float, advice: [Advice] = []) throws -> Estimate {
    try realEstimate(
      advice: advice, with: ["covariance": [2 * variance, 0, 0, 0, variance, 0, 0, 0, variance]])
  }

  private func givingNaN(_ file: PackagedFile, for name: String) throws -> FakeEngine {
    var outputs = try desktop(file).run()
    outputs.floats[name] = [.nan]
    return FakeEngine { _ in outputs }
  }

  func testARefusedPhotoGetsItsReasonAndNoColour() {
    XCTAssertEqual(Screen.showing(.failure(.noFace), shades: []), .refused(.noFace))
  }

  func testTheScreenSaysWhenAPhotoHasSeveralFaces() throws {
    XCTAssertTrue(try colour(realEstimate(faces: 2)).severalFaces)
    XCTAssertFalse(try colour(realEstimate()).severalFaces)
  }

  func testAScanWaitsForTheExposureAndThenTakesFourFramesASecond() {
    var scan = Scan(shades: [])
    let times = stride(from: 5, through: 6.625, by: 0.125)
    let taken = times.filter { scan.next(seconds: $0, estimate: { .failure(.noFace) }) != nil }
    XCTAssertEqual(taken, [6, 6.25, 6.5])
  }

  func testAScanAdvisesWhileTheUserMovesAndEndsOnFiveGoodFrames() throws {
    let (good, dark) = (try realEstimate(), try realEstimate(advice: [.tooDark]))
    var frames: [Outcome] = [.failure(.noFace), .failure(.tooSmall)]
    frames += try [realEstimate(faces: 2), dark, good, good, good, good, good].map { .success($0) }
    var scan = Scan(shades: [])
    let screens = frames.enumerated().map { second, frame in
      scan.next(seconds: Double(second)) { frame }
    }
    XCTAssertEqual(screens[1], .camera(.init(advice: [Refusal.tooSmall.message])))
    XCTAssertEqual(screens[2], .camera(.init(severalFaces: true)))
    XCTAssertEqual(
      screens[3], .camera(.init(advice: [Advice.tooDark.message], soFar: try colour(dark))))
    guard case .camera(let last) = screens[7], case .colour(let result) = screens[8] else {
      return XCTFail("It ended too soon, or not at all.")
    }
    XCTAssertEqual(last.advice, [])
    XCTAssertEqual(result.estimate.lab.l, good.lab.l, accuracy: 1e-6)
  }

  func testAScanOfTwoPeopleSaysSoAndDoesNotEnd() throws {
    let people = try [33, 68].map { (l: Float) in try realEstimate(with: ["lab": [l, 10, 14]]) }
    var scan = Scan(shades: [])
    for second in 0..<13 {
      let screen = scan.next(seconds: Double(second)) { .success(people[second % 2]) }
      guard second > 1 else { continue }
      guard case .camera(let live) = screen, let soFar = live.soFar else { return XCTFail("Ended") }
      XCTAssertTrue(soFar.estimate.disagree && soFar.showsSlider)
    }
  }

  func testAScanNeverOffersTheColourOfAPersonWhoHasLeft() throws {
    var (first, next) = (try realEstimate(), try realEstimate(with: ["lab": [30, 10, 14]]))
    (first.person, next.person) = (1, 2)
    var frames = [Outcome](repeating: .success(first), count: 5)
    frames += try [.failure(.noFace), .success(realEstimate(faces: 2)), .success(next)]
    var scan = Scan(shades: [])
    let offered = frames.enumerated().map { second, frame -> Double? in
      let screen = scan.next(seconds: Double(second)) { frame }
      guard case .camera(let live) = screen else { return nil }
      return live.soFar?.estimate.lab.l.rounded()
    }
    XCTAssertEqual(Array(offered[4...]), [first.lab.l.rounded(), nil, nil, 30])
  }

  func testAllShadesAreListedOnRequestFromLightToDeep() throws {
    var screen = try colour(realEstimate(), shades: Bundled.shades)
    XCTAssertEqual(screen.listed, Array(screen.ranking.matches.prefix(5)))
    screen.allShadesRequested = true
    XCTAssertEqual(screen.listed.map(\.shade.lab.l), Bundled.shades.map(\.lab.l).sorted(by: >))
  }

  func testAReferenceThatIsEmptyNotANumberTooDarkOrTooVividIsAnError() throws {
    XCTAssertEqual(try Reference(x: -5, y: 0, width: 1, height: 1).lab, Lab(l: 93, a: 1, b: -4))
    XCTAssertThrowsError(try Reference(x: 0, y: 0, width: 1, height: 0))
    XCTAssertThrowsError(try Reference(x: .nan, y: 0, width: 1, height: 1))
    for (l, a): (Double, Double) in [(29, 0), (255, 0), (50, 31), (50, .nan)] {
      let lab = Lab(l: l, a: a, b: 0)
      XCTAssertThrowsError(try Reference(x: 0, y: 0, width: 1, height: 1, lab: lab))
    }
  }

  func testTheSliderShowsWhenUncertainAfterAPoorPhotoAndOnRequest() throws {
    var sure = try colour(estimate(variance: 0.1))
    XCTAssertFalse(sure.showsSlider)
    sure.sliderRequested = true
    XCTAssertTrue(sure.showsSlider)
    XCTAssertTrue(try colour(estimate(variance: 100)).showsSlider)
    XCTAssertTrue(try colour(estimate(variance: 0.1, advice: [.clipped])).showsSlider)
  }

  func testTheShadesFollowTheSliderToTheEndsOfTheModelsBar() throws {
    let estimate = try realEstimate()
    let bar = estimate.outputs.barLab.map { Double($0) }
    let ends = [0, 30].map { (start: Int) in
      Shade(name: "\(start)", lab: Lab(l: bar[start], a: bar[start + 1], b: bar[start + 2]))
    }
    var screen = try colour(estimate, shades: ends)
    for (end, position) in zip(ends, [-1.0, 1.0]) {
      screen.sliderPosition = position
      XCTAssertEqual(screen.ranking.matches[0].shade, end)
      XCTAssertEqual(screen.ranking.matches[0].deltaE, 0, accuracy: 1e-3)
    }
  }

  func testEyesThatAreNormalisedOutsideOrNotNumbersAreRefused() throws {
    let broken = try givingNaN(Packaged.skinTone, for: "det")
    let estimator = Estimator(
      skinTone: broken, faceFinder: broken, photoQuality: broken, skinReference: unwanted)
    let reasons = try [Point(x: 0.7, y: 0.4), Point(x: 101, y: 40), Point(x: .nan, y: 40)].map {
      try estimator.estimate(black, leftEye: Point(x: 0.3, y: 0.4), rightEye: $0)
    }
    XCTAssertEqual(reasons, [.failure(.tooSmall), .failure(.eyeOutside), .failure(.eyeOutside)])
  }

  func testACatalogueOfWebColoursSaysSo() {
    XCTAssertTrue(Bundled.webColours)
  }

  func testNaNNeverReachesTheUser() throws {
    let estimator = try Estimator(
      skinTone: givingNaN(Packaged.skinTone, for: "det"),
      faceFinder: givingNaN(Packaged.faceFinder, for: "face"),
      photoQuality: desktop(Packaged.photoQuality), skinReference: unwanted)
    XCTAssertThrowsError(
      try estimator.estimate(black, leftEye: someEyes.left, rightEye: someEyes.right))
    XCTAssertThrowsError(try estimator.estimate(black))
  }

  func testTheSelfTestKeepsNaNAndDoesNotTimeASimulator() throws {
    let results = try desktopSelfTest(execution: "emulated", skinCases: "one-case.npy").run(
      location: desktopModel
    ) { file, _ in try givingNaN(file, for: "det") }
    XCTAssertEqual(results.runs.count, 3)
    XCTAssertNil(results.runs[0].timings)
    let nan = #""data":"AADAfw==""#
    XCTAssertTrue(String(decoding: try results.json(), as: UTF8.self).contains(nan))
  }

  func testCutOffReferenceCasesAreRefused() throws {
    let whole = try contents(of: "verify/inputs.npy")
    for size in [0, 50, whole.count - 1] {
      XCTAssertThrowsError(
        try ReferenceCases(npy: whole.prefix(size), of: Packaged.skinTone.inputs[0]))
    }
  }

  func testAnotherContractsOutputsAreBoundByNameAndHeldToTheirSizes() throws {
    let tensors = Tensors(floats: ["class": [7], "top_scores": [1, 2]])
    let model = ToyModel(engine: FakeEngine { _ in tensors })
    let outputs = try model.run([0, 0, 0, 0])
    XCTAssertEqual(outputs.class_, 7)
    XCTAssertEqual(outputs.topScores, [1, 2])
    XCTAssertThrowsError(try model.run([0]))
    let lacking = FakeEngine { _ in Tensors(floats: ["class": [7]]) }
    XCTAssertThrowsError(try ToyModel(engine: lacking).run([0, 0, 0, 0]))
  }

  func testSeveralInputsAreBoundByNameAndIntegersStayExact() throws {
    let engine = FakeEngine { _ in Tensors(integers: ["label": [16_777_217], "mask": [-1, 2]]) }
    let outputs = try PairModel(engine: engine).run(leftView: [1, 2, 255], engine: [0.5])
    XCTAssertEqual(engine.written, ["left_view": [1, 2, 255], "engine": [0.5]])
    XCTAssertEqual(outputs.label, 16_777_217)
    XCTAssertEqual(outputs.mask, [-1, 2])
    XCTAssertThrowsError(try PairModel(engine: engine).run(leftView: [1, 2, 3], engine: [1, 2]))
  }

  func testPaddedArrayRowsAreSkipped() {
    XCTAssertEqual(Layout.offsets(shape: [1, 2, 3], strides: [32, 16, 1]), [0, 1, 2, 16, 17, 18])
  }

  func testPixelsBecomeBGRAInPaddedRows() {
    var bgra = [UInt8](repeating: 0, count: 20)
    Layout.writeBGRA(Array(1...12), width: 2, bytesPerRow: 10, to: &bgra)
    XCTAssertEqual(bgra, [3, 2, 1, 255, 6, 5, 4, 255, 0, 0, 9, 8, 7, 255, 12, 11, 10, 255, 0, 0])
  }
}
