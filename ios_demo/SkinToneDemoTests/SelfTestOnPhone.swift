import SkinToneKit
import XCTest

final class SelfTestOnPhone: XCTestCase {
  /// Passing says that the model ran. Whether it ran right is for `toolkit check --results`.
  func testWritesTheResultsFile() async throws {
    let cases = try XCTUnwrap(
      Bundle.main.url(forResource: "verify", withExtension: nil),
      "Only a debug build holds the reference cases.")
    let results = try await SkinTone.selfTest(cases: cases)
    print(results.summary)

    let file = XCTAttachment(data: try results.json(), uniformTypeIdentifier: "public.json")
    file.name = "results.json"
    file.lifetime = .keepAlways
    add(file)

    for run in results.runs {
      let finite = run.outputs.cases.flatMap(\.floats.values).joined().allSatisfy(\.isFinite)
      XCTAssertTrue(finite, "An output is NaN or infinite on \(run.accelerator)")
    }
  }
}
