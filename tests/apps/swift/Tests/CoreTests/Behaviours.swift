import XCTest

@testable import SkinToneKit

private final class FixedEngine: Engine {
  let outputs: Tensors
  var written: [String: [Float]] = [:]

  init(_ outputs: Tensors) { self.outputs = outputs }

  func write(_ input: ModelInput, to name: String) {
    switch input {
    case .image(let rgb): written[name] = rgb.map { Float($0) }
    case .features(let numbers): written[name] = numbers
    }
  }

  func run() -> Tensors { outputs }
}

final class Behaviours: XCTestCase {
  private let grey = RGBPicture(rgb: [UInt8](repeating: 100, count: 30_000), width: 100)
  private let eyes = Eyes(left: Point(x: 30, y: 40), right: Point(x: 70, y: 40))

  private func colour(uncertain: Float = 0, advice: [Advice] = []) throws -> Screen.Colour {
    let estimate = try realEstimate(advice: advice, with: ["uncertain": [uncertain]])
    return Screen.Colour(estimate: estimate, shades: [], severalFaces: false)
  }

  private func brokenEngine() throws -> FixedEngine {
    FixedEngine(try realEstimate(with: ["det": [.nan]]).outputs.byName)
  }

  func testNoFaceRunsNoModel() async throws {
    let screen = try await Screen.showing([], shades: []) { _ in throw ModelError("It ran.") }
    XCTAssertEqual(screen, .noFace)
  }

  func testTheLargestOfSeveralFacesCountsAndTheScreenSaysSo() async throws {
    let small = Eyes(left: Point(x: 1, y: 1), right: Point(x: 9, y: 1))
    let estimate = try realEstimate()
    for (faces, several) in [([small, eyes, small], true), ([eyes], false)] {
      let screen = await Screen.showing(faces, shades: []) { face in
        XCTAssertEqual(face, eyes)
        return estimate
      }
      XCTAssertEqual(screen, .colour(.init(estimate: estimate, shades: [], severalFaces: several)))
    }
  }

  func testTheSliderShowsWhenUncertainAfterAPoorPhotoAndOnRequest() throws {
    var sure = try colour()
    XCTAssertFalse(sure.showsSlider)
    sure.sliderRequested = true
    XCTAssertTrue(sure.showsSlider)
    XCTAssertTrue(try colour(uncertain: 1).showsSlider)
    XCTAssertTrue(try colour(advice: [.clipped]).showsSlider)
  }

  func testAGreyOrTinyFaceGetsNoColour() async throws {
    for advice in [Advice.noColour, .tooSmall] {
      let screen = try await Screen.showing([eyes], shades: []) { _ in
        try realEstimate(advice: [advice])
      }
      XCTAssertEqual(screen, .retake([advice]))
    }
  }

  func testTheShadesFollowTheSliderToTheEndsOfTheModelsBar() throws {
    let estimate = try realEstimate()
    let bar = estimate.outputs.barLab.map { Double($0) }
    let ends = [0, 30].map { (start: Int) in
      Shade(name: "\(start)", lab: Lab(l: bar[start], a: bar[start + 1], b: bar[start + 2]))
    }
    var screen = Screen.Colour(estimate: estimate, shades: ends, severalFaces: false)
    for (end, position) in zip(ends, [-1.0, 1.0]) {
      screen.sliderPosition = position
      XCTAssertEqual(screen.ranking.matches[0].shade, end)
      XCTAssertEqual(screen.ranking.matches[0].deltaE, 0, accuracy: 1e-3)
    }
  }

  func testEyesThatAreNormalisedOutsideOrNotNumbersAreRefused() {
    let estimator = Estimator(engine: DesktopEngine())
    for right in [Point(x: 0.7, y: 0.4), Point(x: 101, y: 40), Point(x: .nan, y: 40)] {
      XCTAssertThrowsError(
        try estimator.estimate(grey, leftEye: Point(x: 0.3, y: 0.4), rightEye: right))
    }
  }

  func testACatalogueOfWebColoursSaysSo() {
    XCTAssertTrue(Bundled.webColours)
  }

  func testNaNNeverReachesTheUser() throws {
    let estimator = Estimator(engine: try brokenEngine())
    XCTAssertThrowsError(try estimator.estimate(grey, leftEye: eyes.left, rightEye: eyes.right))
  }

  func testTheSelfTestKeepsNaNAndDoesNotTimeASimulator() throws {
    let results = try desktopSelfTest(execution: "emulated", cases: "one-case.npy").run(
      location: desktopModel
    ) { _, _ in try brokenEngine() }
    XCTAssertEqual(results.runs.count, 3)
    XCTAssertNil(results.runs[0].timings)
    let nan = #""data":"AADAfw==""#
    XCTAssertTrue(String(decoding: try results.json(), as: UTF8.self).contains(nan))
  }

  func testCutOffReferenceCasesAreRefused() throws {
    let whole = try contents(of: "inputs.npy")
    for size in [0, 50, whole.count - 1] {
      XCTAssertThrowsError(
        try ReferenceCases(npy: whole.prefix(size), of: Packaged.skinTone.inputs[0]))
    }
  }

  func testAnotherContractsOutputsAreBoundByNameAndHeldToTheirSizes() throws {
    let tensors = Tensors(floats: ["class": [7], "top_scores": [1, 2]])
    let model = ToyModel(engine: FixedEngine(tensors))
    let outputs = try model.run([0, 0, 0, 0])
    XCTAssertEqual(outputs.class_, 7)
    XCTAssertEqual(outputs.topScores, [1, 2])
    XCTAssertThrowsError(try model.run([0]))
    let lacking = FixedEngine(Tensors(floats: ["class": [7]]))
    XCTAssertThrowsError(try ToyModel(engine: lacking).run([0, 0, 0, 0]))
  }

  func testSeveralInputsAreBoundByNameAndIntegersStayExact() throws {
    let engine = FixedEngine(Tensors(integers: ["label": [16_777_217], "mask": [-1, 2]]))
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
