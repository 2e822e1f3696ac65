import XCTest

@testable import SkinToneKit

private func lab(_ numbers: [Double], from first: Int) -> Lab {
  Lab(l: numbers[first], a: numbers[first + 1], b: numbers[first + 2])
}

private func flat(_ labs: [Lab]) -> [Double] { labs.flatMap { [$0.l, $0.a, $0.b] } }

/// Answers the questions that test_cores.py leaves in the working folder, for it to judge.
final class Answers: XCTestCase {
  func testSelfTest() throws {
    let results = try desktopSelfTest(execution: "native").run(
      location: desktopModel
    ) { file, accelerator in
      guard accelerator == .cpu else { throw AcceleratorAbsent(reason: "No GPU here.") }
      return desktop(file)
    }
    XCTAssertEqual(results.runs.map(\.accelerator), [.cpu])
    try results.json().write(to: URL(fileURLWithPath: "answers/results.json"))
  }

  func testRefusals() throws {
    let results = try desktopSelfTest(execution: "native").run(
      location: desktopModel
    ) { file, accelerator in
      if accelerator == .neuralEngine { throw ModelError("Unknown operation.") }
      let engine = desktop(file)
      var runs = 0
      return FakeEngine { inputs in
        runs += 1
        guard accelerator == .cpu || runs <= 3 else { throw ModelError("The driver hung up.") }
        return try engine.answer(inputs)
      }
    }
    try results.json().write(to: URL(fileURLWithPath: "answers/refused.json"))
  }

  /// Two models in one file. The second's outputs are made from its two inputs.
  func testTwoModels() throws {
    let inputs = [
      PackagedFile.Input(name: "level", shape: [1], type: .float32, cases: "level.npy"),
      PackagedFile.Input(name: "pixel", shape: [1, 1, 3], type: .image, cases: "pixel.npy"),
    ]
    var test = desktopSelfTest(execution: "emulated", skinCases: "one-case.npy")
    test.files = [
      Packaged.skinTone,
      PackagedFile(name: "second", modelId: "second", precision: "float32", inputs: inputs),
    ]
    let echo = FakeEngine { inputs in
      let (level, blue) = (inputs["level"]![0], Int32(inputs["pixel"]![2]))
      return Tensors(
        floats: ["x": [level, -.infinity]], integers: ["topClass": [blue, 1], "wide": [blue - 1]])
    }
    let results = try test.run { _ in
      desktopModel(Packaged.skinTone)
    } load: { file, _ -> any Engine in
      file.name == "second" ? echo : desktop(file)
    }
    try results.json().write(to: URL(fileURLWithPath: "answers/two-models.json"))
  }

  /// The photos with a known surface come last.
  func testPhotos() throws {
    var loads = 0
    let estimator = Estimator(
      skinTone: desktop(Packaged.skinTone), faceFinder: desktop(Packaged.faceFinder),
      photoQuality: desktop(Packaged.photoQuality)
    ) {
      loads += 1
      return desktop(Packaged.skinReference)
    }
    for (index, numbers) in try questions("photos").enumerated() {
      let photo = picture(try contents(of: "photo-\(index).rgb"), width: Int(numbers[0]))
      let (one, other) = (Point(x: numbers[1], y: numbers[2]), Point(x: numbers[3], y: numbers[4]))
      let known = try numbers.dropFirst(5).first.map { x in
        try Reference(
          x: x, y: numbers[6], width: numbers[7], height: numbers[8], lab: lab(numbers, from: 9))
      }
      let lines: [[Any]]
      switch try estimator.estimate(photo, leftEye: one, rightEye: other, reference: known) {
      case .failure(let refusal): lines = [[refusal.rawValue], [], []]
      case .success(let result):
        var colour: [Double] = flat([result.lab]) + result.covariance + flat(result.barLab)
        colour.append(result.uncertain ? 1 : 0)
        lines = [[result.colourId], result.advice.map(\.rawValue), colour]
      }
      XCTAssertEqual(loads, known == nil ? 0 : 1)
      try answer("photo-\(index)", lines + [crop(photo, eyes: Eyes(left: one, right: other))])
    }
  }

  func testSessions() throws {
    var sessions: [Double: Session] = [:]
    let paper = try Reference(x: 0, y: 0, width: 20, height: 20)
    func bit(_ advice: Advice) -> Int { 1 << Advice.allCases.firstIndex(of: advice)! }
    let lines = try questions("sessions").map { numbers -> [Any] in
      func part(_ range: ClosedRange<Int>) -> [Float] { numbers[range].map { Float($0) } }
      let advice = Advice.allCases.filter { Int(numbers[1]) & bit($0) != 0 }
      let frame =
        try numbers[2] == 0
        ? realEstimate(advice: advice, with: ["lab": part(3...5), "covariance": part(6...14)])
        : realEstimate(advice: advice)
          .corrected(by: paper, lab: part(3...5), covariance: part(6...14))
      let all = sessions[numbers[0], default: Session()].add(frame)
      let colour: [Double] = [all.bar[0].red] + flat([all.lab, all.axis])
      let spread: [Double] = [all.logDet] + all.covariance + flat(all.barLab)
      let flags: [Int] = [all.uncertain, all.settled, all.disagree].map { $0 ? 1 : 0 }
      let rest = [all.advice.map(bit).reduce(0, +), all.rank(Bundled.shades).matches[0].index]
      let whole: [Int] = flags + [all.frames] + rest + all.leftOut
      return colour + spread + whole.map { Double($0) }
    }
    try answer("sessions", lines)
  }

  func testRankings() throws {
    for (index, numbers) in try questions("rankings").enumerated() {
      func part(_ range: ClosedRange<Int>) -> [Float] { numbers[range].map { Float($0) } }
      let tensors = ["lab": part(0...2), "covariance": part(6...14), "bar_lab": part(17...49)]
      let ranking = try realEstimate(with: tensors).rank(
        Bundled.shades, sliderPosition: numbers[15])
      let lines: [[Any]] = ranking.matches.map {
        [$0.index, $0.score, $0.deltaE, $0.close ? 1 : 0]
      }
      let (warmer, cooler) = (ranking.warmer?.index ?? -1, ranking.cooler?.index ?? -1)
      try answer("ranking-\(index)", lines + [[ranking.nothingClose, warmer, cooler]])
    }
  }

  func testBars() throws {
    let bars = try questions("rankings").flatMap { numbers in
      [nil, 8].map { (length: Double?) in
        colourBar(
          lab(numbers, from: 0), axis: lab(numbers, from: 3), sigma: numbers[16], length: length)
      }
    }
    try answer("bars", bars.map(flat))
  }

  func testShades() throws {
    let lines: [[Any]] = Bundled.shades.map { shade in
      let hex = shade.name.utf8.map { String(format: "%02x", $0) }.joined()
      return [hex, shade.lab.srgb.red, shade.lab.srgb.green, shade.lab.srgb.blue]
    }
    try answer("shades", lines)
  }

  func testPackagedModel() throws {
    let model = Bundle.module.url(
      forResource: Bundled.modelFile, withExtension: nil, subdirectory: "Model")
    try answer("checksum", [[checksum(of: XCTUnwrap(model), sha256: sha256sum)]])
  }

  /// Foundation reads the old property lists that Xcode writes; Python's plistlib does not.
  func testXcodeProject() throws {
    let project = try PropertyListSerialization.propertyList(
      from: contents(of: "project.pbxproj"), format: nil)
    try JSONSerialization.data(withJSONObject: project)
      .write(to: URL(fileURLWithPath: "answers/project.json"))
  }

  private func questions(_ name: String) throws -> [[Double]] {
    try String(contentsOfFile: "\(name).txt", encoding: .utf8).split(separator: "\n").map { line in
      try line.split(separator: " ").map { try XCTUnwrap(Double($0)) }
    }
  }

  private func answer(_ name: String, _ lines: [[Any]]) throws {
    let text = lines.map { $0.map { "\($0)" }.joined(separator: " ") + "\n" }.joined()
    try text.write(toFile: "answers/\(name).txt", atomically: false, encoding: .utf8)
  }
}
