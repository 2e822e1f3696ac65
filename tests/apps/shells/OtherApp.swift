// Uses the Swift package of a network that is not about skin, in a copy of its bundle's folder.

@_spi(StandIn) import CoreML
@_spi(StandIn) import CryptoKit
import Foundation
import TintSDK

private func means(_ levels: [Float]) -> [Float] {
  (0..<3).map { channel in
    stride(from: channel, to: 72, by: 3).reduce(Float(0)) { $0 + levels[$1] } / 24 / 255
  }
}

@main
struct OtherApp {
  static func main() async throws {
    MLModel.standIn = { name in
      let json = try contents(of: "\(name).json")
      let ports = try JSONDecoder().decode(MLModelDescription.self, from: json)
      if name == "Halving" { return (ports, { ["half": $0["ids"]!.map { $0 / 2 }] }) }
      return (ports, { ["scores": means($0["image"]!)] })
    }
    SHA256.standIn = sha256sum
    let green: [UInt8] = (0..<72).map { $0 % 3 == 1 ? 255 : 0 }
    let scores = try await TintRunner().run(green).scores
    let label = TintRunner.labels[scores.firstIndex(of: scores.max()!)!]
    try Data(label.utf8).write(to: URL(fileURLWithPath: "label.txt"))
    let results = try await TintRunner.selfTest(cases: URL(fileURLWithPath: "verify"))
    try results.json().write(to: URL(fileURLWithPath: "results.json"))
  }
}
